"""Draws from distributions whose parameters are tensors, and from the less common ones."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Unpack

import numpy as np

from ...backend import counts, dtypes, formats
from ...backend.arrays import QUIET, Array, Shape
from ...backend.data import converted
from ...backend.devices import CPU, device_of, move
from ...backend.stream import Stream
from ...core.state import is_tensor, result_class, wrap
from ..api import op
from ..checks import integer, require_same_dtype
from ..creation.factories import Options, made, shape_from, storage_of
from .draws import drawn, gaussians, refill, stream_for
from .generator import Generator, stream_of

if TYPE_CHECKING:
    from ..._tensor import Tensor

__all__ = ["binomial", "multinomial", "normal", "poisson"]


def _joint_shape(function: str, *arrays: Array) -> Shape:
    shapes = [array.shape for array in arrays]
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
        shape = shape_from((), size)
        draws = gaussians(
            math.prod(shape), storage_of(options), stream_for(generator, options), float(mean), float(std)
        )
        return made(draws.reshape(shape), options)
    parameters = [parameter for parameter in (mean, std) if is_tensor(parameter)]
    if not parameters:
        raise TypeError("normal() needs a size when mean and std are both numbers, as in normal(0, 1, size=(2, 3)).")
    if options:
        raise TypeError(f"normal() takes {next(iter(options))}= only together with size=.")
    stream = stream_of(generator, parameters[0].device)
    centre, spread = (move(x._array, stream.device) if is_tensor(x) else x for x in (mean, std))
    if is_tensor(std) and (std.dtype.is_complex or not (std._array >= 0).all()):
        raise RuntimeError("normal() expects every element of std to be real and at least 0.")
    shape, storage = _joint_shape("normal", *(x._array for x in parameters)), parameters[0]._array.dtype
    draws = gaussians(math.prod(shape), storage, stream, 0.0, 1.0 if is_tensor(std) else float(std)).reshape(shape)
    if is_tensor(std):
        QUIET.copy().run(np.multiply, draws, spread, out=draws, casting="unsafe")
    QUIET.copy().run(np.add, draws, centre, out=draws, casting="unsafe")
    return drawn(draws, f"NormalBackward{is_tensor(mean) + 2 * is_tensor(std)}", *parameters)


@op
def multinomial(
    input: Tensor, num_samples: int, replacement: bool = False, *, generator: Generator | None = None
) -> Tensor:
    """For each row of weights, `num_samples` positions drawn in proportion to them. They need not sum to 1."""
    stream = stream_of(generator, input.device)
    weights, count = move(input._array, stream.device), integer(num_samples, "num_samples")
    _require_floats(input, "multinomial")
    if weights.ndim not in (1, 2):
        raise RuntimeError(f"multinomial() takes a vector or a matrix of weights, but got shape {weights.shape}.")
    if count < 1 or (count > weights.shape[-1] and not replacement):
        raise RuntimeError(
            f"multinomial() cannot draw {count} samples from {weights.shape[-1]} categories. "
            "Ask for at least one, and pass replacement=True for more than there are."
        )
    if weights.size and not (np.isfinite(weights).all() and weights.min() >= 0):
        raise RuntimeError(
            "multinomial() got a weight that is negative, inf or nan. For logits, apply softmax() first."
        )
    if not weights.any(-1).all():
        raise RuntimeError("multinomial() needs a positive weight in every row, but one row sums to 0.")
    pick = _with_replacement if replacement and count > 1 else _by_race
    positions = QUIET.copy().run(pick, weights, count, stream).astype(np.int64, order="C")
    return wrap(move(positions, device_of(input._array)), result_class(input))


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


def _each(sample: Callable[..., float], name: str, generator: Generator | None, *parameters: Tensor) -> Tensor:
    """One draw for each element of the broadcast parameters."""
    arrays = [move(parameter._array, CPU) for parameter in parameters]
    shape, uniform = _joint_shape(sample.__name__, *arrays), stream_of(generator, parameters[0].device).fraction
    columns = (np.broadcast_to(array, shape).ravel().tolist() for array in arrays)
    draws = np.array([sample(uniform, *values) for values in zip(*columns)], np.float64)
    return drawn(converted(draws.reshape(shape), arrays[0].dtype), name, *parameters)


@op
def poisson(input: Tensor, generator: Generator | None = None) -> Tensor:
    """Counts drawn from Poisson distributions whose rates are `input`."""
    _require_floats(input, "poisson", NotImplementedError)
    if not (input._array >= 0).all():
        raise RuntimeError("poisson() expects every rate to be at least 0, but got a negative one or nan.")
    return _each(counts.poisson, "PoissonBackward0", generator, input)


@op
def binomial(count: Tensor, prob: Tensor, generator: Generator | None = None) -> Tensor:
    """The number of successes among `count` trials that each succeed with probability `prob`."""
    _require_floats(count, "binomial", ValueError)
    _require_floats(prob, "binomial", ValueError)
    require_same_dtype("binomial", count, prob)
    return _each(counts.binomial, "BinomialBackward0", generator, count, prob)


@op
def exponential_(input: Tensor, lambd: float = 1.0, *, generator: Generator | None = None) -> Tensor:
    """Fill with waiting times whose mean is `1 / lambd`."""
    _require_floats(input, "exponential_")
    draws = stream_of(generator, input.device).exponential(input._array.size, input._array.dtype, float(lambd))
    return refill(input, draws, "ExponentialBackward0")


@op
def geometric_(input: Tensor, p: float, *, generator: Generator | None = None) -> Tensor:
    """Fill with the number of trials up to and including the first success, whose probability is `p`."""
    if not 0 < p < 1:
        raise RuntimeError(f"geometric_() expects p strictly between 0 and 1, but got {p}.")
    if input.dtype._category not in (dtypes.Category.INTEGER, dtypes.Category.FLOAT):
        raise NotImplementedError(f"geometric_() cannot fill a {input.dtype} tensor.")
    uniforms = stream_of(generator, input.device).uniform(input._array.size, np.float64)
    return refill(input, QUIET.copy().run(lambda: np.ceil(np.log(uniforms) / math.log1p(-p))), "GeometricBackward0")


@op
def cauchy_(input: Tensor, median: float = 0.0, sigma: float = 1.0, *, generator: Generator | None = None) -> Tensor:
    """Fill with Cauchy draws, half of which lie within `sigma` of `median`."""
    _require_floats(input, "cauchy_")
    if not sigma > 0:
        raise RuntimeError(f"cauchy_() expects sigma above 0, but got {sigma}.")
    uniforms = stream_of(generator, input.device).uniform(input._array.size, np.float64)
    return refill(input, median + sigma * np.tan(math.pi * (uniforms - 0.5)), "CauchyBackward0")


@op
def log_normal_(input: Tensor, mean: float = 1.0, std: float = 2.0, *, generator: Generator | None = None) -> Tensor:
    """Fill with numbers whose logarithms are normal, with the given `mean` and `std`."""
    _require_floats(input, "log_normal_", NotImplementedError)
    if not std > 0:
        raise RuntimeError(f"log_normal_() expects std above 0, but got {std}.")
    logarithms = stream_of(generator, input.device).normal(input._array.size, np.float64, mean, std, contiguous=False)
    return refill(input, QUIET.copy().run(lambda: np.exp(logarithms)), "LogNormalBackward0")
