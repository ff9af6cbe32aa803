"""`tf.strings`. The elements are `str`, and positions count characters unless `unit="BYTE"`."""

from __future__ import annotations

import minitorch as mt

from ..backend.namespaces import publish
from ._spelling import Data, spelled

__all__ = [
    "as_string", "bytes_split", "join", "length", "lower", "ngrams", "reduce_join", "regex_full_match", "regex_replace",
    "split", "strip", "substr", "to_hash_bucket_fast", "to_number", "unicode_decode", "unicode_encode", "unicode_split",
    "upper",
]  # fmt: skip


@spelled
def length(input: Data, unit: str = "UTF8_CHAR") -> mt.Tensor:
    """The length of each string."""
    lengths: mt.Tensor = mt.strings.length(input, unit).int()
    return lengths


@spelled
def bytes_split(input: Data) -> mt.RaggedTensor:
    """The characters of each string."""
    characters: mt.RaggedTensor = mt.strings.unicode_split(input)
    return characters


join = spelled(mt.strings.join, "Sequence[Same]")
substr = spelled(mt.strings.substr, "Data", "Given", "Given")
lower = spelled(mt.strings.lower, "Data")
upper = spelled(mt.strings.upper, "Data")
strip = spelled(mt.strings.strip, "Data")
split = spelled(mt.strings.split, "Data")
unicode_split = spelled(mt.strings.unicode_split, "Data")
ngrams = spelled(mt.strings.ngrams, "Data")
reduce_join = spelled(mt.strings.reduce_join, "Data")
regex_replace = spelled(mt.strings.regex_replace, "Data")
regex_full_match = spelled(mt.strings.regex_full_match, "Data")
to_hash_bucket_fast = spelled(mt.strings.to_hash_bucket_fast, "Data")
as_string = spelled(mt.strings.as_string, "Data")
to_number = spelled(mt.strings.to_number, "Data", "mt.dtype")
unicode_decode = spelled(mt.strings.unicode_decode, "Data")
unicode_encode = spelled(mt.strings.unicode_encode, "Data")


publish(__name__)
