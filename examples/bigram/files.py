"""Reading labelled texts."""

from __future__ import annotations

import pathlib


def read_examples(path: pathlib.Path) -> tuple[list[str], list[str]]:
    """The texts and the labels of a file with the header `text<TAB>label`."""
    rows = [line.split("\t") for line in path.read_text(encoding="utf-8").split("\n")[1:] if line]
    return [text for text, _ in rows], [label for _, label in rows]
