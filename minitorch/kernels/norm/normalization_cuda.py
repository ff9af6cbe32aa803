"""Normalization and its gradients, with the statistics taken in the same launch."""

from __future__ import annotations

from ...backend.arrays import Array
from ..machine.launching import Grid, blank, each_row, launch
from ..reduction.sums import sum_down
from .normalization import Plan, Residuals

_SOURCE = "norm/normalization.cu"


def _grid(plan: Plan) -> Grid:
    outer, groups, inner = plan.block
    return each_row(groups // plan.pooled, outer * inner)


def normalize(x: Array, weight: Array | None, bias: Array | None, plan: Plan) -> object:
    if not x.size:
        return NotImplemented
    out, (mean, variance, inverse_std) = blank(x), (blank(x, plan.block[1]) for _ in range(3))
    arrays = x, weight, bias, out, mean, variance, inverse_std
    settings = plan.eps, plan.per_group, plan.centre, plan.pooled
    if not launch(_SOURCE, "normalize", _grid(plan), *arrays, *plan.block, *settings):
        return NotImplemented
    return out, Residuals(x, mean if plan.centre else None, variance, inverse_std, centred=False)


def normalize_gradients(grad: Array, residuals: Residuals, weight: Array | None, plan: Plan, for_input: bool) -> object:
    if not grad.size:
        return NotImplemented
    given = grad, residuals.values, None if residuals.centred else residuals.mean, residuals.inverse_std, weight
    out = blank(grad) if for_input else None
    for_weight = blank(residuals.inverse_std if plan.per_group else grad)
    for_bias = blank(residuals.inverse_std) if plan.per_group else None
    settings = *plan.block, plan.per_group, plan.centre, plan.pooled
    if not launch(_SOURCE, "normalize_gradients", _grid(plan), *given, out, for_weight, for_bias, *settings):
        return NotImplemented
    return (out, for_weight, for_bias) if plan.per_group else (out, sum_down(for_weight[0]), sum_down(grad[0]))
