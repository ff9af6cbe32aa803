"""A text to a line, with its label as a word: fastText's `__label__name` anywhere, or simply the first word."""

from __future__ import annotations

import collections
import re
from collections.abc import Iterator

from .cells import Listed
from .source import Row, Source

__all__ = ["fasttext_rows", "first_word_rows", "is_fasttext", "starts_with_labels"]

_LABEL = re.compile(r"(?<!\S)__label__(\S*)\s*")
_FIRST_WORD = re.compile(r'\s*([^\s,;|"]{1,64}) +\S')
_HEADER = 0, ["text", "label"]


def is_fasttext(sample: list[str]) -> bool:
    """Whether most of these lines have such a word. One that runs on into a comma is a cell of a CSV file."""
    return sum(bool(re.search(r"(?<!\S)__label__[^\s,;]+(?!\S)", line)) for line in sample) >= len(sample) / 2


def fasttext_rows(source: Source) -> Iterator[Row]:
    """A header, then each line's text and labels."""
    yield _HEADER
    for number, line in source.lines():
        parts = _LABEL.split(line)
        yield number, ["".join(parts[::2]), Listed(list(dict.fromkeys(parts[1::2])))]


def starts_with_labels(sample: list[str]) -> bool:
    """Whether the lines' first words recur as labels do. Sentences share some too, so plain words nearly all must."""
    counts = collections.Counter(found[1] for line in sample if (found := _FIRST_WORD.match(line)))
    coded = all(word.isupper() or re.search(r"[\d_:]", word) for word in counts)
    loners = sum(count == 1 for count in counts.values())
    return counts.total() > 0.95 * len(sample) and loners <= (
        len(sample) / 4 if coded else len(sample) // 500 + (len(sample) >= 20)
    )


def first_word_rows(source: Source) -> Iterator[Row]:
    """A header, then each line's text and label."""
    yield _HEADER
    for number, line in source.lines():
        label, text, *_ = *line.split(maxsplit=1), "", ""
        yield number, [text, label]
