"""Which values occur, and how often."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from ... import return_types
from ...backend import dtypes
from ...backend.arrays import Array
from ...core.basics import constant
from ...core.indexed import pick
from ...core.primitive import Primitive, Trait
from ...core.state import is_tensor
from ...kernels.precision import widening
from ...kernels.reduction import ranks
from ..api import op
from ..checks import axis_of, checked_positions, integer, require_same_dtype
from ..indexing.brackets import ALL
from ..operands import as_dtype
from .selection import require_ordered
from .sorting import searchsorted

if TYPE_CHECKING:
    from ..._tensor import Tensor

__all__ = ["bincount", "histc", "histogram", "histogramdd", "unique", "unique_consecutive"]

_runs = Primitive("runs", ranks.runs, Trait.DYNAMIC_SHAPE)


def _distinct(input: Tensor, sort: bool, return_inverse: bool, return_counts: bool, dim: int | None) -> Any:
    require_ordered(input, "unique")
    if dim is not None and not input.ndim:
        raise IndexError(f"unique() got dim={dim}, but a 0-d tensor has no dimensions.")
    source = input.reshape(-1) if dim is None else input
    axis = axis_of(dim or 0, source.ndim)
    length = source.shape[axis]
    if length and not source.numel():
        raise RuntimeError(f"unique() cannot compare the empty slices along dim={dim} of shape {input._array.shape}.")
    slices = source.detach().permute(axis, *(other for other in range(source.ndim) if other != axis))
    firsts, inverse, counts = _runs.several(slices.reshape(length, source.numel() // (length or 1)), sort)
    results = [pick.named("Unique2Backward0")(source, (*[ALL] * axis, firsts))]
    if return_inverse:
        results.append(inverse.reshape(input.shape) if dim is None else inverse)
    if return_counts:
        results.append(counts)
    return tuple(results) if len(results) > 1 else results[0]


@op
def unique(
    input: Tensor,
    sorted: bool = True,
    return_inverse: bool = False,
    return_counts: bool = False,
    dim: int | None = None,
) -> Any:
    """The distinct elements, or the distinct slices along `dim`. They ascend, which `sorted=False` also permits.

    With `return_inverse` or `return_counts` the result is a tuple, which goes on with each element's position among
    the distinct ones, and with how often each of those occurs. No NaN equals another.
    """
    return _distinct(input, True, return_inverse, return_counts, dim)


@op
def unique_consecutive(
    input: Tensor, return_inverse: bool = False, return_counts: bool = False, dim: int | None = None
) -> Any:
    """Like `unique`, but only equal neighbours are merged, and the order stays."""
    return _distinct(input, False, return_inverse, return_counts, dim)


def _tally(bins: Array, weights: Array | None, length: int) -> Array:
    """How many of `bins`, or how much weight, there is for each number below `length`."""
    if not bins.size:  # which CuPy refuses
        return np.zeros_like(bins, np.int64, shape=(length,))
    return np.bincount(bins.astype(np.intp), None if weights is None else weights.astype(np.float64), length)


_bincount = Primitive("bincount", _tally, Trait.DYNAMIC_SHAPE)


@op
def bincount(input: Tensor, weights: Tensor | None = None, minlength: int = 0) -> Tensor:
    """How often each of 0, 1, 2... occurs in a vector, or the sum of the `weights` of its occurrences."""
    shape = input._array.shape
    if input._array.dtype.kind not in "iu":
        raise NotImplementedError(f"bincount() counts integers, but got {input.dtype}. Convert it with .long().")
    if len(shape) != 1 or integer(minlength, "minlength") < 0:
        raise RuntimeError(f"bincount() needs a vector and minlength >= 0, but got shape {shape} and {minlength}.")
    checked_positions(
        input, 0, 2**63, lambda n: RuntimeError(f"bincount() cannot count negative numbers, but found {n}.")
    )
    if weights is not None and (weights._array.shape != shape or weights.dtype.is_complex):
        raise RuntimeError(
            f"bincount() needs {shape[0]} real weights, but got {weights.dtype} of shape {weights._array.shape}."
        )
    counts = _bincount(input, weights, int(minlength))
    if weights is None or not shape[0]:
        return as_dtype(counts, dtypes.int64)
    return as_dtype(counts, dtypes.float32 if weights.dtype is dtypes.float32 else dtypes.float64)


def _span(input: Tensor, given: Sequence[float] | None, margin: float, function: str) -> tuple[float, float]:
    """The range that the bins cover: the one given, or else the data's, with `margin` around a single point."""
    if given is None:
        given = (input.min().item(), input.max().item()) if input.numel() else (0, 1)
    if len(given) != 2 or not -math.inf < given[0] <= given[1] < math.inf:
        raise RuntimeError(f"{function}() needs a finite range from low to high, but got {tuple(given)}. Pass one.")
    low, high = map(float, given)
    return (low - margin, high + margin) if low == high else (low, high)


def _samples(input: Tensor, function: str) -> Tensor:
    if not input.dtype.is_floating_point:
        raise NotImplementedError(f"{function}() needs real floats, but got {input.dtype}. Convert it with .float().")
    return input.detach().reshape(-1)


def _number_of_bins(bins: object, function: str) -> int:
    if (count := integer(bins, "bins")) < 1:
        raise RuntimeError(f"{function}() needs at least one bin, but got {count}.")
    return count


@widening
def _in_equal_bins(x: Array, bins: int, low: float, high: float) -> Array:
    inside = x[(x >= low) & (x <= high)]
    return _tally(np.minimum(((inside - low) * bins / (high - low)).astype(np.int64), bins - 1), None, bins)


_histc = Primitive("histc", _in_equal_bins)


@op
def histc(input: Tensor, bins: int = 100, min: float = 0, max: float = 0) -> Tensor:
    """How many elements fall in each of `bins` equal bins from `min` to `max`, or if those are equal, over the data."""
    samples = _samples(input, "histc")
    span = _span(samples, None if min == max else (min, max), 1, "histc")
    return as_dtype(_histc(samples, _number_of_bins(bins, "histc"), *span), input.dtype)


def _between_edges(x: Array, edges: Array, weights: Array | None) -> Array:
    inside, bins = (x >= edges[0]) & (x <= edges[-1]), len(edges) - 1
    places = np.minimum(ranks.insertion_points(edges, x[inside], right=True), bins) - 1
    return _tally(places, None if weights is None else weights[inside], bins)


_histogram = Primitive("histogram", _between_edges)


@op
def histogram(
    input: Tensor,
    bins: int | Tensor = 100,
    *,
    range: Sequence[float] | None = None,
    weight: Tensor | None = None,
    density: bool = False,
) -> return_types.histogram:
    """How many elements, or how much `weight`, fall in each bin, as `(hist, bin_edges)`.

    `bins` is the ascending edges, or a number of equal bins over `range`, which defaults to the data's. A bin holds
    its left edge, and the last one both. With `density` the histogram is scaled to an area of 1.
    """
    samples = _samples(input, "histogram")
    if not is_tensor(bins):
        span = _span(samples, range, 0.5, "histogram")
        points = np.linspace(*span, _number_of_bins(bins, "histogram") + 1)
        edges = constant(points).to(input.device, input.dtype)
    elif range is not None:
        raise TypeError("histogram() takes the edges of the bins or a range, but got both.")
    elif bins.ndim != 1 or len(bins) < 2 or (bins.diff() < 0).any():
        raise RuntimeError(f"histogram() needs a vector of two or more ascending edges, but got {bins.tolist()}.")
    else:
        edges = bins.detach().clone()
    require_same_dtype("histogram", input, edges, weight)
    if weight is not None and weight.shape != input.shape:
        raise RuntimeError(f"histogram() needs weight of shape {input._array.shape}, but got {weight._array.shape}.")
    counts = as_dtype(_histogram(samples, edges, None if weight is None else weight.reshape(-1)), input.dtype)
    return return_types.histogram(counts / counts.sum() / edges.diff() if density else counts, edges)


@op
def histogramdd(
    input: Tensor,
    bins: int | Sequence[int] | Sequence[Tensor],
    *,
    range: Sequence[float] | None = None,
    weight: Tensor | None = None,
    density: bool = False,
) -> return_types.histogramdd:
    """`histogram` for points with D coordinates in the last dimension: a D-dimensional `hist`, and D `bin_edges`.

    `bins` has a number or the edges for each coordinate, and `range` has each one's two ends in turn.
    """
    if input.ndim < 2:
        raise RuntimeError(f"histogramdd() needs points of shape (..., D), but got shape {input._array.shape}.")
    count = input.shape[-1]
    each: list[int | Tensor] = [bins] * count if isinstance(bins, int) else list(bins)
    if len(each) != count or (range is not None and len(range) != 2 * count):
        raise RuntimeError(f"histogramdd() needs bins, and two ends of any range, for each of {count} coordinates.")
    if weight is not None and weight.shape != input.shape[:-1]:
        raise RuntimeError(f"histogramdd() needs a weight for each point, but got shape {weight._array.shape}.")
    columns = input.detach().flatten(0, -2).unbind(1)
    weights = input.new_ones(input.shape[:-1].numel()) if weight is None else weight.detach().flatten()
    cells, volumes, all_edges = weights.new_zeros(len(weights), dtype=dtypes.int64), input.new_ones(()), []
    for axis, (column, chosen) in enumerate(zip(columns, each)):
        edges = histogram(column, chosen, range=range and range[2 * axis : 2 * axis + 2]).bin_edges
        places = (searchsorted(edges, column.contiguous(), right=True) - 1).clamp(0, len(edges) - 2)
        cells, volumes = cells * (len(edges) - 1) + places, volumes.unsqueeze(-1) * edges.diff()
        weights = weights.where((column >= edges[0]) & (column <= edges[-1]), 0)
        all_edges.append(edges)
    counts = weights.new_zeros(volumes.numel()).index_add(0, cells, weights).view(volumes.shape)
    return return_types.histogramdd(counts / counts.sum() / volumes if density else counts, tuple(all_edges))
