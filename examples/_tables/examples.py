"""Labelled texts from a file."""

from __future__ import annotations

import collections
import dataclasses
import os
import re
from collections.abc import Iterable

from .cells import Listed, label_in, labels_in
from .chooser import Layout, Precedent
from .columns import Columns, columns_of
from .names import plain
from .source import Row
from .table import is_blank, lines, open_table, rows

__all__ = ["Examples", "read_examples"]


@dataclasses.dataclass
class Examples:
    """A file's texts and labels in order, the columns that held them, and what its owner should hear about it.

    With `Layout(multi_label=True)`, `label_lists` has each text's labels, and `labels` has them joined by commas.
    """

    texts: list[str]
    labels: list[str]
    text_column: str = "text"
    label_column: str = "label"
    notes: list[str] = dataclasses.field(default_factory=list)
    label_lists: list[list[str]] = dataclasses.field(default_factory=list)

    def counts(self) -> collections.Counter[str]:
        """How many texts have each label."""
        return collections.Counter([label for labels in self.label_lists for label in labels] or self.labels)


def read_examples(
    path: str | os.PathLike[str], layout: Layout | None = None, precedent: Precedent | None = None
) -> Examples:
    """Read CSV, TSV, JSON, JSON Lines, fastText or xlsx. A ValueError names the file, the cause and the cure."""
    layout, precedent = layout or Layout(), precedent or Precedent()
    with open_table(path, layout, precedent, labelled=True) as table:
        sample = table.sample()
        columns = columns_of(sample, table.layout, precedent, labelled=True)
        examples = Examples([], [], columns.text_name, columns.names[columns.label], table.notes)
        _collect(table.body(sample, columns), columns, precedent, layout.multi_label, examples)
        if layout.multi_label and examples.counts().keys() == {"0", "1"} and _has_indicators(sample, columns):
            raise ValueError("its labels are lists of 0s and 1s. List the names of each text's labels instead.")
    if not columns.has_header and layout.header is None and _starts_with_names(examples, precedent):
        number, names = sample[columns.start]
        examples.text_column = ",".join(names[column].strip() for column in columns.texts)
        examples.label_column = examples.labels[0]
        del examples.texts[0], examples.labels[0], examples.label_lists[:1]
        examples.notes.append(f"took line {number} for a header; --no-header makes it an example")
    counts = examples.counts()
    examples.notes += _lookalikes(counts) + ([] if layout.multi_label else _joined(counts))
    if not precedent.labels:
        examples.notes += _loners(counts)
    return examples


def _collect(
    body: Iterable[tuple[int, str, list[str]]],
    columns: Columns,
    precedent: Precedent,
    multi_label: bool,
    into: Examples,
) -> None:
    header = columns.text_in(columns.names, 0), into.label_column
    trained = {label_in(label): label for label in precedent.labels}
    cleaned: dict[str, list[str]] = {}  # each spelling is cleaned once, and a million rows share a few strings
    skipped, unlabelled = collections.defaultdict(list), []
    for number, text, cells in body:
        spelling = cells[columns.label]
        if isinstance(spelling, Listed) and (count := len(spelling.values)) > 1 and not multi_label:
            raise ValueError(f"line {number} has {count} labels. For several values to a text, train --multi-label.")
        if (labels := cleaned.get(spelling)) is None:
            found = labels_in(spelling) if multi_label else filter(None, [label_in(spelling)])
            labels = cleaned[spelling] = [trained.get(label, label) for label in found]
        if not text or not (labels or multi_label):
            if not is_blank(cells):
                skipped["without a label" if text else "without a text"].append(number)
        elif (text, label := ",".join(labels)) == header:
            skipped["repeating the header"].append(number)
        else:
            into.texts.append(text)
            into.labels.append(label)
            into.label_lists += [labels] * multi_label
            unlabelled += [number] * (not labels)
    notes = [f"skipped {rows(numbers)} {reason}: {lines(numbers)}" for reason, numbers in skipped.items()]
    kept, lost = len(into.texts), sum(map(len, skipped.values()))
    if lost > kept or not any(into.labels):
        some = f"only {kept:,} of {kept + lost:,} rows have" if any(into.labels) else "no row has"
        raise ValueError(
            f"{some} both a text (column '{into.text_column}') and a label (column '{into.label_column}'). "
            "Name others with --text-column and --label-column, or remove the incomplete rows."
        )
    into.notes += notes
    if unlabelled:
        into.notes.append(f"took {rows(unlabelled)} without a label for texts that have none: {lines(unlabelled)}")


def _has_indicators(sample: list[Row], columns: Columns) -> bool:
    return any(
        len(re.findall(r"\b[01]\b", "".join(cells[columns.label :][:1]))) > 2 for _, cells in sample[columns.start :]
    )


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


def _joined(labels: Iterable[str]) -> list[str]:
    """Labels that are made of parts, of which one is also in another label."""
    parts = {label: labels_in(label) for label in labels}
    uses = collections.Counter(part for each in parts.values() for part in each)
    joined = [
        repr(label[:40]) for label, each in parts.items() if len(each) > 1 and max(map(uses.__getitem__, each)) > 1
    ]
    advice = "Each counts as one label, unless you train --multi-label"
    return [f"labels that look joined ({len(joined):,}): {', '.join(joined[:3])}. {advice}"] if joined else []
