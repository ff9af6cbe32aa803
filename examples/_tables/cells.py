"""Cells, which are all strings, and what they mean as labels."""

from __future__ import annotations

import ast
import contextlib
import json
import re
import unicodedata
from collections.abc import Iterable

__all__ = ["Listed", "TypedCells", "label_in", "labels_in"]


class Listed(str):
    """A cell with a list of values, from JSON or fastText. One value stands for itself, and more are spelled out."""

    values: list[str]

    def __new__(cls, values: list[str]) -> Listed:
        cell = super().__new__(cls, "".join(values) if len(values) < 2 else json.dumps(values, ensure_ascii=False))
        cell.values = values
        return cell


class TypedCells(list[str]):
    """A row that remembers the numbers, dates and lists that its cells spell, and the JSON object that it was."""

    def __init__(self, cells: Iterable[str], values: Iterable[object], record: dict[str, object] | None = None) -> None:
        super().__init__(cells)
        self.values, self.record = list(values), record


def labels_in(cell: str) -> list[str]:
    """The distinct labels of a list, of `a, b` or `a|b`, of `__label__a __label__b`, or of `['a', 'b']` spelled out."""
    parts = cell.values if isinstance(cell, Listed) else re.split(r"[,;|]|\s(?=__label__)", cell)
    if not isinstance(cell, Listed) and (bracketed := re.fullmatch(r"\s*\[(.*)\]\s*", cell, re.DOTALL)):
        parts = re.split(r",|(?<=['\d])\s+(?=['\d])", bracketed[1])  # NumPy prints no commas
        parts = [part.strip().strip("'\"") for part in parts]
        if "," in cell or len(parts) == 1:
            with contextlib.suppress(ValueError, SyntaxError, TypeError, MemoryError, RecursionError):
                parts = list(map(str, ast.literal_eval(cell.strip())))
    return list(dict.fromkeys(filter(None, map(label_in, parts))))


def label_in(cell: str) -> str:
    """The label without padding or fastText's prefix, in one Unicode form, and `3` for a spreadsheet's `3.0`."""
    label = unicodedata.normalize("NFC", cell.strip().removeprefix("__label__"))
    number = unicodedata.normalize("NFKC", label) if label.isdecimal() else label  # typed in full width
    if re.fullmatch(r"-?\d(\.\d+)?[eE]\+0\d", number) and float(number).is_integer():
        return str(int(float(number)))
    whole = re.fullmatch(r"(-?\d+)[.,]00?", number)
    return whole[1] if whole else number
