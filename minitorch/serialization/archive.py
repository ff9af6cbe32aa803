"""The zip file around a checkpoint: a pickle, one record for each storage, and a few small notes."""

from __future__ import annotations

import io
import struct
import sys
import zipfile
import zlib
from collections.abc import Iterable, Sequence
from typing import IO

import numpy as np

from ..backend.arrays import Array
from .errors import NotACheckpointError, UnsupportedCheckpointError, damaged, truncated
from .storages import CHUNK, Storage

FORMAT_VERSION = 1
"""Goes up whenever a file may hold something that the previous release would misread."""

MAGIC = b"PK\x03\x04"
_HEADER = struct.Struct("<4s22xHH")  # before each record: the magic, and the lengths of its name and extra field
_ALIGNMENT = 64  # of each record's first byte, so that a mapped file can serve as a tensor's memory
_NEWEST = {".minitorch_version": FORMAT_VERSION, "version": 10}  # the second record is PyTorch's


class _Forward(io.RawIOBase):
    """A file that cannot seek and counts from 0. Through it, `zipfile` writes the same bytes to any target."""

    def __init__(self, file: IO[bytes]) -> None:
        self._file = file
        self._written = 0

    def write(self, data: bytes | memoryview) -> int:  # type: ignore[override]
        done = 0
        while done < len(data):  # an unbuffered file may take only a part
            done += self._file.write(data[done:]) or len(data) - done
        self._written += done
        return done

    def tell(self) -> int:
        return self._written


def write_archive(file: IO[bytes], pickled: bytes, storages: Sequence[Storage]) -> None:
    """Write a whole checkpoint. Nothing in it depends on the time, the file's name or the operating system."""
    notes = {
        ".minitorch_version": b"%d\n" % FORMAT_VERSION,
        "version": b"3\n",
        "byteorder": sys.byteorder.encode(),
    }
    target = _Forward(file)
    with zipfile.ZipFile(target, "w") as archive:

        def add(name: str, size: int, chunks: Iterable[bytes | memoryview]) -> None:
            info = zipfile.ZipInfo(f"archive/{name}")
            info.create_system = 0
            large = size > 2**30
            start = target.tell() + _HEADER.size + len(info.filename) + 4 + (20 if large else 0)
            padding = -start % _ALIGNMENT
            info.extra = struct.pack(f"<2sH{padding}x", b"FB", padding)
            with archive.open(info, "w", force_zip64=large) as record:
                for chunk in chunks:
                    record.write(chunk)

        for name, contents in {"data.pkl": pickled, **notes}.items():
            add(name, len(contents), [contents])
        for storage in storages:
            add(f"data/{storage.key}", storage.nbytes, storage.chunks())


def read_bytes(file: IO[bytes], start: int, size: int) -> Array:
    """A stretch of `file` in new memory. The caller has checked that the file is long enough."""
    result = np.empty(size, np.uint8)
    file.seek(start)
    done = 0
    while done < size:
        chunk = file.read(min(CHUNK, size - done))
        if not chunk:
            raise truncated("it shrank while it was being read")
        result[done : done + len(chunk)] = np.frombuffer(chunk, np.uint8)
        done += len(chunk)
    return result


class Archive:
    """The checkpoint that lies between `start` and `end` in `file`. Every record is checked as it is read."""

    def __init__(self, file: IO[bytes], start: int, end: int, mapped: bool) -> None:
        self._file, self._end = file, end
        entries = _directory(file, start, end)
        self._has_checksums = any(info.CRC for info in entries)  # PyTorch can be told to leave them all 0
        self._map = np.asarray(np.memmap(file, np.uint8, "c")) if mapped else None
        self._starts = {info: self._first_byte(info) for info in entries}
        self._records = {info.filename.partition("/")[2]: info for info in entries}
        if "data.pkl" not in self._records:
            raise NotACheckpointError(
                f"This is a zip file, but not a checkpoint: it has no data.pkl, and begins with "
                f"{entries[0].filename!r}. If there is a checkpoint inside it, unpack it first."
            )
        if "constants.pkl" in self._records:
            raise UnsupportedCheckpointError(
                "This is a TorchScript program, which only PyTorch can run. Save its state_dict() there instead."
            )
        self._check_versions()
        self.byteorder = self._note("byteorder", "little")
        if self.byteorder not in ("little", "big"):
            raise damaged(f"its byte order is {self.byteorder!r}")
        self.pickled = self._read("data.pkl").tobytes()

    def storage(self, key: str, nbytes: int) -> Array:
        """The bytes of one storage, of which the pickle expects `nbytes`."""
        info = self._records.get(f"data/{key}")
        if info is None:
            raise damaged(f"storage {key!r} is missing")
        if info.file_size != nbytes:
            raise damaged(f"storage {key!r} should have {nbytes} bytes, but has {info.file_size}")
        return self._read(f"data/{key}")

    def _check_versions(self) -> None:
        for name, newest in _NEWEST.items():
            version = self._note(name, "1")
            if not version.isdecimal():
                raise damaged(f"its {name} record is {version!r}, not a number")
            if int(version) > newest:
                raise UnsupportedCheckpointError(
                    f"The checkpoint has format version {version} (in its {name} record), but this minitorch "
                    f"reads versions up to {newest}. Upgrade minitorch."
                )

    def _note(self, name: str, default: str) -> str:
        return self._read(name)[:20].tobytes().decode("latin1").strip() if name in self._records else default

    def _first_byte(self, info: zipfile.ZipInfo) -> int:
        """Where a record's contents begin. Names have no checksum, but are written twice, so compare the two."""
        if info.header_offset + _HEADER.size <= self._end:
            self._file.seek(info.header_offset)
            magic, name_length, extra_length = _HEADER.unpack(self._file.read(_HEADER.size))
            name = self._file.read(name_length).decode("utf-8" if info.flag_bits & 0x800 else "cp437", "replace")
            first: int = info.header_offset + _HEADER.size + name_length + extra_length
            if magic == MAGIC and name == info.orig_filename and first + info.compress_size <= self._end:
                return first
        raise damaged(f"record {info.filename[:80]!r} is not where the zip directory says")

    def _read(self, name: str) -> Array:
        info = self._records[name]
        start, size = self._starts[info], info.compress_size
        contents = read_bytes(self._file, start, size) if self._map is None else self._map[start : start + size]
        if info.compress_type == zipfile.ZIP_DEFLATED:  # someone unpacked the checkpoint and zipped it again
            try:
                unpacked = zlib.decompressobj(-zlib.MAX_WBITS).decompress(contents.data, info.file_size + 1)
            except (zlib.error, OverflowError):
                raise damaged(f"record {name!r} cannot be decompressed") from None
            contents = np.frombuffer(unpacked, np.uint8).copy()
        if len(contents) != info.file_size:
            raise damaged(f"record {name!r} should have {info.file_size} bytes, but has {len(contents)}")
        if self._has_checksums and zlib.crc32(contents.data) != info.CRC:
            raise damaged(f"record {name!r} fails its CRC-32 checksum")
        return contents


def _directory(file: IO[bytes], start: int, end: int) -> list[zipfile.ZipInfo]:
    """The list of records that a zip file keeps at its end."""
    try:
        if not zipfile.is_zipfile(file):
            raise truncated(f"its {end - start} bytes begin as a zip file, but the directory at the end is missing")
        with zipfile.ZipFile(file) as archive:
            entries = archive.infolist()
    except (zipfile.BadZipFile, NotImplementedError, ValueError, OverflowError, struct.error) as error:
        raise damaged(f"its zip directory cannot be read ({error})") from None
    if min((info.header_offset for info in entries), default=None) != start:
        raise damaged("its zip directory does not match its beginning (bytes were lost, or two files were joined)")
    if sum(info.compress_size for info in entries) > end - start:
        raise damaged("its records claim more bytes than the file has")
    return entries
