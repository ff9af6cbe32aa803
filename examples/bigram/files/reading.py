"""From a path to texts and labels."""

from __future__ import annotations

import collections
import dataclasses
import itertools
import os
from collections.abc import Iterable, Iterator

from . import delimited, fasttext, json_rows, workbook
from .cells import Several, label_in
from .columns import Columns, Layout, Precedent, columns_of
from .encodings import check_is_text, encoding_of, older_encoding_of
from .names import is_header, plain
from .source import Row, Source, opened

__all__ = ["Examples", "read_examples"]

_SAMPLE = 1000  # rows from which a file's form is judged


@dataclasses.dataclass
class Examples:
    """A file's texts and labels in order, the columns that held them, and what its owner should hear about it."""

    texts: list[str]
    labels: list[str]
    text_column: str = "text"
    label_column: str = "label"
    notes: list[str] = dataclasses.field(default_factory=list)


def read_examples(
    path: str | os.PathLike[str], layout: Layout | None = None, precedent: Precedent | None = None
) -> Examples:
    """Read CSV, TSV, JSON, JSON Lines, fastText or xlsx. A ValueError names the file, the cause and the cure."""
    try:
        with opened(path) as file:
            return _decoded_and_read(Source(file), layout or Layout(), precedent or Precedent())
    except ValueError as error:
        raise ValueError(f"{os.fspath(path)}: {error}") from None


def _decoded_and_read(source: Source, layout: Layout, precedent: Precedent) -> Examples:
    notes: list[str] = []
    head = source.head()
    if head.startswith(b"PK\x03\x04"):
        return _examples_in(workbook.rows_of(source.unpacked(), notes), layout, precedent, notes)
    source.encoding = layout.encoding or encoding_of(head)
    try:
        check_is_text(head, source.encoding)
        try:
            return _read_text(source, layout, precedent, notes)
        except UnicodeDecodeError:
            if layout.encoding or source.encoding != "utf-8":
                raise
        source.encoding = older_encoding_of(source)
        return _read_text(source, layout, precedent, ["not UTF-8, so read as Windows-1252; --encoding changes that"])
    except UnicodeError:
        raise ValueError(f"it is cut short, or is not {source.encoding} text. Name its true --encoding.") from None


def _read_text(source: Source, layout: Layout, precedent: Precedent, notes: list[str]) -> Examples:
    if json_rows.recognises(next(source.chunks())):
        rows, keyed = json_rows.rows_of(source)
        return _examples_in(rows, dataclasses.replace(layout, header=True) if keyed else layout, precedent, notes)
    sample = list(itertools.islice((line[:10_000] for _, line in source.lines() if line.strip()), _SAMPLE))
    if not sample:
        raise ValueError("it is empty.")
    separator = delimited.separator_of(sample)
    if fasttext.recognises(sample) and not is_header(sample[0].split(separator)):
        return _examples_in(fasttext.rows_of(source), Layout(), Precedent(precedent.labels), notes)
    return _examples_in(delimited.rows_of(source, separator, sample), layout, precedent, notes)


def _examples_in(rows: Iterator[Row], layout: Layout, precedent: Precedent, notes: list[str]) -> Examples:
    sample = list(itertools.islice((row for row in rows if "".join(row[1]).strip()), _SAMPLE))
    if not sample:
        raise ValueError("it is empty.")
    columns = columns_of(sample, layout, precedent)
    if above := [number for number, _ in sample[: columns.start - columns.has_header]]:
        notes.append(f"skipped what stands above the table: {_lines(above)}")
    examples = Examples([], [], columns.names[columns.text], columns.names[columns.label], notes)
    _collect(itertools.chain(sample[columns.start :], rows), columns, precedent, examples)
    if not columns.has_header and layout.header is None and _starts_with_names(examples, precedent):
        examples.text_column, examples.label_column = examples.texts.pop(0), examples.labels.pop(0)
        notes.append(f"took line {sample[columns.start][0]} for a header; --no-header makes it an example")
    if not examples.texts:
        raise ValueError(
            f"no row has both a text (column {columns.text + 1}) and a label (column {columns.label + 1})."
        )
    counts = collections.Counter(examples.labels)
    notes.extend(_lookalikes(counts))
    if not precedent.labels:
        notes.extend(_loners(counts))
    return examples


def _collect(rows: Iterable[Row], columns: Columns, precedent: Precedent, examples: Examples) -> None:
    width, header = len(columns.names), (examples.text_column, examples.label_column)
    trained = {label_in(label): label for label in precedent.labels}
    labels: dict[str, str] = {}  # each spelling is cleaned once, and a million rows share a few strings
    skipped = collections.defaultdict(list)
    for number, cells in rows:
        if len(cells) < width:
            cells += [""] * (width - len(cells))
        elif len(cells) > width and "".join(cells[width:]).strip():
            raise ValueError(
                f"line {number} has {len(cells)} fields, but the table has {width}. "
                "Put quotation marks around a text that holds the separator."
            )
        text, spelling = cells[columns.text], cells[columns.label]
        if type(text) is Several or type(spelling) is Several:
            raise ValueError(f"line {number} has several values where one text and one label belong.")
        if (label := labels.get(spelling)) is None:
            label = labels[spelling] = trained.get(label_in(spelling), label_in(spelling))
        text = text.strip()
        if not text or not label:
            if "".join(cells).strip():
                skipped["without a label" if text else "without a text"].append(number)
        elif (text, label) == header:
            skipped["repeating the header"].append(number)
        else:
            examples.texts.append(text)
            examples.labels.append(label)
    for reason, numbers in skipped.items():
        examples.notes.append(f"skipped {len(numbers):,} row{'s' * (len(numbers) > 1)} {reason}: {_lines(numbers)}")


def _starts_with_names(examples: Examples, precedent: Precedent) -> bool:
    """Whether the first example is a header in unfamiliar words: short, with a label that nothing else has."""
    if not examples.texts or examples.labels[0] in precedent.labels or len(examples.texts[0].split()) > 3:
        return False
    counts = collections.Counter(examples.labels)
    return counts[examples.labels[0]] == 1 and (len(counts) <= (counts.total() + 1) / 2 or bool(precedent.labels))


def _loners(counts: collections.Counter[str]) -> list[str]:
    """A label that occurs once is often a slip, or a row of totals."""
    loners = [repr(label[:40]) for label, count in counts.items() if count == 1]
    return [f"labels with only one example ({len(loners):,}): {', '.join(loners[:5])}"] if loners else []


def _lookalikes(labels: Iterable[str]) -> list[str]:
    groups = collections.defaultdict(list)
    for label in sorted(labels):
        groups[plain(label), label.startswith("-"), label.count("+")].append(repr(label))
    alike = [" and ".join(group) for group in groups.values() if len(group) > 1]
    return [f"labels that differ only in case or punctuation stay apart: {'; '.join(alike[:5])}"] if alike else []


def _lines(numbers: list[int]) -> str:
    more = f" and {len(numbers) - 10:,} more" if len(numbers) > 10 else ""
    return f"line{'s' * (len(numbers) > 1)} {', '.join(map(str, numbers[:10]))}{more}"
