"""A file's bytes and lines, within limits."""

from __future__ import annotations

import codecs
import dataclasses
import gzip
import io
import os
import zlib
from collections.abc import Iterator

__all__ = ["LINE_LIMIT", "Row", "Source", "bytes_of", "check_length", "check_unpacked"]

LINE_LIMIT = 10_000_000  # characters: three times War and Peace
_FREELY_UNPACKED = 100_000_000  # bytes
_RATIO_LIMIT = 200  # text packs to about a fifth, and a decompression bomb to a thousandth
_CHUNK = 2**20

Row = tuple[int, list[str]]  # the line on which it starts, and its cells


def check_length(length: int, line: int) -> None:
    """Refuse a line, or a record that starts on it, that is too long to be one text."""
    if length > LINE_LIMIT:
        raise ValueError(f"line {line} is past the limit of {LINE_LIMIT:,} characters for one record.")


def check_unpacked(unpacked: int, packed: int) -> None:
    """Refuse a small file that would fill the memory."""
    if unpacked > max(_FREELY_UNPACKED, _RATIO_LIMIT * packed):
        raise ValueError(f"it unpacks to over {_RATIO_LIMIT} times its size. If you trust it, unpack it yourself.")


def bytes_of(path: str | os.PathLike[str]) -> bytes:
    """The contents of a file or a pipe, unpacked if they are gzipped."""
    with open(path, "rb") as file:
        data = file.read()
    if not data.startswith(b"\x1f\x8b"):
        return data
    packed, unpacked = io.BytesIO(data), io.BytesIO()
    try:
        with gzip.GzipFile(fileobj=packed) as stream:
            while unpacked.write(stream.read(_CHUNK)):
                check_unpacked(unpacked.tell(), packed.tell())
    except (EOFError, zlib.error, gzip.BadGzipFile):
        raise ValueError("the gzip data is cut short or damaged. Copy or download the file again.") from None
    return unpacked.getvalue()


@dataclasses.dataclass(frozen=True)
class Source:
    """Text that can be read from its beginning any number of times."""

    data: bytes
    encoding: str

    def chunks(self) -> Iterator[str]:
        """The text, with every kind of line ending as a line feed."""
        decoder = io.IncrementalNewlineDecoder(codecs.getincrementaldecoder(self.encoding)(), translate=True)
        try:
            for start in range(0, len(self.data), _CHUNK):
                # Joined files have byte-order marks in the middle, and fixed-width exports pad with NULs.
                yield decoder.decode(self.data[start : start + _CHUNK]).replace("\ufeff", "").replace("\0", "")
            yield decoder.decode(b"", final=True)
        except UnicodeError:
            raise ValueError(f"it is cut short, or is not {self.encoding} text. Name its true --encoding.") from None

    def lines(self) -> Iterator[tuple[int, str]]:
        """Each line's number, and the line without its ending."""
        number, unfinished = 1, ""
        for chunk in self.chunks():
            lines = (unfinished + chunk).split("\n")
            check_length(len(lines[0]), number)  # the others are shorter than a chunk
            unfinished = lines.pop()
            yield from enumerate(lines, number)
            number += len(lines)
        if unfinished:
            yield number, unfinished
