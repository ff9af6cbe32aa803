"""Texts and labels as a caller passes them: lists, arrays or the columns of a data frame."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any, TypeAlias

Label: TypeAlias = Any  # all strings or all integers, as `fit` was given them
Pairs: TypeAlias = list[tuple[str, tuple[Label, ...]]]  # each text, and its labels in order


def plain(value: object) -> object:
    """The Python value of a NumPy scalar or a tensor, and anything else as it is."""
    return value.item() if hasattr(value, "item") and not getattr(value, "ndim", 0) else value


def as_texts(texts: Iterable[str]) -> list[str]:
    texts = _listed(texts, "text")
    for place, text in enumerate(texts):
        if not isinstance(text, str):
            raise TypeError(f"Text {place} is {text!r}, not a string. Drop the rows without text.")
    return texts


def as_pairs(texts: Iterable[str], labels: Iterable[Label], multi_label: bool = False) -> Pairs:
    """Each text with its label or, if `multi_label`, with its list of them."""
    texts, rows = as_texts(texts), [_as_row(entry, multi_label) for entry in _listed(labels, "label")]
    if len(texts) != len(rows) or not texts:
        raise ValueError(f"Expected texts and a label for each, but got {len(texts)} texts and {len(rows)} labels.")
    if (kinds := {type(label) for row in rows for label in row}) not in ({str}, {int}, {bool}, set()):
        found = " and ".join(sorted(kind.__name__ for kind in kinds))
        advice = "Lists need Training(multi_label=True)." if kinds & {list, tuple, set} else "Is one missing?"
        raise TypeError(f"Labels must be all strings or all integers, but got {found}. {advice}")
    if multi_label and min(map(len, rows)) > 2 and all(set(row) <= {0, 1} for row in rows):
        raise ValueError("These labels are rows of 0s and 1s. List each text's labels, or use BigramClassifier.")
    return [(text, tuple(sorted(set(row))) if multi_label else row) for text, row in zip(texts, rows)]


def _as_row(entry: object, multi_label: bool) -> tuple[Label, ...]:
    entry = plain(entry)
    if not multi_label:
        return (entry,)
    if isinstance(entry, str) or not isinstance(entry, Iterable):
        raise TypeError(f"With multi_label, each text needs a list of labels, but one has {entry!r}.")
    return tuple(map(plain, entry))


def names_in(pairs: Pairs) -> list[Label]:
    """The distinct labels, in order."""
    names = sorted({label for _, labels in pairs for label in labels})
    if len(names) < 2:
        raise ValueError(f"A classifier needs at least two different labels, but the examples have only {names}.")
    return names


def _listed(values: Iterable[Any], noun: str) -> list[Any]:
    """A string would pass for a list of its letters, and a data frame for a list of its columns' names."""
    if isinstance(values, str):
        raise TypeError(f"Expected a list of {noun}s, but got one string. Write [{noun}].")
    if getattr(values, "ndim", 1) > 1:
        raise TypeError(f"Expected a list of {noun}s, but got a table. Pass one column of it.")
    return list(values)
