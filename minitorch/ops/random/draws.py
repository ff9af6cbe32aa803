"""Random tensors."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any, TypeAlias, Unpack

import numpy as np

from ...backend import dtypes, formats
from ...backend.arrays import Array, Shape
from ...backend.data import converted
from ...backend.devices import CPU, META, device, move, on_meta, resolve
from ...backend.limits import finfo, iinfo
from ...backend.stream import Stream
from ...core import basics
from ...core.mutation import EVERYTHING, write
from ...core.primitive import Primitive, Trait
from ...core.state import is_tensor
from ..api import op
from ..checks import Sizes, broadcasts_to, integer
from ..creation.factories import Options, finished, laid_out_like, like, made_like, shape_from, storage_of
from .generator import Generator, stream_of

if TYPE_CHECKING:
    from ..._tensor import Tensor

__all__ = [
    "bernoulli", "rand", "rand_like", "randint", "randint_like", "randn", "randn_like", "randperm", "truncated_normal",
]  # fmt: skip


Sampler: TypeAlias = Callable[..., Array]


def _floats(storage: dtypes.Storage, function: str) -> dtypes.Storage:
    if not (kind := dtypes.from_storage(storage)).is_floating_point:
        raise NotImplementedError(
            f"{function.rstrip('_').capitalize()} draws are floats, and cannot fill a {kind} tensor. Use randint()."
        )
    return storage


def _drawn(sampler: Sampler, shape: Shape, generator: Generator | None, place: device, *settings: Any) -> Array:
    if place is META:  # nothing is taken from any generator, but the sampler still checks its settings
        count = math.prod(shape) if any(isinstance(each, np.ndarray) for each in settings) else 0
        return on_meta(shape, sampler(count, stream_of(Generator(), CPU), *settings).dtype)
    return move(sampler(math.prod(shape), stream_of(generator, place), *settings).reshape(shape), place)


draw = Primitive("draw", _drawn, Trait.RANDOM | Trait.FACTORY)
"""A tensor of `sampler(count, stream, *settings)`. The stream is looked up here, so each run has new numbers."""


def sampled(sampler: Sampler, shape: Shape, generator: Generator | None, options: Options, *settings: Any) -> Tensor:
    """A factory's draws."""
    return finished(draw(sampler, shape, generator, resolve(options.get("device")), *settings), options)


def _sampled_like(
    sampler: Sampler, input: Tensor, generator: Generator | None, options: Options, *settings: Any
) -> Tensor:
    options = like(input, options)
    draws = draw(sampler, input._array.shape, generator, resolve(options["device"]), storage_of(options), *settings)
    return made_like(input, draws, options)


def refill(sampler: Sampler, input: Tensor, generator: Generator | None, name: str, *settings: Any) -> Tensor:
    """Overwrite `input` with draws, which go into its memory in order."""
    draws = draw(sampler, input._array.shape, generator, input.device, *settings)
    return write(input, laid_out_like(input, draws), EVERYTHING, name)


noise = Primitive(
    "noise",
    lambda draws, x, y: draws.view(),
    Trait.ALIAS,
    x=lambda grad: basics.zeros_like(grad),
    y=lambda grad: basics.zeros_like(grad),
)
"""Draws as a function of their distribution's one or two parameters, whose gradient is zero."""


def _uniform(count: int, stream: Stream, storage: dtypes.Storage, low: float = 0, high: float = 1) -> Array:
    if storage.kind == "c":
        return _uniform(2 * count, stream, np.finfo(storage).dtype, low, high).view(storage)
    return stream.uniform(count, _floats(storage, "uniform_"), low, high)


def gaussians(
    count: int, stream: Stream, storage: dtypes.Storage, mean: float = 0.0, std: float = 1.0, contiguous: bool = True
) -> Array:
    """A flat array of normal draws."""
    if storage.kind == "c":  # the real and imaginary parts share the variance
        return gaussians(2 * count, stream, np.finfo(storage).dtype, mean, std / math.sqrt(2), contiguous).view(storage)
    return stream.normal(count, _floats(storage, "normal_"), mean, std, contiguous)


def _integers(count: int, stream: Stream, storage: dtypes.Storage, low: Any, high: Any) -> Array:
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
    """Numbers drawn uniformly from [0, 1).

    Args:
        sizes, size: The shape, as `2, 3` or `(2, 3)` or `size=(2, 3)`.
        generator: A `Generator` to draw from, in place of the one that `manual_seed` seeds.
        options: `dtype` (by default float32), `device`, `requires_grad` and the others of `tensor`.

    Example:
        >>> _ = torch.manual_seed(0)
        >>> torch.rand(3)
        tensor([0.4963, 0.7682, 0.0885])
    """
    return sampled(_uniform, shape_from(sizes, size), generator, options, storage_of(options))


def randn(
    *sizes: Sizes, size: Sizes | None = None, generator: Generator | None = None, **options: Unpack[Options]
) -> Tensor:
    """Numbers drawn from the normal distribution with mean 0 and standard deviation 1.

    Args:
        sizes, size: The shape, as `2, 3` or `(2, 3)` or `size=(2, 3)`.
        generator: A `Generator` to draw from, in place of the one that `manual_seed` seeds.
        options: `dtype` (by default float32), `device`, `requires_grad` and the others of `tensor`.

    Example:
        >>> _ = torch.manual_seed(0)
        >>> 10 + 2 * torch.randn(3)  # mean 10, standard deviation 2
        tensor([13.0820,  9.4131,  5.6424])
    """
    return sampled(gaussians, shape_from(sizes, size), generator, options, storage_of(options))


def truncated_normal(
    size: Sequence[int],
    mean: float = 0.0,
    std: float = 1.0,
    *,
    generator: Generator | None = None,
    **options: Unpack[Options],
) -> Tensor:
    """Normal draws, where any that falls more than two deviations from the mean is drawn again."""
    return sampled(_truncated, shape_from((), size), generator, options, storage_of(options), mean, std)


def _truncated(count: int, stream: Stream, storage: dtypes.Storage, mean: float, std: float) -> Array:
    draws = stream.normal(count, _floats(storage, "truncated_normal"))
    strays = np.flatnonzero((draws < -2) | (draws > 2))
    while strays.size:
        draws[strays] = again = stream.normal(strays.size, storage)
        strays = strays[abs(again) > 2]
    draws *= std
    draws += mean
    return draws


def randint(
    low: int = 0,
    high: int | Sequence[int] | None = None,
    size: Sequence[int] | None = None,
    *,
    generator: Generator | None = None,
    **options: Unpack[Options],
) -> Tensor:
    """Integers drawn uniformly from `low` up to, but without, `high`. `randint(high, size)` starts from 0.

    Args:
        low: The smallest that can be drawn.
        high: One more than the largest.
        size: The shape, as a tuple.
        generator: A `Generator` to draw from, in place of the one that `manual_seed` seeds.
        options: `dtype` (by default int64), `device` and the others of `tensor`.

    Example:
        >>> _ = torch.manual_seed(0)
        >>> torch.randint(1, 7, (5,))  # five dice
        tensor([3, 4, 6, 1, 2])
    """
    if isinstance(high, Sequence):
        high, size = None, high
    first, end = (0, low) if high is None else (low, high)
    return sampled(_integers, shape_from((), size), generator, options, storage_of(options, dtypes.int64), first, end)


def randperm(n: int, *, generator: Generator | None = None, **options: Unpack[Options]) -> Tensor:
    """The integers from 0 to `n - 1` in random order."""
    return sampled(_permutation, shape_from((n,)), generator, options, storage_of(options, dtypes.int64))


def _permutation(count: int, stream: Stream, storage: dtypes.Storage) -> Array:
    if count - 1 > _whole_range(kind := dtypes.from_storage(storage))[1]:
        raise RuntimeError(f"randperm() cannot count to {count - 1} in {kind}. Choose a wider dtype.")
    return stream.permutation(count).astype(storage, copy=False)


@op
def rand_like(input: Tensor, *, generator: Generator | None = None, **options: Unpack[Options]) -> Tensor:
    """Uniform draws from [0, 1), with the shape, dtype and device of `input`."""
    return _sampled_like(_uniform, input, generator, options)


@op
def randn_like(input: Tensor, *, generator: Generator | None = None, **options: Unpack[Options]) -> Tensor:
    """Standard normal draws, with the shape, dtype and device of `input`."""
    order = formats.axis_order(input._array, options.get("memory_format") or formats.preserve_format)
    return _sampled_like(gaussians, input, generator, options, 0.0, 1.0, order == sorted(order))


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
    return _sampled_like(_integers, input, generator, options, *((0, low) if high is None else (low, high)))


@op
def uniform_(
    input: Tensor, a: float = 0.0, to: float = 1.0, *, generator: Generator | None = None, **others: float
) -> Tensor:
    """Fill with numbers drawn uniformly from [a, to). The lower end may also be passed as `**{"from": a}`."""
    low = float(_lower_end(a, others))
    return refill(_uniform, input, generator, "UniformBackward0", input._array.dtype, low, float(to))


def _lower_end(given: Any, keywords: dict[str, Any]) -> Any:
    """PyTorch calls this argument `from`, which Python does not allow in a signature."""
    if unknown := keywords.keys() - {"from"}:
        raise TypeError(f"Unexpected keyword argument {unknown.pop()!r}. The ends are called 'from' and 'to'.")
    return keywords.get("from", given)


@op
def normal_(input: Tensor, mean: float = 0.0, std: float = 1.0, *, generator: Generator | None = None) -> Tensor:
    """Fill with numbers drawn from a normal distribution."""
    storage, contiguous = input._array.dtype, input._array.flags.c_contiguous
    return refill(gaussians, input, generator, "NormalBackward0", storage, float(mean), float(std), contiguous)


@op
def random_(input: Tensor, *ends: int | None, generator: Generator | None = None, **named: int | None) -> Tensor:
    """Fill with whole numbers: `random_(to)` from 0, `random_(from, to)` from `from`, both without `to`.

    Where `to` is missing or None, they run up to the largest that the dtype holds without gaps.
    """
    ends += (named.pop("to"),) if "to" in named else ()
    if len(ends) + len(named) > 2:
        raise TypeError(f"random_() takes at most two ends, but got {(*ends, *named.values())}.")
    if not ends and not named and input.dtype is dtypes.int32:
        # Its range divides that of a word, so one word for each number is enough.
        return refill(
            lambda n, stream: stream.integers(n, 0, 2**31, short_words=True), input, generator, "RandomBackward0"
        )
    low = _lower_end(ends[0] if len(ends) == 2 else 0, named)
    high = ends[-1] if ends and ends[-1] is not None else _whole_range(input.dtype)[1] + 1
    return refill(_integers, input, generator, "RandomBackward0", input._array.dtype, low, high)


def _coins(count: int, stream: Stream, p: Array | float) -> Array:
    if isinstance(p, float):
        return stream.bernoulli(count, p)
    working = np.float64 if p.itemsize == 8 else np.float32
    chances: Array = move(p, stream.device).ravel().astype(working, copy=False)
    if not ((chances >= 0) & (chances <= 1)).all():
        raise RuntimeError("bernoulli() expects probabilities from 0 to 1. For logits, apply sigmoid() first.")
    return stream.uniform(count, working) < chances


def _chances(p: Tensor | float, shape: Shape, order: Sequence[int]) -> Tensor | float:
    """The probabilities for a tensor of `shape`, whose axes lie in memory in the given `order`."""
    if not is_tensor(p):
        return float(p)
    if not broadcasts_to(p._array.shape, shape):
        raise RuntimeError(f"Probabilities of shape {p._array.shape} do not fit a tensor of shape {shape}.")
    if not p.dtype.is_floating_point:
        raise NotImplementedError(f"Probabilities must be floats, but got {p.dtype}. Convert them with .float().")
    return basics.expand(basics.detach(p), shape).permute(order)


@op
def bernoulli_(input: Tensor, p: Tensor | float = 0.5, *, generator: Generator | None = None) -> Tensor:
    """Fill with ones, each with probability `p`, and otherwise zeros."""
    chances = _chances(p, input._array.shape, formats.axis_order(input._array, formats.preserve_format))
    return refill(_coins, input, generator, "BernoulliBackward1" if is_tensor(p) else "BernoulliBackward2", chances)


@op
def bernoulli(input: Tensor, p: float | None = None, *, generator: Generator | None = None) -> Tensor:
    """Ones and zeros like `input`. Each element of `input` is the probability of a one, unless `p` is given."""
    chances = _chances(input if p is None else p, input._array.shape, range(input.ndim))
    flips = draw(_coins, input._array.shape, generator, input.device, chances)
    return noise.named("BernoulliBackward0")(basics.cast(flips, input._array.dtype), input, None)
