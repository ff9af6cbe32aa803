"""CSV and TSV. Python's `csv` cannot be told that a quotation mark may be stray, and then swallows rows silently."""

from __future__ import annotations

import collections
import contextlib
import re
from collections.abc import Iterable, Iterator

from .names import is_header
from .source import Row, Source, check_length

__all__ = ["DECLARATION", "is_even", "is_prose", "one_column_rows", "rows_of", "sample_rows", "separator_of"]

_SEPARATORS = "\t;|,"  # on a tie, the one that is rarer in prose
DECLARATION = re.compile(r'"?sep=(.)"?\W*', re.IGNORECASE)  # a first line that names the separator, for Excel
_INSIDE = re.compile(r'(?:[^"]++|"")*+')  # a quoted field, up to its closing mark
_QUOTED = re.compile(rf' *"({_INSIDE.pattern})" *')


def separator_of(sample: list[str]) -> str:
    """The separator that reveals a header in these first lines, or else cuts most of them into equally many cells."""
    if declared := DECLARATION.fullmatch(sample[0]):
        return declared[1]

    def merit(separator: str) -> tuple[bool, float]:
        rows = sample_rows(sample, separator)
        return any(map(is_header, rows)), _evenness(rows)

    return max(_SEPARATORS, key=merit)


def sample_rows(sample: list[str], separator: str) -> list[list[str]]:
    """The cells of these first lines, as far as they can be read."""
    rows = []
    with contextlib.suppress(ValueError):  # the sample may end inside a quoted field
        for _, cells in _quoted_rows(enumerate(sample), separator):
            rows.append(cells)
    if separator == "\t" and len(rows) < len(sample):
        return max(rows, [line.split("\t") for line in sample], key=_evenness)
    return rows


def is_even(rows: list[list[str]]) -> bool:
    """Whether nearly all the rows have the same number of cells, and more than one. Prose is not cut so evenly."""
    return _usual_width(rows)[1] > 0.8 * len(rows)


def is_prose(rows: list[list[str]]) -> bool:
    """Whether a space follows each separator in most rows, as it does a comma in a sentence."""
    return 2 * sum(all(cell.startswith(" ") for cell in cells[1:]) for cells in rows) > len(rows)


def one_column_rows(source: Source) -> Iterator[Row]:
    """The lines, unquoted if every quotation mark stands where a program that writes CSV would put it."""
    is_open = False
    for _, line in source.lines():
        if '"' in line:
            rest = line if is_open else line[1:] if line[0] == '"' else '"?'
            if not (inside := re.fullmatch(f'{_INSIDE.pattern}("?)', rest)):
                break
            is_open = not inside[1]
    else:
        if not is_open:
            return _quoted_rows(source.lines(), "\0")
    return ((number, [line]) for number, line in source.lines())


def rows_of(source: Source, separator: str, sample: list[str]) -> Iterator[Row]:
    """Every row of the file. Commas need quoting, but a TSV file may have been written with or without it."""
    if separator == "\t" and _has_stray_quotes(source, _usual_width([line.split("\t") for line in sample])[0]):
        return ((number, line.split("\t")) for number, line in source.lines())
    return _quoted_rows(source.lines(), separator)


def _usual_width(rows: list[list[str]]) -> tuple[int, int]:
    """The commonest number of cells above one, and how many rows have it."""
    widths = collections.Counter(len(cells) for cells in rows if len(cells) > 1)
    return widths.most_common(1)[0] if widths else (1, 0)


def _evenness(rows: list[list[str]]) -> float:
    return _usual_width(rows)[1] / (len(rows) + 1)


def _has_stray_quotes(source: Source, width: int) -> bool:
    """Whether more lines of a TSV file have marks that a quoting program would not write than marks that it would.

    A quoted field with a line break leaves one line that looks stray, and one with too few cells to balance it.
    """
    balance = 0
    for _, line in source.lines():
        if '"' in line:
            cells = line.split("\t")
            if len(cells) != width:
                balance -= 1
            elif not all(_QUOTED.fullmatch(cell) for cell in cells if '"' in cell):
                balance += 1
            elif '""' in line:
                balance -= 1
    return balance > 0


def _quoted_rows(numbered: Iterable[tuple[int, str]], separator: str) -> Iterator[Row]:
    lines = iter(numbered)
    for number, line in lines:
        yield number, _cells(line, separator, number, lines) if '"' in line else line.split(separator)


def _cells(line: str, separator: str, number: int, following: Iterator[tuple[int, str]]) -> list[str]:
    """The cells of the row that starts with `line`, taking `following` lines while a quoted field is open."""
    cells, start = [], 0
    while start <= len(line):
        end = line.find(separator, start)
        end = len(line) if end < 0 else end
        cell = line[start:end]
        if cell.lstrip(" ").startswith('"'):
            quoted = _QUOTED.match(line, start)
            spans_lines = quoted is None
            if spans_lines:
                line = _until_closed(line[start:], number, following)
                quoted = _QUOTED.match(line)
            if quoted and line[quoted.end() : quoted.end() + 1] in (separator, ""):
                cell, end = quoted[1].replace('""', '"'), quoted.end()
            elif spans_lines:
                raise ValueError(
                    f"line {number} opens a quotation mark that its field never closes. "
                    'Close it, or quote the whole field and write the mark as "".'
                )
        cells.append(cell)
        start = end + 1
    return cells


def _until_closed(opening: str, number: int, following: Iterator[tuple[int, str]]) -> str:
    parts, length = [opening], len(opening)
    for _, line in following:
        parts.append(line)
        length += len(line) + 1
        check_length(length, number)
        if not _INSIDE.fullmatch(line):
            break
    return "\n".join(parts)
