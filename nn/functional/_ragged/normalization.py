"""Layers that treat each channel apart: the normalizations, and the dropout of whole channels."""

from __future__ import annotations

from typing import Any

from minitorch._tensor import Tensor
from minitorch.kernels.precision import widening
from minitorch.ragged import RaggedTensor, runs
from minitorch.ragged.partition import Partition

from ..dropouts import dropout, dropout1d
from ..normalization import batch_norm, check_groups, group_norm, instance_norm
from .rows import with_channels


@with_channels(batch_norm)
def _batch_norm(input: RaggedTensor, *args: Any, **kwargs: Any) -> RaggedTensor:
    """The statistics are those of all the values."""
    return input.with_flat_values(batch_norm(input.flat_values, *args, **kwargs))


@with_channels(group_norm)
def _group_norm(
    input: RaggedTensor, num_groups: int, weight: Tensor | None = None, bias: Tensor | None = None, eps: float = 1e-5
) -> RaggedTensor:
    values = input.flat_values
    check_groups(values, num_groups, weight, bias)
    return input.with_flat_values(_standardized(values, input._partitions[-1], num_groups, weight, bias, eps))


@widening
def _standardized(
    values: Tensor, rows: Partition, groups: int, weight: Tensor | None, bias: Tensor | None, eps: float
) -> Tensor:
    def mean(x: Tensor) -> Tensor:
        """Of each group of channels in each row."""
        return runs.average(x, rows, at_least=1).mean(-1, keepdim=True)

    grouped = values.unflatten(1, (groups, values.shape[1] // groups))
    centred = grouped - runs.repeated(mean(grouped), rows)
    out = (centred * runs.repeated((mean(centred * centred) + eps).rsqrt(), rows)).flatten(1)
    out = out if weight is None else out * weight
    return out if bias is None else out + bias


@with_channels(instance_norm)
def _instance_norm(
    input: RaggedTensor,
    running_mean: Tensor | None = None,
    running_var: Tensor | None = None,
    weight: Tensor | None = None,
    bias: Tensor | None = None,
    use_input_stats: bool = True,
    momentum: float = 0.1,
    eps: float = 1e-5,
) -> Any:
    if not use_input_stats:
        return _batch_norm(input, running_mean, running_var, weight, bias, False, momentum, eps)
    if running_mean is not None or running_var is not None:
        raise NotImplementedError(
            "instance_norm() keeps no running statistics of ragged rows. Pass track_running_stats=False, or use "
            "BatchNorm1d, which takes them over all the .values."
        )
    return _group_norm(input, input.shape[-1], weight, bias, eps)


@with_channels(dropout1d)
def _dropout1d(input: RaggedTensor, p: float = 0.5, training: bool = True, inplace: bool = False) -> RaggedTensor:
    values, rows = input.flat_values, input._partitions[-1]
    factors = runs.repeated(dropout(values.new_ones(len(rows), values.shape[1]), p, training), rows)
    return input.with_flat_values(values.mul_(factors) if inplace else values * factors)
