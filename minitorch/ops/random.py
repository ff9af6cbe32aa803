"""Random tensors. The numbers are drawn on the CPU, so one seed gives the same ones on every device."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import TYPE_CHECKING, Unpack

import numpy as np

from ..backend import dtypes
from ..backend.arrays import Array
from ..tape.state import wrap
from ..tape.writes import write
from .api import op
from .checks import Sizes, integer
from .creation import Options, made, shape_from, storage_of
from .generator import Generator, stream_of

if TYPE_CHECKING:
    from .._tensor import Tensor

__all__ = ["rand", "randint", "randn", "randperm", "truncated_normal"]


def _floats(storage: dtypes.Storage, function: str) -> dtypes.Storage:
    if not (kind := dtypes.from_storage(storage)).is_floating_point:
        raise NotImplementedError(f"{function}() draws floats, and cannot fill a {kind} tensor. Use randint().")
    return storage


def _refill(input: Tensor, draws: Array, name: str) -> Tensor:
    """Overwrite `input` with `draws`, which go into its memory in order."""
    array = input._array
    axes = sorted(range(array.ndim), key=lambda axis: -array.strides[axis])
    laid_out = draws.reshape([array.shape[axis] for axis in axes]).transpose(np.argsort(axes))
    return write(input, wrap(laid_out), name=name)


def rand(
    *sizes: Sizes, size: Sizes | None = None, generator: Generator | None = None, **options: Unpack[Options]
) -> Tensor:
    """Numbers drawn uniformly from [0, 1)."""
    shape, storage = shape_from(sizes, size), _floats(storage_of(options), "rand")
    return made(stream_of(generator).uniform(math.prod(shape), storage).reshape(shape), options)


def randn(
    *sizes: Sizes, size: Sizes | None = None, generator: Generator | None = None, **options: Unpack[Options]
) -> Tensor:
    """Numbers drawn from the normal distribution with mean 0 and deviation 1."""
    shape, storage = shape_from(sizes, size), _floats(storage_of(options), "randn")
    return made(stream_of(generator).normal(math.prod(shape), storage).reshape(shape), options)


def truncated_normal(
    size: Sequence[int],
    mean: float = 0.0,
    std: float = 1.0,
    *,
    generator: Generator | None = None,
    **options: Unpack[Options],
) -> Tensor:
    """Normal draws, where any that falls more than two deviations from the mean is drawn again."""
    shape, storage = shape_from((), size), _floats(storage_of(options), "truncated_normal")
    stream = stream_of(generator)
    draws = stream.normal(math.prod(shape), storage)
    strays = np.flatnonzero((draws < -2) | (draws > 2))
    while strays.size:
        draws[strays] = again = stream.normal(strays.size, storage)
        strays = strays[abs(again) > 2]
    draws *= std
    draws += mean
    return made(draws.reshape(shape), options)


def randint(
    low: int = 0,
    high: int | Sequence[int] | None = None,
    size: Sequence[int] | None = None,
    *,
    generator: Generator | None = None,
    **options: Unpack[Options],
) -> Tensor:
    """Integers drawn uniformly from `low` up to, but without, `high`. `randint(high, size)` starts from 0."""
    if isinstance(high, Sequence):
        high, size = None, high
    first, end = (0, low) if high is None else (low, high)
    shape = shape_from((), size)
    draws = stream_of(generator).integers(math.prod(shape), integer(first, "low"), integer(end, "high"))
    return made(draws.reshape(shape).astype(storage_of(options, dtypes.int64), copy=False), options)


def randperm(n: int, *, generator: Generator | None = None, **options: Unpack[Options]) -> Tensor:
    """The integers from 0 to `n - 1` in random order."""
    order = stream_of(generator).permutation(*shape_from((n,)))
    return made(order.astype(storage_of(options, dtypes.int64), copy=False), options)


@op
def uniform_(input: Tensor, a: float = 0.0, b: float = 1.0, *, generator: Generator | None = None) -> Tensor:
    """Fill with numbers drawn uniformly from [a, b)."""
    storage = _floats(input._array.dtype, "uniform_")
    return _refill(input, stream_of(generator).uniform(input._array.size, storage, a, b), "UniformBackward0")


@op
def normal_(input: Tensor, mean: float = 0.0, std: float = 1.0, *, generator: Generator | None = None) -> Tensor:
    """Fill with numbers drawn from a normal distribution."""
    array, storage = input._array, _floats(input._array.dtype, "normal_")
    draws = stream_of(generator).normal(array.size, storage, mean, std, array.flags.c_contiguous)
    return _refill(input, draws, "NormalBackward0")
