"""Random tensors."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any, TypeAlias, Unpack

import numpy as np

from ...backend import dtypes, formats
from ...backend.arrays import Array, Shape
from ...backend.data import converted
from ...backend.devices import device, device_of, move, resolve
from ...backend.limits import finfo, iinfo
from ...backend.stream import Stream
from ...core import basics
from ...core.mutation import EVERYTHING, write
from ...core.primitive import Primitive, Trait
from ...core.state import is_tensor, wrap
from ..api import op
from ..checks import Sizes, broadcasts_to, integer
from ..creation.factories import Options, finished, like, made, made_like, shape_from, storage_of
from .generator import Generator, stream_of

if TYPE_CHECKING:
    from ..._tensor import Tensor

__all__ = [
    "bernoulli",
    "rand",
    "rand_like",
    "randint",
    "randint_like",
    "randn",
    "randn_like",
    "randperm",
    "truncated_normal",
]


Sampler: TypeAlias = Callable[..., Array]


def _floats(storage: dtypes.Storage, function: str) -> dtypes.Storage:
    if not (kind := dtypes.from_storage(storage)).is_floating_point:
        raise NotImplementedError(
            f"{function.rstrip('_').capitalize()} draws are floats, and cannot fill a {kind} tensor. Use randint()."
        )
    return storage


def stream_for(generator: Generator | None, options: Options) -> Stream:
    """The stream from which a factory draws."""
    return stream_of(generator, resolve(options.get("device")))


def _drawn(sampler: Sampler, shape: Shape, generator: Generator | None, place: device, *settings: Any) -> Array:
    return move(sampler(math.prod(shape), stream_of(generator, place), *settings).reshape(shape), place)


draw = Primitive("draw", _drawn, Trait.RANDOM | Trait.FACTORY)
"""A tensor of `sampler(count, stream, *settings)`. The stream is looked up here, so each run has new numbers."""


def refill(input: Tensor, draws: Array, name: str) -> Tensor:
    """Overwrite `input` with `draws`, which go into its memory in order."""
    order = formats.axis_order(input._array, formats.preserve_format)
    return write(input, wrap(formats.in_order(draws, input._array.shape, order)), EVERYTHING, name)


_noise = Primitive(
    "noise",
    lambda draws, x, y: draws,
    Trait.ELEMENTWISE,
    x=lambda grad: basics.zeros_like(grad),
    y=lambda grad: basics.zeros_like(grad),
)


def drawn(draws: Array, name: str, first: Tensor, second: Tensor | None = None) -> Tensor:
    """`draws` as a tensor on the device of their distribution's parameters, whose gradient is zero."""
    return _noise.named(name)(wrap(move(draws, device_of(first._array))), first, second)


def _uniform(count: int, stream: Stream, storage: dtypes.Storage, low: float = 0, high: float = 1) -> Array:
    if storage.kind == "c":
        return _uniform(2 * count, stream, np.finfo(storage).dtype, low, high).view(storage)
    return stream.uniform(count, _floats(storage, "uniform_"), low, high)


def gaussians(
    count: int,
    storage: dtypes.Storage,
    stream: Stream,
    mean: float = 0.0,
    std: float = 1.0,
    contiguous: bool = True,
) -> Array:
    """A flat array of normal draws."""
    if storage.kind == "c":  # the real and imaginary parts share the variance
        return gaussians(2 * count, np.finfo(storage).dtype, stream, mean, std / math.sqrt(2), contiguous).view(storage)
    return stream.normal(count, _floats(storage, "normal_"), mean, std, contiguous)


def _integers(count: int, storage: dtypes.Storage, stream: Stream, low: Any, high: Any) -> Array:
    low, high = integer(low, "low"), integer(high, "high")
    kind = dtypes.from_storage(storage)
    least, greatest = _whole_range(kind)
    if not kind.is_floating_point and not least <= low <= greatest + 1 >= high:
        raise RuntimeError(f"Cannot draw from {low} up to {high}: {kind} holds only {least} to {greatest}.")
    draws = stream.integers(count, low, high)
    return draws if draws.dtype == storage else converted(draws, storage)


def _whole_range(kind: dtypes.dtype) -> tuple[int, int]:
    """The ends of the unbroken run of whole numbers that `kind` can hold."""
    if kind.is_floating_point:
        reach = int(2 / finfo(kind).eps)
        return -reach, reach
    if kind is dtypes.bool_:
        return 0, 1
    if kind._category is not dtypes.Category.INTEGER:
        raise NotImplementedError(f"Cannot fill a {kind} tensor with random integers.")
    limits = iinfo(kind)
    return limits.min, limits.max


def rand(
    *sizes: Sizes, size: Sizes | None = None, generator: Generator | None = None, **options: Unpack[Options]
) -> Tensor:
    """Numbers drawn uniformly from [0, 1)."""
    place = resolve(options.get("device"))
    return finished(draw(_uniform, shape_from(sizes, size), generator, place, storage_of(options)), options)


def randn(
    *sizes: Sizes, size: Sizes | None = None, generator: Generator | None = None, **options: Unpack[Options]
) -> Tensor:
    """Numbers drawn from the normal distribution with mean 0 and deviation 1."""
    shape = shape_from(sizes, size)
    draws = gaussians(math.prod(shape), storage_of(options), stream_for(generator, options))
    return made(draws.reshape(shape), options)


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
    stream = stream_for(generator, options)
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
    draws = _integers(math.prod(shape), storage_of(options, dtypes.int64), stream_for(generator, options), first, end)
    return made(draws.reshape(shape), options)


def randperm(n: int, *, generator: Generator | None = None, **options: Unpack[Options]) -> Tensor:
    """The integers from 0 to `n - 1` in random order."""
    (count,), storage = shape_from((n,)), storage_of(options, dtypes.int64)
    if count - 1 > _whole_range(kind := dtypes.from_storage(storage))[1]:
        raise RuntimeError(f"randperm() cannot count to {count - 1} in {kind}. Choose a wider dtype.")
    return made(stream_for(generator, options).permutation(count).astype(storage, copy=False), options)


@op
def rand_like(input: Tensor, *, generator: Generator | None = None, **options: Unpack[Options]) -> Tensor:
    """Uniform draws from [0, 1), with the shape, dtype and device of `input`."""
    options = like(input, options)
    draws = _uniform(input._array.size, stream_for(generator, options), storage_of(options))
    return made_like(input, draws, options)


@op
def randn_like(input: Tensor, *, generator: Generator | None = None, **options: Unpack[Options]) -> Tensor:
    """Standard normal draws, with the shape, dtype and device of `input`."""
    options = like(input, options)
    order = formats.axis_order(input._array, options.get("memory_format") or formats.preserve_format)
    draws = gaussians(
        input._array.size, storage_of(options), stream_for(generator, options), contiguous=order == sorted(order)
    )
    return made_like(input, draws, options)


@op
def randint_like(
    input: Tensor,
    low: int = 0,
    high: int | None = None,
    *,
    generator: Generator | None = None,
    **options: Unpack[Options],
) -> Tensor:
    """Integers from `low` up to, but without, `high`, like `input`. `randint_like(input, high)` starts from 0."""
    options = like(input, options)
    first, end = (0, low) if high is None else (low, high)
    draws = _integers(input._array.size, storage_of(options), stream_for(generator, options), first, end)
    return made_like(input, draws, options)


@op
def uniform_(
    input: Tensor, a: float = 0.0, to: float = 1.0, *, generator: Generator | None = None, **others: float
) -> Tensor:
    """Fill with numbers drawn uniformly from [a, to). The lower end may also be passed as `**{"from": a}`."""
    stream = stream_of(generator, input.device)
    draws = _uniform(input._array.size, stream, input._array.dtype, float(_lower_end(a, others)), float(to))
    return refill(input, draws, "UniformBackward0")


def _lower_end(given: Any, keywords: dict[str, Any]) -> Any:
    """PyTorch calls this argument `from`, which Python does not allow in a signature."""
    if unknown := keywords.keys() - {"from"}:
        raise TypeError(f"Unexpected keyword argument {unknown.pop()!r}. The ends are called 'from' and 'to'.")
    return keywords.get("from", given)


@op
def normal_(input: Tensor, mean: float = 0.0, std: float = 1.0, *, generator: Generator | None = None) -> Tensor:
    """Fill with numbers drawn from a normal distribution."""
    array = input._array
    draws = gaussians(array.size, array.dtype, stream_of(generator, input.device), mean, std, array.flags.c_contiguous)
    return refill(input, draws, "NormalBackward0")


@op
def random_(input: Tensor, *ends: int | None, generator: Generator | None = None, **named: int | None) -> Tensor:
    """Fill with whole numbers: `random_(to)` from 0, `random_(from, to)` from `from`, both without `to`.

    Where `to` is missing or None, they run up to the largest that the dtype holds without gaps.
    """
    array, stream = input._array, stream_of(generator, input.device)
    ends += (named.pop("to"),) if "to" in named else ()
    if len(ends) + len(named) > 2:
        raise TypeError(f"random_() takes at most two ends, but got {(*ends, *named.values())}.")
    if not ends and not named and input.dtype is dtypes.int32:
        # Its range divides that of a word, so one word for each number is enough.
        draws = stream.integers(array.size, 0, 2**31, short_words=True)
    else:
        low = _lower_end(ends[0] if len(ends) == 2 else 0, named)
        high = ends[-1] if ends and ends[-1] is not None else _whole_range(input.dtype)[1] + 1
        draws = _integers(array.size, array.dtype, stream, low, high)
    return refill(input, draws, "RandomBackward0")


def _coins(shape: Shape, order: list[int], p: Tensor | float, stream: Stream) -> Array:
    """Flips for a tensor of `shape` whose axes lie in memory in the given `order`."""
    count = math.prod(shape)
    if not is_tensor(p):
        return stream.bernoulli(count, float(p))
    if not broadcasts_to(p._array.shape, shape):
        raise RuntimeError(f"Probabilities of shape {p._array.shape} do not fit a tensor of shape {shape}.")
    if not p.dtype.is_floating_point:
        raise NotImplementedError(f"Probabilities must be floats, but got {p.dtype}. Convert them with .float().")
    working = np.float64 if p.itemsize == 8 else np.float32
    chances = np.broadcast_to(move(p._array, stream.device), shape).transpose(order).ravel()
    chances = chances.astype(working, copy=False)
    if not ((chances >= 0) & (chances <= 1)).all():
        raise RuntimeError("bernoulli() expects probabilities from 0 to 1. For logits, apply sigmoid() first.")
    return stream.uniform(count, working) < chances


@op
def bernoulli_(input: Tensor, p: Tensor | float = 0.5, *, generator: Generator | None = None) -> Tensor:
    """Fill with ones, each with probability `p`, and otherwise zeros."""
    order = formats.axis_order(input._array, formats.preserve_format)
    name = "BernoulliBackward1" if is_tensor(p) else "BernoulliBackward2"
    return refill(input, _coins(input._array.shape, order, p, stream_of(generator, input.device)), name)


@op
def bernoulli(input: Tensor, p: float | None = None, *, generator: Generator | None = None) -> Tensor:
    """Ones and zeros like `input`. Each element of `input` is the probability of a one, unless `p` is given."""
    array = input._array
    flips = _coins(array.shape, list(range(array.ndim)), input if p is None else p, stream_of(generator, input.device))
    return drawn(converted(flips.reshape(array.shape), array.dtype), "BernoulliBackward0", input)
