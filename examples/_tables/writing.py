"""Saving records with more columns, as CSV, TSV, JSON Lines or xlsx."""

from __future__ import annotations

import codecs
import csv
import datetime
import json
import re
from collections.abc import Iterable, Iterator, Sequence
from typing import IO, TypeAlias

from minitorch.backend.extras import require

from .cells import TypedCells

__all__ = ["FORMS", "write_table"]

FORMS = (".csv", ".tsv", ".jsonl", ".xlsx")
_SHEET_ROWS, _CELL_LENGTH = 1_048_576, 32_767  # Excel's limits

_Rows: TypeAlias = Iterable[tuple[list[str], Sequence[object]]]  # a record's cells, and the values to add


def write_table(file: IO[bytes], form: str, names: list[str], added: list[str], rows: _Rows) -> list[str]:
    """Write a row for each record, with its columns `names` and then the `added` ones. Returns notes for the user."""
    renamed = {name: _unused(f"old_{name}", names) for name in names if name in added}
    notes = [f"the column '{name}' is kept as '{new}'" for name, new in renamed.items()]
    names = [renamed.get(name, name) for name in names]
    if form == ".xlsx":
        _write_workbook(file, names + added, rows)
    elif form == ".jsonl":
        for record in _as_objects(names, added, renamed, rows):
            file.write(json.dumps(record, ensure_ascii=False, default=str).encode(errors="backslashreplace") + b"\n")
    else:
        text = codecs.getwriter("utf-8")(file, "backslashreplace")
        writer = csv.writer(text, delimiter="\t" if form == ".tsv" else ",", lineterminator="\n")
        writer.writerow(names + added)
        formulas = False
        for cells, values in rows:
            writer.writerow(row := [*cells, *map(_spelled, values)])
            formulas = formulas or any(cell.startswith("=") for cell in row)
        notes += ["some cells start with =, which a spreadsheet would run. An xlsx file keeps them text"] * formulas
    return notes


def _unused(name: str, names: Sequence[str]) -> str:
    return _unused(f"old_{name}", names) if name in names else name


def _spelled(value: object) -> str:
    if isinstance(value, list):
        return ",".join(map(_spelled, value))
    return "" if value is None else f"{value:.4f}" if isinstance(value, float) else str(value)


def _values(cells: list[str]) -> list[object]:
    """The cells as numbers, dates or lists where the file had those."""
    typed = cells.values[: len(cells)] if isinstance(cells, TypedCells) else []
    return [*typed, *[None if isinstance(cells, TypedCells) else cell for cell in cells[len(typed) :]]]


def _as_objects(names: list[str], added: list[str], renamed: dict[str, str], rows: _Rows) -> Iterator[object]:
    """A record that was a JSON object keeps its nesting. Otherwise each column needs a key of its own."""
    keys = [name if name and name not in names[:place] else f"column {place + 1}" for place, name in enumerate(names)]
    for cells, values in rows:
        record = cells.record if isinstance(cells, TypedCells) else None
        items = zip(keys, _values(cells)) if record is None else record.items()
        yield {renamed.get(key, key): value for key, value in items} | dict(zip(added, values))


def _write_workbook(file: IO[bytes], names: list[str], rows: _Rows) -> None:
    openpyxl = require("openpyxl", "xlsx", "Writing an xlsx file")
    book = openpyxl.Workbook(write_only=True)
    sheet = book.create_sheet("predictions")

    def cell_of(value: object, text: str) -> object:
        inexact = isinstance(value, int) and abs(value) >= 10**15  # a spreadsheet keeps 15 digits
        if value is None or (
            isinstance(value, int | float | datetime.date | datetime.time | datetime.timedelta) and not inexact
        ):
            return value
        if len(text := re.sub(r"[\0-\x08\x0b-\x1f\ud800-\udfff\ufffe\uffff]", _escape, text)) > _CELL_LENGTH:
            raise ValueError(f"a cell has over {_CELL_LENGTH:,} characters, too many for xlsx. Write CSV instead.")
        cell = openpyxl.cell.WriteOnlyCell(sheet, text)
        cell.data_type = "s"  # or a text that starts with = would be a formula
        return cell

    try:
        sheet.append(list(map(cell_of, names, names)))
        for number, (cells, values) in enumerate(rows, 2):
            if number > _SHEET_ROWS:
                raise ValueError(f"it has over {_SHEET_ROWS - 1:,} records, too many for xlsx. Write CSV instead.")
            sheet.append(list(map(cell_of, [*_values(cells), *values], [*cells, *map(_spelled, values)])))
    except BaseException:
        sheet.close()
        raise
    book.save(file)


def _escape(character: re.Match[str]) -> str:
    """Excel's spelling of a character that XML cannot hold."""
    return f"_x{ord(character[0]):04X}_"
