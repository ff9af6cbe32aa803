"""A file's bytes and lines, a piece at a time and within limits."""

from __future__ import annotations

import codecs
import collections
import contextlib
import dataclasses
import gzip
import io
import os
import shutil
import tempfile
import zlib
from collections.abc import Iterator
from typing import IO

__all__ = ["LINE_LIMIT", "Row", "Source", "check_length", "check_unpacked", "opened"]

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


@contextlib.contextmanager
def opened(path: str | os.PathLike[str]) -> Iterator[IO[bytes]]:
    """The file, or a copy of it if it is a pipe, because it will be read from the start several times."""
    with open(path, "rb") as file:
        if file.seekable():
            yield file
        else:
            with tempfile.TemporaryFile() as copy:
                shutil.copyfileobj(file, copy)
                yield copy


@dataclasses.dataclass
class Source:
    """A file that may be gzipped. Each method starts from the beginning, so use one iterator at a time."""

    file: IO[bytes]
    encoding: str = "utf-8"

    def __post_init__(self) -> None:
        self.file.seek(0)
        self._is_packed = self.file.read(2) == b"\x1f\x8b"

    def head(self) -> bytes:
        """The first block. Gzip data is first unpacked to its end, which finds a bomb far sooner than parsing would."""
        blocks = self.blocks()
        head = next(blocks, b"")
        if self._is_packed:
            collections.deque(blocks, maxlen=0)
        return head

    def blocks(self) -> Iterator[bytes]:
        """The unpacked bytes."""
        self.file.seek(0)
        stream = gzip.GzipFile(fileobj=self.file, mode="rb") if self._is_packed else self.file
        try:
            while block := stream.read(_CHUNK):
                check_unpacked(stream.tell(), self.file.tell())
                yield block
        except (EOFError, zlib.error, gzip.BadGzipFile):
            raise ValueError("the gzip data is cut short or damaged. Copy or download the file again.") from None

    def unpacked(self) -> IO[bytes]:
        """All the bytes at once, for a format that cannot be read in order."""
        return io.BytesIO(b"".join(self.blocks()))

    def chunks(self) -> Iterator[str]:
        """The text, with every kind of line ending as a line feed."""
        decoder = io.IncrementalNewlineDecoder(codecs.getincrementaldecoder(self.encoding)(), translate=True)
        for block in self.blocks():
            # Joined files have byte-order marks in the middle, and fixed-width exports pad with NULs.
            yield decoder.decode(block).replace("\ufeff", "").replace("\0", "")
        yield decoder.decode(b"", final=True)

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
