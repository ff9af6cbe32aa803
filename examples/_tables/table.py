"""From a path to rows of cells, whatever the file's form."""

from __future__ import annotations

import contextlib
import dataclasses
import itertools
import os
from collections.abc import Iterable, Iterator

from . import delimited, json_rows, tagged_lines, workbook
from .chooser import Layout, Precedent
from .columns import Columns, names_a_text
from .encodings import check_is_text, source_encoding
from .names import is_header
from .source import Row, Source, bytes_of

__all__ = ["SAMPLE", "Table", "has_columns", "is_blank", "lines", "open_table", "rows"]

SAMPLE = 1000  # rows from which a file's form is judged


@dataclasses.dataclass
class Table:
    """A file's rows, and what its owner should hear about it. Its form may settle more of the `layout`."""

    rows: Iterator[Row]
    layout: Layout
    notes: list[str]
    form: str = ".csv"  # the nearest that can be written as text
    separator: str = ""

    def sample(self) -> list[Row]:
        """The first rows that are not blank. They stay in `rows`."""
        self.rows, ahead = itertools.tee(self.rows)
        if not (sample := list(itertools.islice((row for row in ahead if not is_blank(row[1])), SAMPLE))):
            raise ValueError("it is empty.")
        return sample

    def body(self, sample: list[Row], columns: Columns) -> Iterator[tuple[int, str, list[str]]]:
        """Each row below the header: its line, its text, and as many cells as the table has columns.

        A text that spilled out of the last column, for want of quotation marks, is joined again.
        """
        top = columns.start - columns.has_header
        if top:
            self.notes.append(f"skipped what stands above the table: {lines([number for number, _ in sample[:top]])}")
        edge, full, spilled = columns.width, len(columns.names), []
        can_join = self.separator and (columns.has_header or full > edge) and edge - 1 in columns.texts
        from_top = itertools.dropwhile(lambda row: row is not sample[top], self.rows)
        for number, cells in itertools.islice(from_top, columns.has_header, None):
            cells += [""] * (full - len(cells))
            joined, overflows = cells, not is_blank(cells[full:])
            if len(cells) > edge and not is_blank(cells[edge:]):
                spilled.append(number)
                if can_join:
                    rest = self.separator.join(cells[edge - 1 :]).rstrip(self.separator)
                    joined = [*cells[: edge - 1], rest, *[""] * (full - edge)]
                elif overflows:
                    raise ValueError(
                        f"line {number} has {len(cells)} fields, but the table has {full}. "
                        "Put quotation marks around a text that holds the separator."
                    )
            del cells[full:]
            yield number, columns.text_in(joined, number), joined if overflows else cells
        if spilled:
            what = "joined to the text" if can_join else "left out of the text"
            self.notes.append(f"{what} what spills past the last column in {rows(spilled)}: {lines(spilled)}")


@contextlib.contextmanager
def open_table(path: str | os.PathLike[str], layout: Layout, precedent: Precedent, labelled: bool) -> Iterator[Table]:
    """The file as a table. A ValueError while it is read names the file. If not `labelled`, one column will do."""
    try:
        data = bytes_of(path)
        notes: list[str] = []
        if data.startswith(b"PK\x03\x04"):
            yield Table(workbook.rows_of(data, notes), layout, notes)
        else:
            if layout.encoding:
                check_is_text(data, layout.encoding)
            source = Source(data, layout.encoding or source_encoding(data, notes))
            yield _text_table(source, layout, precedent, labelled, notes)
    except ValueError as error:
        raise ValueError(f"{os.fspath(path)}: {error}") from None


def _text_table(source: Source, layout: Layout, precedent: Precedent, labelled: bool, notes: list[str]) -> Table:
    if json_rows.recognises(next(source.chunks())):
        records, keyed = json_rows.rows_of(source, all_keys=not labelled)
        return Table(records, dataclasses.replace(layout, header=True) if keyed else layout, notes, ".jsonl")
    sample = list(itertools.islice((line[:10_000] for _, line in source.lines() if line.strip()), SAMPLE))
    if not sample:
        raise ValueError("it is empty.")
    separator = delimited.separator_of(sample)
    declared = int(bool(delimited.DECLARATION.fullmatch(sample[0])))
    sample = sample[declared:] or sample
    top = delimited.sample_rows(sample, separator)
    tagged = Layout("text", "label" if labelled else None, header=True, multi_label=layout.multi_label)
    if tagged_lines.is_fasttext(sample) and not is_header(sample[0].split(separator)):
        return Table(tagged_lines.fasttext_rows(source), tagged, notes)
    if not has_columns(top, layout, precedent, labelled) or 20 * len(top) < len(sample):  # a stray quote cut it short
        if tagged_lines.starts_with_labels(sample) and (labelled or _are_labels(map(str.split, sample), 0, precedent)):
            notes.append("took the first word of each line for its label")
            return Table(tagged_lines.first_word_rows(source), tagged, notes)
        if not labelled and layout.text_column in (None, "1") and not has_header(top, layout, precedent):
            return Table(itertools.islice(delimited.one_column_rows(source), declared, None), layout, notes)
    cut = itertools.islice(delimited.rows_of(source, separator, sample), declared, None)
    return Table(cut, layout, notes, ".tsv" if separator == "\t" else ".csv", separator)


def has_header(top: list[list[str]], layout: Layout, precedent: Precedent) -> bool:
    """Whether one of these first rows names a column of texts, and is cut as most of those below it are."""
    return any(
        names_a_text(cells, layout, precedent)
        and max(len(cell.split()) for cell in cells) <= 8
        and 2 * sum(len(other) >= len(cells) for other in top[index:]) > len(top) - index
        and (index == 0 or not delimited.is_prose([cells]))
        for index, cells in enumerate(top[:30])
        if len(cells) > 1
    )


def has_columns(top: list[list[str]], layout: Layout, precedent: Precedent, labelled: bool) -> bool:
    """Whether these first rows are a table's, and not lines of text that a separator happens to cut."""
    if has_header(top, layout, precedent):
        return True
    expects_columns = labelled or _are_labels(top, 0, precedent) or _are_labels(top, -1, precedent)
    return delimited.is_even(top) and (expects_columns or not delimited.is_prose(top))


def _are_labels(cut: Iterable[list[str]], column: int, precedent: Precedent) -> bool:
    known = [cells[column].strip() in precedent.labels for cells in cut]
    return 2 * sum(known) > len(known)


def is_blank(cells: list[str]) -> bool:
    return not "".join(cells).strip()


def rows(numbers: list[int]) -> str:
    """How many there are, in words."""
    return f"{len(numbers):,} row{'s' * (len(numbers) > 1)}"


def lines(numbers: list[int]) -> str:
    """The first few, in words."""
    more = f" and {len(numbers) - 10:,} more" if len(numbers) > 10 else ""
    return f"line{'s' * (len(numbers) > 1)} {', '.join(map(str, numbers[:10]))}{more}"
