"""Choosing the columns that hold the text and the label."""

from __future__ import annotations

import dataclasses
import re
from collections.abc import Collection

from .cells import label_in, labels_in
from .names import LABEL_NAMES, TEXT_NAMES, plain, positions_of

__all__ = ["Chooser", "Layout", "Precedent"]


@dataclasses.dataclass(frozen=True)
class Layout:
    """What a file may leave in doubt. A column is given by its name or its number from 1, and a text's by several."""

    text_column: str | None = None
    label_column: str | None = None
    encoding: str | None = None
    header: bool | None = None
    multi_label: bool = False


@dataclasses.dataclass(frozen=True)
class Precedent:
    """How the training file was read, which settles the same doubts in a file to test on or to label."""

    labels: Collection[str] = ()
    text_column: str = ""
    label_column: str = ""


@dataclasses.dataclass
class Chooser:
    """Picks columns by the flags, then by the training file, then by their names, and last by their values."""

    names: list[str]
    has_header: bool
    values: list[list[str]]
    layout: Layout
    precedent: Precedent

    def both(self) -> tuple[list[int], int]:
        asked = self.asked_texts()
        if self.layout.label_column is not None:
            label: int | None = self.asked(self.layout.label_column, "--label-column")
            if label in asked:
                raise ValueError("--text-column and --label-column name the same column.")
        elif (label := self.familiar(asked)) is None:
            label = self.named(self.precedent.label_column, LABEL_NAMES, asked, "--label-column")
        texts = self.texts([] if label is None else [label])
        if label is None:
            others = [column for column in self.others(texts) if not self.is_identifier(column)]
            recurring = [
                column for column in others if not 20 < len(set(self.values[column])) == len(self.values[column])
            ]
            label = self.only(self.ending_in(LABEL_NAMES, recurring or others), "--label-column")
        return texts, label

    def texts(self, taken: Collection[int] = ()) -> list[int]:
        if asked := self.asked_texts():
            return asked
        before = self.precedent.text_column
        was_joined = "," in before and not self.called(before)
        if was_joined and all(found := [self.called(name) for name in before.split(",")]):
            return [self.only(columns, "--text-column") for columns in found]
        if (text := self.named(before, TEXT_NAMES, taken, "--text-column")) is not None:
            return [text]
        if was_joined and sum(map(self.may_be_text, self.others(taken))) > 1:
            raise ValueError(f"the model reads several columns that it lacks. Give --text-column: {self.listing()}.")
        return [self.wordiest(taken)]

    def asked_texts(self) -> list[int]:
        if (names := self.layout.text_column) is None:
            return []
        whole = names in self.names or "," not in names
        return [self.asked(name.strip(), "--text-column") for name in ([names] if whole else names.split(","))]

    def asked(self, name: str, flag: str) -> int:
        if found := self.called(name):
            return self.only(found, flag)
        if name.isdecimal() and 1 <= int(name) <= len(self.names):
            return int(name) - 1
        raise ValueError(f"{flag} asks for '{name}', but the columns are {self.listing()}.")

    def called(self, name: str) -> list[int]:
        exact = [column for column, own in enumerate(self.names) if own == name]
        return exact or [column for column, own in enumerate(self.names) if plain(own) == plain(name)]

    def familiar(self, taken: Collection[int]) -> int | None:
        """The one column that mostly holds the labels of training."""
        labels, before = set(map(label_in, self.precedent.labels)), self.precedent.label_column

        def is_label(value: str) -> bool:
            return not labels.isdisjoint(labels_in(value) if self.layout.multi_label else [label_in(value)])

        found = [
            column
            for column in (self.others(taken) if labels else ())
            if sum(is_label(value[:200]) for value in self.values[column]) > len(self.values[column]) / 2
        ]
        return found[0] if len(found) == 1 and not (self.has_header and before and self.called(before)) else None

    def named(self, before: str, ranks: tuple[str, ...], taken: Collection[int], flag: str) -> int | None:
        free = ["" if column in taken else name for column, name in enumerate(self.names)]
        found = [column for column in self.called(before) if free[column]] if before else []
        found = found or positions_of(ranks, free)
        return self.only(found, flag) if found else None

    def ending_in(self, ranks: tuple[str, ...], columns: list[int]) -> list[int]:
        """Those of the columns with a name such as `airline_sentiment`, or all of them if none has one."""
        endings = [plain(self.names[column]).rpartition(" ")[2] for column in columns]
        return [columns[position] for position in positions_of(ranks, endings)] or columns

    def wordiest(self, taken: Collection[int]) -> int:
        """The column that is far more varied than the rest or, in a few rows, far longer. It has words."""
        others = [column for column in self.others(taken) if self.may_be_text(column)]
        variety = {column: len(set(self.values[column])) for column in others}
        length = {column: sum(map(len, self.values[column])) for column in others}
        for measure in (variety, length):
            best = max(others, key=measure.__getitem__, default=0)
            if others and all(measure[best] > 1.5 * measure[column] for column in others if column != best):
                return best
            if sum(variety[column] > 0.9 * len(self.values[column]) > 20 for column in others) > 1:
                break
        return self.only(self.ending_in(TEXT_NAMES, others), "--text-column") if len(self.names) > 1 else 0

    def others(self, taken: Collection[int]) -> list[int]:
        return [column for column, values in enumerate(self.values) if values and column not in taken]

    def may_be_text(self, column: int) -> bool:
        has_letters = any(letter.isalpha() for value in self.values[column] for letter in value)
        return has_letters and not self.is_identifier(column)

    def is_identifier(self, column: int) -> bool:
        """Whether every row has its own number, code or date here. Among few rows, numeric labels look the same."""
        values = self.values[column]
        if self.has_header and plain(self.names[column]) in ("", "id", "index", "no", "unnamed 0"):
            return True
        enough = len(values) > 20 or len(self.others(())) > 2
        coded = all(re.fullmatch(r"(?=.*\d)[!-~]{1,64}|[\d\W]+", value) for value in values)
        return enough and coded and len(set(values)) == len(values)

    def only(self, candidates: list[int], flag: str) -> int:
        if len(candidates) != 1:
            role = flag.removeprefix("--").removesuffix("-column")
            how = "a name or number" + ", or several such as 2,3" * (role == "text")
            raise ValueError(f"which column is the {role}? Give {flag} with {how}: {self.listing()}.")
        return candidates[0]

    def listing(self) -> str:
        shown = self.names if self.has_header else ["".join(values[:1]) for values in self.values]
        return ", ".join(f"{number} '{name[:30]}'" for number, name in enumerate(shown[:20], 1))
