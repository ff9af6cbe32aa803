"""Operations on each string of a dense or ragged tensor."""

from __future__ import annotations

import itertools
from collections.abc import Sequence
from typing import TypeVar

import numpy as np

from .._tensor import Tensor
from ..kernels.farmhash import fingerprint_strings
from ..ops.api import elementwise
from ..ops.creation import tensor
from ..ragged import RaggedTensor
from ..tape.state import wrap

Text = TypeVar("Text", Tensor, RaggedTensor)


def split(input: Tensor | Sequence[str], sep: str | None = None) -> RaggedTensor:
    """Each string as a row of its words: the parts between `sep`, or between runs of white space."""
    rows = [text.split(sep) for text in tensor(input, dtype=str).tolist()]  # type: ignore[arg-type]
    words = np.fromiter(itertools.chain.from_iterable(rows), object)
    return RaggedTensor.from_row_lengths(wrap(words), np.fromiter(map(len, rows), np.int64))


def join(inputs: Sequence[Text], separator: str = "") -> Text:
    """The corresponding strings of several tensors, joined with `separator` between them."""
    joined, *rest = inputs
    for part in rest:
        joined = joined + separator + part
    return joined


def to_hash_bucket_fast(input: Text, num_buckets: int) -> Text:
    """An id below `num_buckets` for each string: FarmHash's Fingerprint64 of its UTF-8, modulo that count."""
    return _hash(input, num_buckets)  # type: ignore[arg-type,return-value]


@elementwise
def _hash(input: Tensor, num_buckets: int) -> Tensor:
    hashes = fingerprint_strings(input._array.ravel().tolist()) % np.uint64(num_buckets)
    return wrap(hashes.astype(np.int64).reshape(input.shape))
