"""Random words, with the same bits as their reference."""

from __future__ import annotations

from ...backend.arrays import Array
from ..machine.launching import each, launch


def hashed_words(out: Array, start: int) -> object:
    return None if launch("random/draws.cu", "hashed_words", each(out.size), out, start, out.size) else NotImplemented
