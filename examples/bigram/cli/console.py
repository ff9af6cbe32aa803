"""Writing other people's labels and texts so that they stay text."""

from __future__ import annotations

import re
import sys
import unicodedata

__all__ = ["Terminal", "padded", "printable", "tell", "width_of"]


def printable(text: str) -> str:
    r"""The text with tabs, line breaks, terminal escapes and changes of direction spelled out, as in `\x1b`."""
    if text.isprintable():
        return text
    return "".join(ascii(character)[1:-1] if _is_control(character) else character for character in text)


def _is_control(character: str) -> bool:
    joiner = character in "\u200c\u200d"  # part of Persian words and of emoji
    return unicodedata.category(character) in ("Cc", "Cf", "Cs", "Zl", "Zp") and not joiner


def width_of(text: str) -> int:
    """How many columns of a terminal the text takes: two for each Korean or Japanese letter."""
    return sum(
        1 + (unicodedata.east_asian_width(letter) in "WF") for letter in text if not unicodedata.combining(letter)
    )


def padded(text: str, width: int) -> str:
    """The text, with spaces up to `width` columns."""
    return text + " " * (width - width_of(text))


def tell(message: str) -> None:
    """One line on standard error, which leaves standard output to the results."""
    sys.stderr.write(f"{printable(message)}\n")  # in one piece, or the lines of two ranks could run together


class Terminal:
    """Takes a table's bytes for the screen. Its tabs and line breaks stay, and other controls are spelled out."""

    def write(self, data: bytes) -> None:
        sys.stdout.write(re.sub(r"[^\t\n]+", lambda found: printable(found[0]), data.decode()))
