"""Excel workbooks, through openpyxl."""

from __future__ import annotations

import contextlib
import datetime
import io
import itertools
import re
import warnings
import zipfile
from collections.abc import Iterator
from typing import TYPE_CHECKING

from minitorch.backend.extras import require

from .cells import TypedCells
from .names import TEXT_NAMES, is_header, positions_of
from .source import Row, check_unpacked

if TYPE_CHECKING:
    from openpyxl.worksheet.worksheet import Worksheet

__all__ = ["rows_of"]


def rows_of(data: bytes, notes: list[str]) -> Iterator[Row]:
    """The rows of the first visible sheet that has a header, or else of the first that has anything."""
    file = io.BytesIO(data)
    with _reported(), zipfile.ZipFile(file) as archive:
        members = {member.filename: member.file_size for member in archive.infolist()}
    if "xl/workbook.xml" not in members:
        raise ValueError("it is a zip archive, but not an xlsx workbook. Unpack it, or save it as xlsx or CSV.")
    check_unpacked(sum(members.values()), len(data))
    openpyxl = require("openpyxl", "xlsx", "Reading an xlsx file")
    with _reported():
        book = openpyxl.load_workbook(file, read_only=True, data_only=True)
        sheets = [sheet for sheet in book.worksheets if sheet.sheet_state == "visible"]
        for sheet in sheets:
            sheet.reset_dimensions()  # some programs record a wrong size, which would cut the table short
        best = max(sheets, key=_merit)
        if len(sheets) > 1:
            notes.append(f"read only the sheet '{best.title}', of {len(sheets)}")
        yield from _sheet_rows(best)


@contextlib.contextmanager
def _reported() -> Iterator[None]:
    """openpyxl warns of styles that it ignores, and meets damage with whatever error its parsers raise."""
    try:
        with warnings.catch_warnings(action="ignore"):
            yield
    except Exception as error:
        raise ValueError(f"the workbook is cut short or damaged ({error}). Save it again.") from None


def _merit(sheet: Worksheet) -> tuple[bool, ...]:
    top = [cells for _, cells in itertools.islice(_sheet_rows(sheet), 30)]
    filled = max((sum(map(bool, cells)) for cells in top), default=0)
    has_texts = any(positions_of(TEXT_NAMES[:1], cells) for cells in top)
    return any(map(is_header, top)), has_texts, filled > 1, filled > 0


def _sheet_rows(sheet: Worksheet) -> Iterator[Row]:
    for number, values in enumerate(sheet.iter_rows(values_only=True), 1):
        yield number, TypedCells(map(_cell, values), values)


def _cell(value: object) -> str:
    """A value as Excel would write it into a CSV file."""
    if isinstance(value, bool):
        return str(value).upper()
    if isinstance(value, datetime.datetime):
        return str(value).removesuffix(" 00:00:00")
    return "" if value is None else re.sub(r"(_x000D_|\r)\n?", "\n", str(value))
