"""Spread, covariance, and the typical value."""

from __future__ import annotations

import math
import warnings
from typing import TYPE_CHECKING, overload

import numpy as np

from ... import return_types
from ...backend.arrays import Array, Shape, filled
from ...backend.promotion import promote_types
from ...core.basics import named
from ...core.primitive import Primitive, Trait
from ...core.state import Value
from ...kernels.precision import widening
from ...kernels.reduction import ranks
from ...kernels.reduction.sums import total
from ..api import op
from ..checks import Dims, require_all, require_inexact
from ..operands import as_dtype, inexact
from .extremes import _among_ties
from .selection import chosen_axis, locate, require_ordered, values_at
from .sums import _axes, _count, _kept, _mean, _ratio, mean

if TYPE_CHECKING:
    from ..._tensor import Tensor

__all__ = ["corrcoef", "cov", "median", "mode", "nanmedian", "std", "std_mean", "var", "var_mean"]


def _variance(x: Array, axes: Shape, keepdim: bool, freedom: float) -> Array:
    # Measured from the first element, a large offset costs no digits and a constant has a variance of exactly 0.
    deviations = x - x[tuple([slice(1 if axis in axes else None) for axis in range(x.ndim)])]
    deviations -= total(deviations, axes, True) / _count(axes, x.shape)
    variance: Array = total((deviations * deviations.conj()).real, axes, keepdim) / freedom
    return variance


def _half_slope(grad: Value, x: Value, axes: Shape, freedom: float) -> Value:
    """Half the variance's gradient."""
    return _kept(grad / freedom, axes, x.shape) * (x - _mean(x, axes, True))


_var = Primitive(
    "var", _variance, Trait.STACKS, x=lambda grad, x, axes, freedom: _half_slope(2 * grad, x, axes, freedom)
)
_std = Primitive(
    "std",
    lambda x, axes, keepdim, freedom: np.sqrt(_variance(x, axes, keepdim, freedom)),
    Trait.STACKS,
    x=lambda grad, x, axes, freedom, out: _half_slope(_ratio(grad, out), x, axes, freedom),
)


def _warn_of_no_freedom(function: str, count: float, correction: float) -> None:
    remedy = " Pass correction=0 for the spread of the observations themselves." if count else ""
    warnings.warn(
        f"{function}() has no degrees of freedom: it got {count} observations and correction={correction}, so the "
        f"result is not finite.{remedy}",
        stacklevel=5,
    )


def _spread(
    primitive: Primitive, input: Tensor, dim: Dims, unbiased: bool | None, keepdim: bool, correction: float | None
) -> Tensor:
    function = primitive.title.lower()
    if isinstance(dim, bool) and unbiased is None:  # `x.var(False)`
        dim, unbiased = None, dim
    if unbiased is not None and (correction is not None or not isinstance(unbiased, bool)):
        raise TypeError(f"{function}() takes unbiased=True or False, or else correction=. Several dims go in a tuple.")
    if correction is None:
        correction = 0 if unbiased is False else 1
    require_inexact(input, function)
    axes = _axes(input, dim, keepdim)
    count = _count(axes, input._array.shape)
    if count <= correction:
        _warn_of_no_freedom(function, count, correction)
    return named(widening(primitive)(input, axes, keepdim, max(count - float(correction), 0.0)), primitive.grad_fn)


@op
def var(
    input: Tensor,
    dim: Dims = None,
    unbiased: bool | None = None,
    keepdim: bool = False,
    *,
    correction: float | None = None,
) -> Tensor:
    """The variance, `sum(|x - mean| ** 2) / (n - correction)`. The correction is 1, or 0 with `unbiased=False`."""
    return _spread(_var, input, dim, unbiased, keepdim, correction)


@op
def std(
    input: Tensor,
    dim: Dims = None,
    unbiased: bool | None = None,
    keepdim: bool = False,
    *,
    correction: float | None = None,
) -> Tensor:
    """The standard deviation, the square root of `var`. Where it is 0, so is its gradient."""
    return _spread(_std, input, dim, unbiased, keepdim, correction)


def _with_mean(spread: Tensor, input: Tensor, dim: Dims, keepdim: bool, name: str) -> tuple[Tensor, Tensor]:
    return named(spread, name), named(mean(input, None if isinstance(dim, bool) else dim, keepdim), name)


@op
def var_mean(
    input: Tensor,
    dim: Dims = None,
    unbiased: bool | None = None,
    keepdim: bool = False,
    *,
    correction: float | None = None,
) -> tuple[Tensor, Tensor]:
    """`var` and `mean` over the same dimensions."""
    return _with_mean(_spread(_var, input, dim, unbiased, keepdim, correction), input, dim, keepdim, "VarMeanBackward0")


@op
def std_mean(
    input: Tensor,
    dim: Dims = None,
    unbiased: bool | None = None,
    keepdim: bool = False,
    *,
    correction: float | None = None,
) -> tuple[Tensor, Tensor]:
    """`std` and `mean` over the same dimensions."""
    return _with_mean(_spread(_std, input, dim, unbiased, keepdim, correction), input, dim, keepdim, "StdMeanBackward0")


def _middle_value(x: Array, axes: Shape, skip_nan: bool) -> Array:
    if not x.size:
        return filled((), np.iinfo(x.dtype).min if x.dtype.kind in "iu" else math.nan, x)
    flat = x.ravel()
    return flat[ranks.middle(flat, 0, skip_nan)].reshape(())


_middle = Primitive("median", _middle_value, x=_among_ties)


def _median(skip_nan: bool, input: Tensor, dim: int | None, keepdim: bool) -> Tensor | return_types.Selection:
    kind = return_types.nanmedian if skip_nan else return_types.median
    function = kind.__name__
    require_ordered(input, function, booleans=False)
    if dim is None:
        if keepdim:
            raise TypeError(f"{function}() takes keepdim only together with dim.")
        return _middle.named(f"{function.title()}Backward0")(input, _axes(input, None, False), skip_nan)
    axis = chosen_axis(input, dim, keepdim, function)
    positions = locate(input, ranks.middle, axis, keepdim, (skip_nan,))
    return kind(values_at(input, positions, axis, f"{function.title()}Backward1"), positions)


@overload
def median(input: Tensor) -> Tensor: ...
@overload
def median(input: Tensor, dim: int, keepdim: bool = False) -> return_types.Selection: ...
@op
def median(input: Tensor, dim: int | None = None, keepdim: bool = False) -> Tensor | return_types.Selection:
    """The middle element, or the lower of two: of the whole tensor, or as `(values, indices)` along `dim`.

    Any NaN makes it NaN. For the midpoint between two, use `quantile(0.5)`.
    """
    return _median(False, input, dim, keepdim)


@overload
def nanmedian(input: Tensor) -> Tensor: ...
@overload
def nanmedian(input: Tensor, dim: int, keepdim: bool = False) -> return_types.Selection: ...
@op
def nanmedian(input: Tensor, dim: int | None = None, keepdim: bool = False) -> Tensor | return_types.Selection:
    """The `median` of the elements that are not NaN."""
    return _median(True, input, dim, keepdim)


@op
def mode(input: Tensor, dim: int = -1, keepdim: bool = False) -> return_types.Selection:
    """The most frequent value along `dim`, or the smallest such, and its last position: `(values, indices)`."""
    require_ordered(input, "mode")
    axis = chosen_axis(input, dim, keepdim, "mode")
    positions = locate(input, ranks.commonest, axis, keepdim, ())
    return return_types.mode(values_at(input, positions, axis, "ModeBackward0"), positions)


def _weights(weights: Tensor, name: str, whole_numbers: bool, data: Tensor) -> Tensor:
    count, kinds = data.shape[1], "iu" if whole_numbers else "fV"
    if weights.ndim > 1 or weights.numel() != count or weights._array.dtype.kind not in kinds:
        raise RuntimeError(
            f"cov() needs {name} to be {count} {'integers' if whole_numbers else 'floats'}, one for each observation, "
            f"but got {weights.dtype} of shape {weights._array.shape}."
        )
    require_all((weights >= 0) & weights.any(), f"cov() needs {name} that are not negative, and not all zero.")
    return as_dtype(weights, promote_types(weights.dtype, data.dtype))


@op
def cov(
    input: Tensor, *, correction: int = 1, fweights: Tensor | None = None, aweights: Tensor | None = None
) -> Tensor:
    """The covariance matrix of the variables in the rows, whose observations are the columns.

    `fweights` says how many times each observation was made, and `aweights` how much it matters.
    """
    if input.ndim > 2:
        raise RuntimeError(f"cov() needs variables in the rows of a matrix, but got shape {input._array.shape}.")
    data = inexact(input if input.ndim == 2 else input.reshape(1, input.numel()))
    return _covariance(data, correction, fweights, aweights).squeeze()


@widening
def _covariance(data: Tensor, correction: int, fweights: Tensor | None, aweights: Tensor | None) -> Tensor:
    weights = data.real.new_ones(data.shape[1])
    if fweights is not None:
        weights = weights * _weights(fweights, "fweights", True, data)
    importance = 1 if aweights is None else _weights(aweights, "aweights", False, data)
    weights = as_dtype(weights * importance, data.dtype)
    weight = weights.sum()
    freedom = weight - correction * ((weights * importance).sum() / weight)
    if not (data.shape[1] > correction if fweights is None and aweights is None else freedom.real > 0):
        _warn_of_no_freedom("cov", data.shape[1], correction)
        freedom = weight * 0
    deviations = data - (data * weights).sum(1, True) / weight
    return as_dtype((deviations * weights) @ deviations.t().conj() / freedom, data.dtype)


@op
def corrcoef(input: Tensor) -> Tensor:
    """Pearson's correlation between each two rows: their covariance over both their standard deviations."""
    return named(_correlation(input), "ClampBackward1")


@widening
def _correlation(input: Tensor) -> Tensor:
    covariance = cov(input)
    scale = (covariance.diagonal() if covariance.ndim else covariance).sqrt()
    correlation = covariance / scale / (scale.unsqueeze(1) if scale.ndim else scale)
    return correlation if correlation.is_complex() else correlation.clamp(-1, 1)  # rounding can leave it out of range
