"""Measurements side by side."""

from __future__ import annotations

import math
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from ._measurement import Measurement, select_unit

__all__ = ["Compare"]

_UNITS = {"ns": "nanoseconds", "us": "microseconds", "ms": "milliseconds", "s": "seconds"}
# A terminal's two codes for a time of up to so many times the best: green, blue, none, faint red and red.
_COLOURS = {1.01: (92, 1), 1.1: (34, 1), 2: None, 5: (2, 91), math.inf: (31, 1)}


class _Row(NamedTuple):
    threads: int
    env: str
    name: str


def _row_of(result: Measurement) -> _Row:
    return _Row(result.num_threads, result.env or "", result.sub_label or result.stmt)


class Compare:
    """Median times, with a table for each `label`, a row for each `sub_label` and a column for each `description`.

    Rows are grouped by their number of threads, and repeats of one task are merged.
    """

    def __init__(self, results: Iterable[Measurement]) -> None:
        self._results: list[Measurement] = []
        self._trimmed = self._warns = self._coloured = self._rowwise = False
        self.extend_results(results)

    def extend_results(self, results: Iterable[Measurement]) -> None:
        """Add more measurements."""
        for result in results:
            if not isinstance(result, Measurement):
                raise ValueError(f"Compare takes Measurements, as from Timer.timeit(), not a {type(result).__name__}.")
            self._results.append(result)

    def trim_significant_figures(self) -> None:
        """Round each time to the digits that can be trusted."""
        self._trimmed = True

    def colorize(self, rowwise: bool = False) -> None:
        """Colour each time by how it compares with the best in its column, or in its row."""
        self._coloured, self._rowwise = True, rowwise

    def highlight_warnings(self) -> None:
        """Mark the times that varied much."""
        self._warns = True

    def print(self) -> None:
        """Print the tables."""
        print(self)

    def __str__(self) -> str:
        tables: dict[str, list[Measurement]] = {}
        for result in Measurement.merge(self._results):
            tables.setdefault(result.label or "", []).append(result)
        return "\n".join(self._table(label, results) for label, results in tables.items())

    def _table(self, label: str, results: Sequence[Measurement]) -> str:
        unit, scale = select_unit(min(result.median for result in results))
        rows = sorted(dict.fromkeys(map(_row_of, results)), key=lambda row: (row.threads, row.env))
        names = _names(rows)
        header, lines = " " * len(names[0]), dict(zip(rows, names))
        for title in dict.fromkeys(result.description or "" for result in results):
            column = {_row_of(result): result for result in results if (result.description or "") == title}
            cells = dict(zip(column, self._cells(list(column.values()), scale)))
            width = max(map(len, [title, *cells.values()]))
            header += f"  |  {title.center(width)}"
            for row in rows:
                cell = cells.get(row, "").center(width)
                lines[row] += f"  |  {self._colour(cell, column[row], results) if row in column else cell}"
        text = [f"[{f' {label} '.center(len(header) - 2, '-')}]", header]
        for threads in dict.fromkeys(row.threads for row in rows):
            text.append(f"{threads} threads: ".ljust(len(header), "-"))
            text += [lines[row] for row in rows if row.threads == threads]
        text += ["", f"Times are in {_UNITS[unit]} ({unit})."]
        if self._warns and any(result.has_warnings for result in results):
            text.append("(! N%) marks unsteady times, whose IQR is N% of their median.")
        return "\n".join(text) + "\n"

    def _cells(self, column: Sequence[Measurement], scale: float) -> list[str]:
        """The times of one column, all of one width, with their decimal points in line."""
        times, decimals = [result.median / scale for result in column], 1
        if self._trimmed:
            places = [result.significant_figures - _digits(time) for result, time in zip(column, times)]
            times, decimals = list(map(round, times, places)), max(min(places), 0)
        numbers = [f"{time:.{decimals}f}" for time in times]
        marks = [f" (! {result._spread():.0%})" * (self._warns and result.has_warnings) for result in column]
        left, right = max(map(len, numbers)), max(map(len, marks))
        return [number.rjust(left) + mark.ljust(right) for number, mark in zip(numbers, marks)]

    def _colour(self, cell: str, result: Measurement, table: Sequence[Measurement]) -> str:
        if not self._coloured:
            return cell
        group = _row_of if self._rowwise else lambda each: (each.num_threads, each.description)
        best = min(rival.median for rival in table if group(rival) == group(result))
        codes = next((codes for ratio, codes in _COLOURS.items() if result.median <= ratio * best), None)
        return cell if codes is None else f"\033[{codes[0]}m\033[{codes[1]}m{cell}\033[0m\033[0m"


def _names(rows: Sequence[_Row]) -> list[str]:
    """The first column. Where there are several environments, each is named at the start of its rows."""
    envs = {row.env for row in rows}
    margin = 4 + (max(map(len, envs)) if len(envs) > 1 else 0)
    names = []
    for above, row in zip([None, *rows], rows):
        is_new = len(envs) > 1 and (above is None or (above.threads, above.env) != (row.threads, row.env))
        names.append(f"  {f'({row.env})' if is_new and row.env else '':{margin}}{row.name}")
    return [name.ljust(max(map(len, names))) for name in names]


def _digits(number: float) -> int:
    """How many digits come before the decimal point."""
    return len(str(int(number)))
