"""Unlabelled lines from a stream that may be a file, a pipe or someone typing."""

from __future__ import annotations

import codecs
import io
from collections.abc import Iterator

from .encodings import encoding_of
from .source import check_length

__all__ = ["batches_of_lines"]


def batches_of_lines(stream: io.BufferedIOBase, encoding: str | None = None) -> Iterator[list[str]]:
    """The lines that have arrived, as soon as they have: thousands at once from a file, and one from a keyboard.

    A byte that does not fit the encoding becomes U+FFFD, so that every line still gets an answer.
    """
    block = stream.read1(2**17)
    if block.startswith((b"PK\x03\x04", b"\x1f\x8b", b"\xd0\xcf\x11\xe0")):
        raise ValueError("the input is a workbook or an archive. Save the texts as plain text, one to a line.")
    decoder = codecs.getincrementaldecoder(encoding or encoding_of(block))("replace")
    number, text, ending = 1, "", ""
    while block:
        text += decoder.decode(block).replace("\ufeff", "")
        # A lone carriage return ends a line only where no line feed does, so that `wc -l` counts the same lines.
        ending = ending or ("\n" if "\n" in text else "\r" if "\r" in text[:-1] else "")
        lines = text.split(ending or "\n")
        check_length(len(lines[0]), number)
        text = lines.pop()
        if lines:
            yield [line.removesuffix("\r") for line in lines]
        number += len(lines)
        block = stream.read1(2**17)
    if text := text + decoder.decode(b"", final=True):
        yield [text.removesuffix("\r")]
