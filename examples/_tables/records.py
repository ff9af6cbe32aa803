"""A file's records, whole, each with the text to label."""

from __future__ import annotations

import contextlib
import dataclasses
import os
from collections.abc import Iterator

from .chooser import Layout, Precedent
from .columns import Columns, columns_of
from .source import Row
from .table import Table, is_blank, lines, open_table, rows

__all__ = ["Records", "open_records"]


@dataclasses.dataclass
class Records:
    """`rows` gives each text and all the cells of its record. `notes` is complete once they have been read."""

    names: list[str]
    text_column: str
    rows: Iterator[tuple[str, list[str]]]
    form: str
    notes: list[str]


@contextlib.contextmanager
def open_records(path: str | os.PathLike[str], layout: Layout, precedent: Precedent) -> Iterator[Records]:
    """Any file that `read_examples` reads, with or without its labels, or one with a text to a line."""
    with open_table(path, layout, precedent, labelled=False) as table:
        sample = table.sample()
        columns = columns_of(sample, table.layout, precedent, labelled=False)
        names = columns.names
        if not columns.has_header:
            names = ["text"] if len(names) == 1 else [str(number + 1) for number in range(len(names))]
            if layout.header is None and table.form != ".jsonl":
                table.notes.append(f"found no header, so line {sample[columns.start][0]} is a record; see --header")
        text_column = ",".join(names[column] for column in columns.texts)
        yield Records(names, text_column, _records(table, sample, columns), table.form, table.notes)


def _records(table: Table, sample: list[Row], columns: Columns) -> Iterator[tuple[str, list[str]]]:
    """A blank row is a record in JSON, and between the texts of a single column. Elsewhere it is only a gap."""
    waiting, empty, repeated = [], [], []
    for row in table.body(sample, columns):
        if columns.has_header and len(columns.names) > 1 and row[2] == columns.names:
            repeated.append(row[0])
            continue
        waiting.append(row)
        if table.form == ".jsonl" or not is_blank(row[2]):
            for number, text, cells in waiting if len(columns.names) == 1 else [row]:
                empty += [number] * (not text)
                yield text, cells
            waiting.clear()
    if repeated:
        table.notes.append(f"skipped {rows(repeated)} repeating the header: {lines(repeated)}")
    if empty:
        table.notes.append(f"{rows(empty)} without a text got the answer for an empty one: {lines(empty)}")
