"""Unlabelled lines from a stream that may be a file, a pipe or someone typing."""

from __future__ import annotations

import codecs
import io
from collections.abc import Iterator

from . import delimited, json_rows, tagged_lines
from .chooser import Layout, Precedent
from .columns import names_a_text
from .encodings import encoding_of
from .source import check_length
from .table import has_columns

__all__ = ["batches_of_lines", "looks_like_table"]


def batches_of_lines(stream: io.BufferedIOBase, encoding: str | None = None) -> Iterator[list[str]]:
    """The lines that have arrived, as soon as they have: thousands at once from a file, and one from a keyboard.

    A byte that does not fit the encoding becomes U+FFFD, so that every line still gets an answer.
    """
    block = stream.read1(2**17)
    if block.startswith((b"PK\x03\x04", b"\x1f\x8b", b"\xd0\xcf\x11\xe0")):
        raise ValueError("the input is a workbook or an archive. Give it with --file.")
    decoder = codecs.getincrementaldecoder(encoding or _unicode_form(block))("replace")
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


def _unicode_form(block: bytes) -> str:
    """The block may end in the middle of a character, so two lengths of it are tried."""
    end = min(len(block), 4096) // 2 * 2
    forms = (encoding_of(block[:length]) or "" for length in (end, end - 2))
    return next((form for form in forms if form.startswith(("utf_16", "utf_32"))), "utf_8")


def looks_like_table(lines: list[str], precedent: Precedent) -> bool:
    """Whether these first lines are records with columns or labels, and not just texts."""
    if not (sample := [line[:10_000] for line in lines[:200] if line.strip()]):
        return False
    if json_rows.recognises("\n".join(sample)) or tagged_lines.is_fasttext(sample):
        return True
    rows = delimited.sample_rows(sample, delimited.separator_of(sample))
    under_a_name = len(sample) > 1 and names_a_text(sample[:1], Layout(), precedent)
    return under_a_name or (len(rows) > 1 and has_columns(rows, Layout(), precedent, labelled=False))
