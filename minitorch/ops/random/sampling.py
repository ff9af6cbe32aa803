"""Draws from distributions whose parameters are tensors, and from the less common ones."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Unpack

import numpy as np

from ...backend import counts, dtypes, formats
from ...backend.arrays import Array, Shape
from ...backend.data import converted
from ...backend.devices import CPU, move
from ...backend.stream import Stream
from ...core.state import is_tensor
from ..api import op
from ..checks import integer, require_all, require_same_dtype
from ..creation.factories import Options, shape_from, storage_of
from .draws import draw, gaussians, noise, refill, sampled
from .generator import Generator

if TYPE_CHECKING:
    from ..._tensor import Tensor

__all__ = ["binomial", "multinomial", "normal", "poisson"]


def _joint_shape(function: str, *parameters: Tensor) -> Shape:
    shapes = [parameter._array.shape for parameter in parameters]
    try:
        return np.broadcast_shapes(*shapes)
    except ValueError:
        raise RuntimeError(f"{function}() cannot broadcast parameters of shapes {shapes[0]} and {shapes[1]}.") from None


def _require_floats(input: Tensor, function: str, error: type[Exception] = RuntimeError) -> None:
    if not input.dtype.is_floating_point:
        raise error(f"{function}() needs a floating-point tensor, but got {input.dtype}. Convert it with .float().")


@op
def normal(
    mean: Tensor | float = 0.0,
    std: Tensor | float = 1.0,
    size: Sequence[int] | None = None,
    *,
    generator: Generator | None = None,
    **options: Unpack[Options],
) -> Tensor:
    """Normal draws: one for each element of a tensor `mean` or `std`, or with two numbers a tensor of `size`.

    No gradient reaches `mean` or `std`. For that, write `mean + std * randn_like(std)`.
    """
    if size is not None:
        return sampled(
            gaussians, shape_from((), size), generator, options, storage_of(options), float(mean), float(std)
        )
    parameters = [parameter for parameter in (mean, std) if is_tensor(parameter)]
    if not parameters:
        raise TypeError("normal() needs a size when mean and std are both numbers, as in normal(0, 1, size=(2, 3)).")
    if options:
        raise TypeError(f"normal() takes {next(iter(options))}= only together with size=.")
    first, second = parameters[0], parameters[1] if parameters[1:] else None
    shape, scale = _joint_shape("normal", *parameters), 1.0 if is_tensor(std) else float(std)
    draws = draw(gaussians, shape, generator, first.device, first._array.dtype, 0.0, scale)
    if is_tensor(std):
        require_all((std.real >= 0) & (not std.is_complex()), "normal() expects every std to be real and at least 0.")
        draws = (draws * std.detach()).to(first.dtype)
    draws = (draws + (mean.detach() if is_tensor(mean) else mean)).to(first.dtype)
    return noise.named(f"NormalBackward{is_tensor(mean) + 2 * is_tensor(std)}")(draws, first, second)


@op
def multinomial(
    input: Tensor, num_samples: int, replacement: bool = False, *, generator: Generator | None = None
) -> Tensor:
    """For each row of weights, `num_samples` positions drawn in proportion to them.

        P(i) = input[i] / sum(input)

    Args:
        input: Floating-point weights, none negative. They need not sum to 1.
        num_samples: How many positions to draw from each row.
        replacement: Whether a position can be drawn more than once.
        generator: A `Generator` to draw from, in place of the one that `manual_seed` seeds.

    Shape:
        (C,) -> (num_samples,), or (N, C) -> (N, num_samples)

    Example:
        >>> _ = torch.manual_seed(0)
        >>> torch.multinomial(torch.tensor([1.0, 0.0, 3.0]), 8, replacement=True)
        tensor([2, 2, 2, 2, 2, 2, 0, 2])
    """
    shape, count = input._array.shape, integer(num_samples, "num_samples")
    _require_floats(input, "multinomial")
    if len(shape) not in (1, 2):
        raise RuntimeError(f"multinomial() takes a vector or a matrix of weights, but got shape {shape}.")
    if count < 1 or (count > shape[-1] and not replacement):
        raise RuntimeError(
            f"multinomial() cannot draw {count} samples from {shape[-1]} categories. "
            "Ask for at least one, and pass replacement=True for more than there are."
        )
    return draw(_categories, (*shape[:-1], count), generator, input.device, input, count, replacement)


def _categories(total: int, stream: Stream, weights: Array, count: int, replacement: bool) -> Array:
    weights = move(weights, stream.device)
    if weights.size and not (np.isfinite(weights).all() and weights.min() >= 0):
        raise RuntimeError(
            "multinomial() got a weight that is negative, inf or nan. For logits, apply softmax() first."
        )
    if not weights.any(-1).all():
        raise RuntimeError("multinomial() needs a positive weight in every row, but one row sums to 0.")
    pick = _with_replacement if replacement and count > 1 else _by_race
    return pick(weights, count, stream).astype(np.int64, order="C")


def _by_race(weights: Array, count: int, stream: Stream) -> Array:
    """Each category waits an exponential time at the rate of its weight, and the first to arrive are drawn."""
    waits = stream.exponential(weights.size, weights.dtype)
    order = formats.axis_order(weights, formats.preserve_format)
    speeds: Array = weights / formats.in_order(waits, weights.shape, order)
    if count == 1:
        winners: Array = speeds.argmax(-1, keepdims=True)
        return winners
    return np.argsort(-speeds.astype(np.float64), -1, kind="stable")[..., :count]


def _with_replacement(weights: Array, count: int, stream: Stream) -> Array:
    """Lay the weights end to end along [0, 1], and see where uniform points fall."""
    ends: Array = np.cumsum(
        weights.reshape(-1, weights.shape[-1]), 1, np.float64 if weights.itemsize == 8 else np.float32
    )
    ends = (ends / ends[:, -1:]).astype(np.float64)
    points = stream.uniform(len(ends) * count, np.float64).reshape(len(ends), count)
    rows = [row.searchsorted(falls) for row, falls in zip(ends, points)]
    return (np.stack(rows) if rows else points).reshape(*weights.shape[:-1], count)


def _one_by_one(count: int, stream: Stream, sample: Callable[..., float], *parameters: Array) -> Array:
    """One draw for each element of the broadcast parameters."""
    columns = [array.ravel().tolist() for array in np.broadcast_arrays(*[move(each, CPU) for each in parameters])]
    return converted(np.array([sample(stream.fraction, *values) for values in zip(*columns)]), parameters[0].dtype)


@op
def poisson(input: Tensor, generator: Generator | None = None) -> Tensor:
    """Counts drawn from Poisson distributions whose rates are `input`."""
    _require_floats(input, "poisson", NotImplementedError)
    require_all(input >= 0, "poisson() expects every rate to be at least 0, but got a negative one or nan.")
    draws = draw(_one_by_one, input._array.shape, generator, input.device, counts.poisson, input)
    return noise.named("PoissonBackward0")(draws, input, None)


@op
def binomial(count: Tensor, prob: Tensor, generator: Generator | None = None) -> Tensor:
    """The number of successes among `count` trials that each succeed with probability `prob`."""
    _require_floats(count, "binomial", ValueError)
    _require_floats(prob, "binomial", ValueError)
    require_same_dtype("binomial", count, prob)
    draws = draw(
        _one_by_one, _joint_shape("binomial", count, prob), generator, count.device, counts.binomial, count, prob
    )
    return noise.named("BinomialBackward0")(draws, count, prob)


@op
def exponential_(input: Tensor, lambd: float = 1.0, *, generator: Generator | None = None) -> Tensor:
    """Fill with waiting times whose mean is `1 / lambd`."""
    _require_floats(input, "exponential_")
    return refill(_exponential, input, generator, "ExponentialBackward0", input._array.dtype, float(lambd))


def _exponential(count: int, stream: Stream, storage: dtypes.Storage, rate: float) -> Array:
    return stream.exponential(count, storage, rate)


def _by_inversion(count: int, stream: Stream, quantile: Callable[[Array], Array]) -> Array:
    return quantile(stream.uniform(count, np.float64))


@op
def geometric_(input: Tensor, p: float, *, generator: Generator | None = None) -> Tensor:
    """Fill with the number of trials up to and including the first success, whose probability is `p`."""
    if not 0 < p < 1:
        raise RuntimeError(f"geometric_() expects p strictly between 0 and 1, but got {p}.")
    if input.dtype._category not in (dtypes.Category.INTEGER, dtypes.Category.FLOAT):
        raise NotImplementedError(f"geometric_() cannot fill a {input.dtype} tensor.")
    return refill(_by_inversion, input, generator, "GeometricBackward0", lambda u: np.ceil(np.log(u) / math.log1p(-p)))


@op
def cauchy_(input: Tensor, median: float = 0.0, sigma: float = 1.0, *, generator: Generator | None = None) -> Tensor:
    """Fill with Cauchy draws, half of which lie within `sigma` of `median`."""
    _require_floats(input, "cauchy_")
    if not sigma > 0:
        raise RuntimeError(f"cauchy_() expects sigma above 0, but got {sigma}.")
    return refill(
        _by_inversion, input, generator, "CauchyBackward0", lambda u: median + sigma * np.tan(np.pi * (u - 0.5))
    )


@op
def log_normal_(input: Tensor, mean: float = 1.0, std: float = 2.0, *, generator: Generator | None = None) -> Tensor:
    """Fill with numbers whose logarithms are normal, with the given `mean` and `std`."""
    _require_floats(input, "log_normal_", NotImplementedError)
    if not std > 0:
        raise RuntimeError(f"log_normal_() expects std above 0, but got {std}.")
    return refill(_log_normal, input, generator, "LogNormalBackward0", mean, std)


def _log_normal(count: int, stream: Stream, mean: float, std: float) -> Array:
    return np.exp(stream.normal(count, np.float64, mean, std, contiguous=False))
