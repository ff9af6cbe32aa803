"""Finding a table's header and edges in its first rows."""

from __future__ import annotations

import collections
import dataclasses
import re

from .cells import Listed
from .chooser import Chooser, Layout, Precedent
from .names import LABEL_NAMES, TEXT_NAMES, is_header, plain, positions_of
from .source import Row

__all__ = ["Columns", "columns_of", "names_a_text"]

_TITLE_ROWS = 30  # how far down a header may stand


@dataclasses.dataclass(frozen=True)
class Columns:
    """A table's shape: its examples start at row `start`, below the header if it `has_header`.

    The columns past `width` have no name and are nearly empty. `label` is -1 where no label was looked for.
    """

    start: int
    has_header: bool
    names: list[str]
    width: int
    texts: list[int]
    label: int

    @property
    def text_name(self) -> str:
        return ",".join(self.names[column] for column in self.texts)

    def text_in(self, cells: list[str], line: int) -> str:
        if any(isinstance(cell := cells[column], Listed) and len(cell.values) > 1 for column in self.texts):
            raise ValueError(f"line {line} has several values where one text belongs.")
        return " ".join([cells[column].strip() for column in self.texts]).strip()


def columns_of(sample: list[Row], layout: Layout, precedent: Precedent, labelled: bool) -> Columns:
    """Read the shape from the first rows that are not blank. Where two readings are likely, ask."""
    rows = [cells for _, cells in sample]
    filled = [_filled(cells) for cells in rows]
    if labelled and max(filled) < 2:
        raise ValueError("it has one column, but needs texts and labels, with a tab, comma or semicolon between.")
    least = min(max(filled), 2)
    start = None if layout.header is False else _named_header(sample, layout, precedent, least, labelled)
    has_header = start is not None or bool(layout.header)
    width = collections.Counter(map(len, rows)).most_common(1)[0][0]
    if start is None and (labelled or layout.header):  # the table begins where the rows reach their usual width
        usual = collections.Counter(count for count in filled if count >= least).most_common(1)[0][0]
        sizes = map(len, rows) if layout.multi_label else filled  # there, a row may well have no label
        start = next(index for index, size in enumerate(sizes) if size >= max(usual - 1, least))
    elif start is None:  # a title cannot be told from a text without a label, and no record may be lost
        start, has_header = 0, layout.header is None and _heads_numbers(rows[0], rows[1:])
    top, body = rows[start], rows[start + has_header :]
    if not (has_header or labelled):
        top = top + [""] * (width - len(top))
    if not body:
        raise ValueError("it has a header, but no rows below it.")
    values = [list(filter(None, (cells[at].strip() for cells in body if at < len(cells)))) for at in range(len(top))]
    for column, name in enumerate(top):
        if not name.strip() and len(values[column]) <= len(body) / 10:
            values[column] = []  # a remark in the margin, or the end of a text that spilled over
    width = max(column + 1 for column, name in enumerate(top) if name.strip() or values[column])
    names = [cell.strip() for cell in top] if has_header else [f"{n + 1} of {len(top)}" for n in range(len(top))]
    chooser = Chooser(names, has_header, values, layout, precedent)
    texts, label = chooser.both() if labelled else (chooser.texts(), -1)
    width = max(width, *(column + 1 for column in (*texts, label)))
    return Columns(start + has_header, has_header, names, width, texts, label)


def names_a_text(cells: list[str], layout: Layout, precedent: Precedent) -> bool:
    """Whether a row has the name of a column of texts: a usual one, or one that was asked for."""
    wanted = _spellings(layout.text_column, precedent.text_column)
    return bool(positions_of(TEXT_NAMES, cells)) or any(plain(cell[:200]) in wanted for cell in cells)


def _spellings(*names: str | None) -> set[str]:
    parts = (part for name in names if name for part in (name, *name.split(",")))
    return {plain(part) for part in parts if not re.fullmatch(r"[\d\s,]*", part)}


def _filled(cells: list[str]) -> int:
    return sum(bool(cell.strip()) for cell in cells)


def _heads_numbers(top: list[str], below: list[list[str]]) -> bool:
    """Whether short words stand over a column of numbers or dates, and so are its header."""
    numeric = [[bool(re.fullmatch(r"[\d\W]*\d\W*", cell)) for cell in cells] for cells in (top, *below)]
    is_index = not top[0]  # as pandas writes one, beside names that may be numbers
    if (any(numeric[0]) and not is_index) or len(below) < 2 or max(len(cell.split()) for cell in top) > 3:
        return False
    return any(all(row[column : column + 1] == [True] for row in numeric[1:]) for column in range(len(top)))


def _named_header(sample: list[Row], layout: Layout, precedent: Precedent, least: int, labelled: bool) -> int | None:
    """The row with the most column names that are known or were asked for, or without labels the first such row."""
    rows = [cells for _, cells in sample]
    wanted = _spellings(layout.text_column, layout.label_column, precedent.text_column, precedent.label_column)
    labels = set(precedent.labels)
    usual = collections.Counter(map(len, rows)).most_common(1)[0][0]

    def merit(index: int) -> int:
        cells = rows[index]
        follows_a_gap = index == 0 or sample[index][0] > sample[index - 1][0] + 1
        if _filled(cells) < least or (least == 1 and not follows_a_gap):
            return 0
        known = {*positions_of(TEXT_NAMES, cells), *positions_of(LABEL_NAMES, cells)}
        given = {column for column, cell in enumerate(cells) if plain(cell[:200]) in wanted}
        above = sum(_filled(earlier) >= max(usual, 2) for earlier in rows[:index])
        if not labelled and (above > 3 or (least == 1 and index > 3)):
            return 0  # these are records, and no title
        if is_header(cells) or len(given) > 1:
            return 2 + len(known | given)
        if not given and (above or max(len(cell.split()) for cell in cells) > 3):
            return 0  # one familiar word proves little in the midst of the data, or beside a sentence
        named, others = known | given, [other for other in rows[index + 1 :] if other != cells]
        values = labels.union(*(other[column : column + 1] for column in named for other in others))
        return int(bool(named) and values.isdisjoint(cells[column] for column in named))  # a name does not recur

    merits = [merit(index) for index in range(min(len(rows), _TITLE_ROWS))]
    if not labelled:
        return next((index for index, found in enumerate(merits) if found), None)
    return merits.index(max(merits)) if any(merits) else None
