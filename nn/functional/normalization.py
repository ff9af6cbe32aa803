"""Normalization. The kinds differ in which elements share a mean and a variance."""

from __future__ import annotations

import math
from collections.abc import Sequence

from minitorch._tensor import Tensor
from minitorch.backend import dtypes
from minitorch.backend.arrays import Shape
from minitorch.backend.errors import channels_last_hint
from minitorch.backend.limits import finfo
from minitorch.backend.promotion import promote_types
from minitorch.core.basics import named
from minitorch.kernels.norm.normalization import Plan
from minitorch.kernels.precision import widening
from minitorch.ops.api import op
from minitorch.ops.checks import integers, require_dimensions, require_same_device
from minitorch.ops.neural.normalization import Running, require_precision, rescale, standardize
from minitorch.ops.operands import as_dtype
from minitorch.ops.shape.join import cat
from minitorch.ragged.tensor import applies_as_written, applies_to_flat_values

__all__ = ["batch_norm", "group_norm", "instance_norm", "layer_norm", "local_response_norm", "normalize", "rms_norm"]

_BATCH_NORM = "NativeBatchNormBackward0"


def _channel_block(function: str, input: Tensor, **per_channel: Tensor | None) -> tuple[int, int, int]:
    """The input's `(batch, channels, pixels)`, once the other tensors are known to fit it."""
    require_dimensions(input, 2, function)
    shape = input._array.shape
    for name, tensor in per_channel.items():
        if tensor is not None:
            require_same_device(function, input, tensor)
            if tensor._array.shape != shape[1:2]:
                remedy = channels_last_hint(shape, tensor.numel(), 1)
                raise RuntimeError(
                    f"{function}() got {shape[1]} channels (dimension 1 of shape {shape}), but its {name} has shape "
                    f"{tensor._array.shape}. "
                    + (remedy or "Give the layer the number of channels that the one before it makes.")
                )
    return shape[0], shape[1], math.prod(shape[2:])


def _for_each_sample(batch: int, *parameters: Tensor | None) -> list[Tensor | None]:
    return [None if each is None else each.repeat(batch) for each in parameters]


@widening
def _by_statistics(
    x: Tensor, mean: Tensor, variance: Tensor, weight: Tensor | None, bias: Tensor | None, eps: float, block: Shape
) -> Tensor:
    scale = (variance + eps).rsqrt() if weight is None else (variance + eps).rsqrt() * weight
    return rescale(x, scale, -mean * scale if bias is None else bias - mean * scale, block)[0]


def _channel_norm(
    function: str,
    input: Tensor,
    mean: Tensor | None,
    variance: Tensor | None,
    weight: Tensor | None,
    bias: Tensor | None,
    measure: bool,
    momentum: float | Tensor,
    eps: float,
) -> Tensor:
    """Batch or instance norm, with the input's own statistics if `measure`, and otherwise with the running ones."""
    block = _channel_block(function, input, running_mean=mean, running_var=variance, weight=weight, bias=bias)
    require_precision(function, input, mean, variance, weight, bias)
    if any(each is not None and each._node is not None for each in (mean, variance)):
        raise RuntimeError(f"{function}() has no gradient for its running statistics. Pass a .detach() of them.")
    if not measure:
        if mean is None or variance is None:
            raise RuntimeError(f"{function}() needs running_mean and running_var in evaluation mode, but got None.")
        return named(_by_statistics(input, mean, variance, weight, bias, eps, block), _BATCH_NORM)
    if (mean is None) != (variance is None):
        raise ValueError(f"{function}() needs both running_mean and running_var or neither, but got only one.")
    if function == "instance_norm":  # each sample's channel is a group of its own
        weight, bias = _for_each_sample(block[0], weight, bias)
        block = 1, block[0] * block[1], block[2]
    if block[0] * block[2] == 1:
        raise ValueError(
            f"Expected more than 1 value per channel when training, but {function}() got shape {input._array.shape}. "
            "One value has no variance: call model.eval(), or drop a last batch of one with drop_last=True."
        )
    running = None if mean is None or variance is None else Running(mean, variance, momentum)
    return standardize(_BATCH_NORM, input, weight, bias, Plan(block, eps), running)


@op
def batch_norm(
    input: Tensor,
    running_mean: Tensor | None,
    running_var: Tensor | None,
    weight: Tensor | None = None,
    bias: Tensor | None = None,
    training: bool = False,
    momentum: float | Tensor = 0.1,
    eps: float = 1e-5,
) -> Tensor:
    """`(input - mean) / sqrt(var + eps) * weight + bias` for each channel, across the whole batch.

    In training the statistics are the batch's, and the running ones move towards them by the fraction `momentum`.
    Otherwise the running ones are used.
    """
    if eps < 0 or (training and eps == 0):
        raise ValueError(f"batch_norm() needs a positive eps to divide by, but got {eps}.")
    if input.ndim < 2 and not input.numel():  # nothing to normalize, so it needs no channels
        return input.clone()
    return _channel_norm("batch_norm", input, running_mean, running_var, weight, bias, training, momentum, eps)


@op
def instance_norm(
    input: Tensor,
    running_mean: Tensor | None = None,
    running_var: Tensor | None = None,
    weight: Tensor | None = None,
    bias: Tensor | None = None,
    use_input_stats: bool = True,
    momentum: float = 0.1,
    eps: float = 1e-5,
) -> Tensor:
    """`batch_norm` of each sample on its own."""
    out = _channel_norm("instance_norm", input, running_mean, running_var, weight, bias, use_input_stats, momentum, eps)
    return named(out, "ViewBackward0")


def check_groups(input: Tensor, num_groups: int, weight: Tensor | None, bias: Tensor | None) -> tuple[int, int, int]:
    """The input's `(batch, channels, pixels)`, once it is known to suit a group norm."""
    block = _channel_block("group_norm", input, weight=weight, bias=bias)
    if num_groups < 1 or block[1] % num_groups:
        raise RuntimeError(f"group_norm() cannot split the {block[1]} channels into {num_groups} equal groups.")
    require_precision("group_norm", input, weight, bias)
    return block


@op
def group_norm(
    input: Tensor, num_groups: int, weight: Tensor | None = None, bias: Tensor | None = None, eps: float = 1e-5
) -> Tensor:
    """Normalize each sample over groups of neighbouring channels. `weight` and `bias` are per channel."""
    batch, channels, pixels = check_groups(input, num_groups, weight, bias)
    weight, bias = _for_each_sample(batch, weight, bias)
    plan = Plan((1, batch * channels, pixels), eps, pooled=max(channels // num_groups, 1))
    return standardize("NativeGroupNormBackward0", input, weight, bias, plan)


def _trailing_block(function: str, input: Tensor, sizes: Shape, *parameters: Tensor | None) -> tuple[int, int, int]:
    """`(1, rows, features)`, where the features are the last dimensions, which must have the given sizes."""
    shape = input._array.shape
    if not sizes or shape[-len(sizes) :] != sizes:
        raise RuntimeError(
            f"{function}() expects an input whose shape ends in normalized_shape={list(sizes)}, but got shape {shape}."
        )
    for parameter in parameters:
        if parameter is not None and parameter._array.shape != sizes:
            raise RuntimeError(f"{function}() expects parameters of shape {sizes}, but got {parameter._array.shape}.")
    return 1, math.prod(shape[: -len(sizes)]), math.prod(sizes)


@op
def layer_norm(
    input: Tensor,
    normalized_shape: Sequence[int],
    weight: Tensor | None = None,
    bias: Tensor | None = None,
    eps: float = 1e-5,
) -> Tensor:
    """`(input - mean) / sqrt(var + eps) * weight + bias` over the last dimensions, of sizes `normalized_shape`."""
    block = _trailing_block("layer_norm", input, integers([normalized_shape], "normalized_shape"), weight, bias)
    require_precision("layer_norm", input, weight, bias)
    return standardize("NativeLayerNormBackward0", input, weight, bias, Plan(block, eps, per_group=False))


@op
def rms_norm(
    input: Tensor, normalized_shape: Sequence[int], weight: Tensor | None = None, eps: float | None = None
) -> Tensor:
    """`input / sqrt(mean(input²) + eps) * weight` over the last dimensions. `eps` defaults to the machine epsilon."""
    block = _trailing_block("rms_norm", input, integers([normalized_shape], "normalized_shape"), weight)
    require_precision("rms_norm", input)
    working = promote_types(input.dtype, dtypes.float32)
    plan = Plan(block, finfo(working).eps if eps is None else eps, per_group=False, centre=False)
    return standardize("MulBackward0", input, None if weight is None else as_dtype(weight, working), None, plan)


applies_to_flat_values(layer_norm, trailing="normalized_shape")
applies_to_flat_values(rms_norm, trailing="normalized_shape")


@op
def local_response_norm(input: Tensor, size: int, alpha: float = 1e-4, beta: float = 0.75, k: float = 1.0) -> Tensor:
    """`input / (k + alpha * mean(input²)) ** beta`, where the mean is over `size` neighbouring channels."""
    if input.ndim < 3:
        raise ValueError(f"local_response_norm() expects (batch, channels, ...), but got shape {input._array.shape}.")
    if not input.numel():
        return input
    before, after = (input.new_zeros(len(input), count, *input.shape[2:]) for count in (size // 2, (size - 1) // 2))
    windows = cat([before, input * input, after], 1).unfold(1, size, 1)
    energy = windows.mean(-1) if input.is_floating_point() else windows.sum(-1) // size
    return input / (k + alpha * energy) ** beta


@op
def normalize(input: Tensor, p: float = 2.0, dim: int | Sequence[int] = 1, eps: float = 1e-12) -> Tensor:
    """`input / max(norm, eps)`: vectors along `dim`, scaled to a `p`-norm of 1."""
    return input / input.norm(p, dim, keepdim=True).clamp_min(eps)


applies_as_written(normalize)
