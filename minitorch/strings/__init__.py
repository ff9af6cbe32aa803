"""Operations on dense and ragged tensors of strings."""

from ..backend.namespaces import publish as _publish
from .joining import join, ngrams, reduce_join
from .numbers import as_string, to_number, unicode_decode, unicode_encode
from .splitting import split, unicode_split
from .text import length, lower, regex_full_match, regex_replace, strip, substr, to_hash_bucket_fast, upper

__all__ = [
    "as_string",
    "join",
    "length",
    "lower",
    "ngrams",
    "reduce_join",
    "regex_full_match",
    "regex_replace",
    "split",
    "strip",
    "substr",
    "to_hash_bucket_fast",
    "to_number",
    "unicode_decode",
    "unicode_encode",
    "unicode_split",
    "upper",
]

_publish(__name__)
