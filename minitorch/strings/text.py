"""Operations on each string of a dense or ragged tensor."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np

from .._tensor import Tensor
from ..backend.devices import CPU
from ..core.basics import constant
from ..kernels.text.farmhash import fingerprint_strings
from ..ops.checks import integer
from ..ragged.broadcast import broadcasting
from ..ragged.build import integer_array
from ..ragged.nested_lists import convert
from ..ragged.state import AnyTensor
from . import patterns
from .elements import WHITESPACE, Text, array_of, as_text, each, keeps_shape, require_choice, require_str, vector


@keeps_shape
def lower(input: Text, encoding: str = "") -> AnyTensor:
    """Each string in lower case: only its ASCII letters, or with `encoding="utf-8"` those of every alphabet."""
    return _recased(input, encoding, str.lower, bytes.lower)


@keeps_shape
def upper(input: Text, encoding: str = "") -> AnyTensor:
    """Each string in upper case: only its ASCII letters, or with `encoding="utf-8"` those of every alphabet."""
    return _recased(input, encoding, str.upper, bytes.upper)


def _recased(input: Text, encoding: str, fully: Callable[[str], str], ascii: Callable[[bytes], bytes]) -> AnyTensor:
    require_choice(encoding, "encoding", "", "utf-8")

    def recase(text: str) -> str:
        if encoding or text.isascii():
            return fully(text)
        return ascii(text.encode(errors="surrogatepass")).decode(errors="surrogatepass")

    return each(input, fully.__name__, lambda texts: vector(map(recase, texts)))


@keeps_shape
def strip(input: Text) -> AnyTensor:
    """Each string without the ASCII white space at its ends."""
    return each(input, "strip", lambda texts: vector(text.strip(WHITESPACE) for text in texts))


@keeps_shape
def length(input: Text, unit: str = "UTF8_CHAR") -> AnyTensor:
    """The number of characters in each string, or with `unit="BYTE"` of bytes in its UTF-8, as int32."""
    require_choice(unit, "unit", "UTF8_CHAR", "BYTE")
    measure = (lambda text: len(text.encode())) if unit == "BYTE" else len
    return each(input, "length", lambda texts: vector(map(measure, texts), dtype=np.int32))


@keeps_shape
def substr(input: Text, pos: Any, len: Any, unit: str = "UTF8_CHAR") -> AnyTensor:
    """Up to `len` characters of each string, from `pos` on, or with `unit="BYTE"` bytes of its UTF-8.

    A negative `pos` counts from the end, and a negative `len` takes all the rest. Both may be tensors, which
    broadcast against the strings. It is an error for `pos` to lie outside a string, or to cut a character in two.
    """
    require_choice(unit, "unit", "UTF8_CHAR", "BYTE")

    def parts(texts: Tensor, starts: Tensor, counts: Tensor) -> Tensor:
        bounds = integer_array(starts, "pos", CPU, None), integer_array(counts, "len", CPU, None)
        try:
            arrays = np.broadcast_arrays(array_of(texts), *bounds)
        except ValueError:
            shapes = ", ".join(str(tuple(each.shape)) for each in (texts, starts, counts))
            raise ValueError(f"substr() cannot broadcast the strings, pos and len, of shapes {shapes}.") from None
        cut = _bytes_of if unit == "BYTE" else _part_of
        return vector(map(cut, *(array.ravel().tolist() for array in arrays))).reshape(arrays[0].shape)

    result: AnyTensor = broadcasting(parts, as_text(input, "substr"), convert(pos), convert(len))
    return result


def _part_of(text: Any, start: int, count: int) -> Any:
    if abs(start) > len(text):
        raise ValueError(f"pos {start} is outside the string {text!r}, of length {len(text)}.")
    return text[start:] if count < 0 else text[start:][:count]


def _bytes_of(text: str, start: int, count: int) -> str:
    part: bytes = _part_of(text.encode(), start, count)
    try:
        return part.decode()
    except UnicodeDecodeError:
        raise ValueError(f"Taking {count} bytes from {start} on cuts a character of {text!r} in two.") from None


@keeps_shape
def regex_replace(input: Text, pattern: str, rewrite: str, replace_global: bool = True) -> AnyTensor:
    r"""Replace every match of `pattern` in each string, or only the first, by `rewrite`.

    Patterns are RE2's, as in TensorFlow: `\w` is ASCII, and `[[:punct:]]` and `\p{L}` work. In the rewrite,
    `\1` to `\9` stand for the groups, and `\0` for the whole match.
    """
    require_str(pattern=pattern, rewrite=rewrite)
    replace = patterns.replacer(pattern, rewrite, replace_global)
    return each(input, "regex_replace", lambda texts: vector(map(replace, texts)))


@keeps_shape
def regex_full_match(input: Text, pattern: str) -> AnyTensor:
    """Whether the whole of each string matches `pattern`, which is written as for `regex_replace`."""
    require_str(pattern=pattern)
    match = patterns.compiled(pattern).fullmatch
    return each(input, "regex_full_match", lambda texts: vector(map(bool, map(match, texts)), dtype=bool))


@keeps_shape
def to_hash_bucket_fast(input: Text, num_buckets: int) -> AnyTensor:
    """An id below `num_buckets` for each string: FarmHash's Fingerprint64 of its UTF-8, modulo that count."""
    count = integer(num_buckets, "num_buckets")
    if not 0 < count < 2**63:
        raise ValueError(f"num_buckets must be from 1 to 2**63 - 1, but got {count}.")
    return each(
        input, "to_hash_bucket_fast", lambda x: constant((fingerprint_strings(x) % np.uint64(count)).view(np.int64))
    )
