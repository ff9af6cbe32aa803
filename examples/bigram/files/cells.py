"""What a cell means as a label."""

from __future__ import annotations

import re
import unicodedata

__all__ = ["Several", "label_in"]


class Several(str):
    """A JSON list with several values, spelled out. It is harmless unless it is the text or the label."""


def label_in(cell: str) -> str:
    """The label without padding or fastText's prefix, in one Unicode form, and `3` for a spreadsheet's `3.0`."""
    label = unicodedata.normalize("NFC", cell.strip().removeprefix("__label__"))
    number = unicodedata.normalize("NFKC", label) if label.isdecimal() else label  # typed in full width
    if re.fullmatch(r"-?\d(\.\d+)?[eE]\+0\d", number) and float(number).is_integer():
        return str(int(float(number)))
    whole = re.fullmatch(r"(-?\d+)[.,]00?", number)
    return whole[1] if whole else number
