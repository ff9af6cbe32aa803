"""fastText's format: a text to a line, with its label as the word `__label__name`."""

from __future__ import annotations

import re
from collections.abc import Iterator

from .source import Row, Source

__all__ = ["recognises", "rows_of"]

_LABEL = re.compile(r"(?<!\S)__label__(\S*)\s*")


def recognises(sample: list[str]) -> bool:
    """Whether most of these lines have such a word. One that runs on into a comma is a cell of a CSV file."""
    return sum(bool(re.search(r"(?<!\S)__label__[^\s,;]+(?!\S)", line)) for line in sample) >= len(sample) / 2


def rows_of(source: Source) -> Iterator[Row]:
    """A header, then each line's text and label."""
    yield 0, ["text", "label"]
    for number, line in source.lines():
        parts = _LABEL.split(line)
        labels = set(parts[1::2])
        if len(labels) > 1:
            raise ValueError(f"line {number} has {len(labels)} labels, but the classifier learns one for each text.")
        yield number, ["".join(parts[::2]), "".join(labels)]
