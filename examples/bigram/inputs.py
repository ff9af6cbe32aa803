"""Texts and labels as a caller passes them: lists, arrays or the columns of a data frame."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any, TypeAlias

Label: TypeAlias = Any  # all strings or all integers, as `fit` was given them
Pairs: TypeAlias = list[tuple[str, Label]]


def plain(value: object) -> object:
    """The Python value of a NumPy scalar or a tensor, and anything else as it is."""
    return value.item() if hasattr(value, "item") else value


def as_texts(texts: Iterable[str]) -> list[str]:
    texts = _listed(texts, "text")
    for place, text in enumerate(texts):
        if not isinstance(text, str):
            raise TypeError(f"Text {place} is {text!r}, not a string. Drop the rows without text.")
    return texts


def as_pairs(texts: Iterable[str], labels: Iterable[Label]) -> Pairs:
    """Each text with its label, in one order, whichever they came in."""
    texts, labels = as_texts(texts), [plain(label) for label in _listed(labels, "label")]
    if len(texts) != len(labels) or not texts:
        raise ValueError(f"Expected texts and a label for each, but got {len(texts)} texts and {len(labels)} labels.")
    if (kinds := set(map(type, labels))) not in ({str}, {int}, {bool}):
        found = " and ".join(sorted(kind.__name__ for kind in kinds))
        raise TypeError(f"Labels must be all strings or all integers, but got {found}. Is one missing?")
    return sorted(zip(texts, labels))


def _listed(values: Iterable[Any], noun: str) -> list[Any]:
    """A string would pass for a list of its letters, and a data frame for a list of its columns' names."""
    if isinstance(values, str):
        raise TypeError(f"Expected a list of {noun}s, but got one string. Write [{noun}].")
    if getattr(values, "ndim", 1) > 1:
        raise TypeError(f"Expected a list of {noun}s, but got a table. Pass one column of it.")
    return list(values)
