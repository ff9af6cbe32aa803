"""Finding the header, the text and the label in a table's first rows."""

from __future__ import annotations

import collections
import dataclasses
import re
from collections.abc import Collection

from .cells import label_in
from .names import LABEL_NAMES, TEXT_NAMES, is_header, plain, positions_of
from .source import Row

__all__ = ["Columns", "Layout", "Precedent", "columns_of"]

_TITLE_ROWS = 30  # how far down a header may stand


@dataclasses.dataclass(frozen=True)
class Layout:
    """What a file may leave in doubt. A column is given by its name, or by its number from 1."""

    text_column: str | None = None
    label_column: str | None = None
    encoding: str | None = None
    header: bool | None = None


@dataclasses.dataclass(frozen=True)
class Precedent:
    """How the training file was read, which settles the same doubts in a file to test on."""

    labels: Collection[str] = ()
    text_column: str = ""
    label_column: str = ""


@dataclasses.dataclass(frozen=True)
class Columns:
    """A table's shape: its examples start at row `start`, below the header if it `has_header`."""

    start: int
    has_header: bool
    names: list[str]
    text: int
    label: int


def columns_of(sample: list[Row], layout: Layout, precedent: Precedent) -> Columns:
    """Read the shape from the first rows that are not blank. Where two readings are likely, ask."""
    rows = [cells for _, cells in sample]
    filled = [sum(bool(cell.strip()) for cell in cells) for cells in rows]
    if max(filled) < 2:
        raise ValueError("it has one column, but needs texts and labels, with a tab, comma or semicolon between.")
    start = None if layout.header is False else _named_header(rows, layout, precedent)
    has_header = start is not None or bool(layout.header)
    if start is None:  # the table begins where the rows reach their usual width
        usual = collections.Counter(count for count in filled if count > 1).most_common(1)[0][0]
        start = next(index for index, count in enumerate(filled) if count >= max(usual - 1, 2))
    width = len(rows[start])
    body = rows[start + has_header :]
    if not body:
        raise ValueError("it has a header, but no rows below it.")
    values = [[cells[column].strip() for cells in body if column < len(cells)] for column in range(width)]
    names = [cell.strip() for cell in rows[start]] if has_header else [f"{n + 1} of {width}" for n in range(width)]
    text, label = _Chooser(names, has_header, [list(filter(None, column)) for column in values]).both(layout, precedent)
    return Columns(start + has_header, has_header, names, text, label)


def _named_header(rows: list[list[str]], layout: Layout, precedent: Precedent) -> int | None:
    """The row with the most column names that are known or were asked for. A name that recurs below is a label."""
    asked = [name for name in (layout.text_column, layout.label_column) if name and not name.isdecimal()]
    wanted = {plain(name) for name in (*asked, precedent.text_column, precedent.label_column) if name}
    labels = set(precedent.labels)
    usual = collections.Counter(map(len, rows)).most_common(1)[0][0]

    def merit(index: int) -> int:
        cells = rows[index]
        if sum(bool(cell.strip()) for cell in cells) < 2:
            return 0
        known = {*positions_of(TEXT_NAMES, cells), *positions_of(LABEL_NAMES, cells)}
        given = {column for column, cell in enumerate(cells) if plain(cell[:200]) in wanted}
        if is_header(cells) or len(given) > 1:
            return 2 + len(known | given)
        above = (earlier for earlier in rows[:index] if sum(map(bool, earlier)) >= max(usual, 2))
        if not given and (any(above) or max(len(cell.split()) for cell in cells) > 3):
            return 0  # one familiar word proves little in the midst of the data, or beside a sentence
        below = [set(other[column : column + 1]) for column in known | given for other in rows[index + 1 :]]
        return int(bool(known | given) and labels.union(*below).isdisjoint(cells[column] for column in known | given))

    best = max(range(min(len(rows), _TITLE_ROWS)), key=merit)
    return best if merit(best) else None


@dataclasses.dataclass
class _Chooser:
    """Picks columns by the flags, then by the training file, then by their names, and last by their values."""

    names: list[str]
    has_header: bool
    values: list[list[str]]

    def both(self, layout: Layout, precedent: Precedent) -> tuple[int, int]:
        text = self.asked(layout.text_column, "--text-column")
        label = self.asked(layout.label_column, "--label-column")
        if text is not None and text == label:
            raise ValueError("--text-column and --label-column name the same column.")
        if label is None:
            label = self.familiar(precedent, text)
        if label is None:
            label = self.named(precedent.label_column, LABEL_NAMES, text, "--label-column")
        if text is None:
            text = self.named(precedent.text_column, TEXT_NAMES, label, "--text-column")
        if text is None:
            text = self.wordiest(label)
        if label is None:
            others = [column for column in self.others(text) if not self.is_identifier(column)]
            label = self.only(others, "--label-column")
        return text, label

    def asked(self, name: str | None, flag: str) -> int | None:
        if name is None:
            return None
        if found := self.called(name):
            return self.only(found, flag)
        if name.isdecimal() and 1 <= int(name) <= len(self.names):
            return int(name) - 1
        raise ValueError(f"{flag} asks for '{name}', but the columns are {self.listing()}.")

    def called(self, name: str) -> list[int]:
        exact = [column for column, own in enumerate(self.names) if own == name]
        return exact or [column for column, own in enumerate(self.names) if plain(own) == plain(name)]

    def familiar(self, precedent: Precedent, taken: int | None) -> int | None:
        """The one column that mostly holds the labels of training."""
        labels = set(map(label_in, precedent.labels))
        found = [
            column
            for column in self.others(taken)
            if sum(label_in(value[:200]) in labels for value in self.values[column]) > len(self.values[column]) / 2
        ]
        named_alike = self.has_header and precedent.label_column and self.called(precedent.label_column)
        return found[0] if len(found) == 1 and not named_alike else None

    def named(self, before: str, ranks: tuple[str, ...], taken: int | None, flag: str) -> int | None:
        free = ["" if column == taken else name for column, name in enumerate(self.names)]
        found = [column for column in self.called(before) if free[column]] if before else []
        found = found or positions_of(ranks, free)
        return self.only(found, flag) if found else None

    def wordiest(self, taken: int | None) -> int:
        """The column that is far more varied than the rest or, in a few rows, far longer. It has words."""
        others = [
            column for column in self.others(taken) if self.has_letters(column) and not self.is_identifier(column)
        ]
        variety = {column: len(set(self.values[column])) for column in others}
        length = {column: sum(map(len, self.values[column])) for column in others}
        for measure in (variety, length):
            best = max(others, key=measure.__getitem__, default=0)
            if others and all(measure[best] > 1.5 * measure[column] for column in others if column != best):
                return best
            if sum(variety[column] > 0.9 * len(self.values[column]) > 20 for column in others) > 1:
                break
        return self.only(others, "--text-column")

    def others(self, taken: int | None) -> list[int]:
        return [column for column, values in enumerate(self.values) if values and column != taken]

    def has_letters(self, column: int) -> bool:
        return any(letter.isalpha() for value in self.values[column] for letter in value)

    def is_identifier(self, column: int) -> bool:
        """Whether every row has its own number, code or date here. Among few rows, numeric labels look the same."""
        values = self.values[column]
        if self.has_header and plain(self.names[column]) in ("", "id", "index", "no", "unnamed 0"):
            return True
        enough = len(values) > 20 or len(self.others(None)) > 2
        coded = all(re.fullmatch(r"(?=.*\d)[!-~]{1,64}|[\d\W]+", value) for value in values)
        return enough and coded and len(set(values)) == len(values)

    def only(self, candidates: list[int], flag: str) -> int:
        if len(candidates) != 1:
            role = flag.removeprefix("--").removesuffix("-column")
            raise ValueError(f"which column is the {role}? Give {flag} with a name or number: {self.listing()}.")
        return candidates[0]

    def listing(self) -> str:
        shown = self.names if self.has_header else ["".join(values[:1]) for values in self.values]
        return ", ".join(f"{number} '{name[:30]}'" for number, name in enumerate(shown[:20], 1))
