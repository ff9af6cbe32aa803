"""The activations that are put together from pieces. At a kink, each has the slope that PyTorch gives it."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import numpy as np

from ...backend.arrays import Array
from ...backend.devices import device_of, move
from ...backend.domains import Domain
from ...backend.stream import Stream
from ...core.mutation import update
from ...core.primitive import Primitive, Trait
from ...kernels.elementwise import activations as kernels
from ..api import elementwise_op, op
from ..checks import require_same_dtype
from ..elementwise import pointwise
from ..elementwise.compare import _where
from ..elementwise.primitives import apply, elementwise, zero_gradient
from ..random.draws import draw

if TYPE_CHECKING:
    from ..._tensor import Tensor

__all__ = [
    "hardshrink", "hardsigmoid", "hardswish", "hardtanh", "hardtanh_", "leaky_relu", "leaky_relu_", "prelu", "relu",
    "relu6", "relu_", "rrelu", "rrelu_", "softshrink", "threshold", "threshold_",
]  # fmt: skip

# `x` is what the condition was computed from. Passing it makes a second derivative zero, where it would be missing.
_zero_where: Primitive = Primitive(
    "zero_where",
    lambda values, condition, x: kernels.masked_fill(values, condition, 0),
    Trait.ELEMENTWISE,
    grad_fn="MaskedFillBackward0",
    values=lambda grad, condition: _zero_where(grad, condition, None),
    x=zero_gradient,
)


def _applied(
    formula: Primitive, inplace: bool, input: Tensor, *settings: Any, names: tuple[str, str] | None = None
) -> Tensor:
    """The formula of `input` and `settings`, in place if asked. `names` are its `grad_fn` without and with that."""
    # The input is checked alone, since a float among the settings would promote it.
    (formula.domain or Domain.ANYTHING).require(input._array.dtype, formula.title)
    primitive = formula if names is None else formula.named(names[bool(inplace)])

    def activation(input: Tensor) -> Tensor:
        return apply(primitive, input, *settings)

    return update(input, activation) if inplace else activation(input)


@elementwise_op
def relu(input: Tensor, inplace: bool = False) -> Tensor:
    """Replace negative elements with zero.

        out = max(input, 0)

    Args:
        input: Any real numbers.
        inplace: Whether to overwrite the input.

    Shape:
        (...) -> (...)

    Example:
        >>> F.relu(torch.tensor([-2.0, 0.0, 3.0]))
        tensor([0., 0., 3.])
    """
    return update(input, pointwise.relu) if inplace else apply(pointwise._relu, input)


_sloped: Primitive = Primitive(
    "sloped",
    kernels.sloped,
    Trait.ELEMENTWISE,
    grad_fn="LeakyReluBackwardBackward0",
    values=lambda grad, x, slope: _sloped(grad, x, slope),
    x=zero_gradient,
    slope=lambda grad, values, x: _zero_where(grad * values, x > 0, x),
)
_leaky = elementwise(
    "leaky",
    Domain.FLOATS,
    lambda x, slope: kernels.sloped(x, x, slope),
    grad_fn="LeakyReluBackward0",
    x=lambda grad, x, slope: _sloped(grad, x, slope),
    slope=lambda grad, x: _zero_where(grad * x, x > 0, x),
)


@elementwise_op
def leaky_relu(input: Tensor, negative_slope: float = 0.01, inplace: bool = False) -> Tensor:
    """`input` where it is positive, and elsewhere `negative_slope * input`."""
    return _applied(_leaky, inplace, input, negative_slope, names=("LeakyReluBackward0", "LeakyReluBackward1"))


@op
def prelu(input: Tensor, weight: Tensor) -> Tensor:
    """`leaky_relu` with a learned slope: one in all, or one for each channel (dimension 1)."""
    require_same_dtype("prelu", input, weight)
    channels = input.shape[1] if input.ndim > 1 else 1
    if weight.ndim > 1 or weight.numel() not in (1, channels):
        raise RuntimeError(
            f"prelu() needs one slope, or one for each of the {channels} channels of shape {input._array.shape}, but "
            f"got a weight of shape {weight._array.shape}."
        )
    slopes = weight.reshape(() if weight.numel() == 1 else (channels, *[1] * (input.ndim - 2)))
    return apply(_leaky.named("PreluKernelBackward0"), input, slopes)


def _random_slopes(count: int, stream: Stream, x: Array, lower: float, upper: float) -> Array:
    slopes, drawn = np.ones_like(x, order="C"), x <= 0  # only these elements take a number from the stream
    slopes[drawn] = move(stream.uniform(int(drawn.sum()), np.float64, lower, upper), device_of(x))
    return slopes


@elementwise_op
def rrelu(
    input: Tensor, lower: float = 1 / 8, upper: float = 1 / 3, training: bool = False, inplace: bool = False
) -> Tensor:
    """`leaky_relu` whose slopes are drawn from [lower, upper) in training, and are otherwise their mean."""
    if lower > upper:
        raise RuntimeError(f"rrelu() needs lower <= upper, but got {lower} and {upper}.")
    slopes: Tensor | float = (lower + upper) / 2
    if training and input.dtype.is_floating_point:
        slopes = draw(_random_slopes, input._array.shape, None, input.device, input, lower, upper)
    return _applied(_leaky, inplace, input, slopes, names=("RreluWithNoiseBackward0", "RreluWithNoiseBackward1"))


_within: Primitive = Primitive(
    "within",
    kernels.within,
    Trait.ELEMENTWISE,
    grad_fn="HardtanhBackwardBackward0",
    values=lambda grad, x, low, high: _within(grad, x, low, high),
    x=zero_gradient,
)
_hardtanh = elementwise(
    "hardtanh", Domain.REAL, kernels.hardtanh, x=lambda grad, x, low, high: _within(grad, x, low, high)
)


def _like(input: Tensor, *numbers: float) -> list[float]:
    """The numbers, as integers if `input` holds integers: its dtype is the result's."""
    return list(numbers if input.dtype.is_floating_point else map(int, numbers))


@elementwise_op
def hardtanh(input: Tensor, min_val: float = -1.0, max_val: float = 1.0, inplace: bool = False) -> Tensor:
    """`input`, limited to [min_val, max_val]."""
    if min_val > max_val:
        raise ValueError(f"hardtanh() needs min_val <= max_val, but got {min_val} and {max_val}.")
    if min_val < 0 and not input.dtype.is_signed:
        raise RuntimeError(f"hardtanh() cannot limit a {input.dtype} tensor at {min_val}. Convert it with .float().")
    return _applied(_hardtanh, inplace, input, *_like(input, min_val, max_val))


@elementwise_op
def relu6(input: Tensor, inplace: bool = False) -> Tensor:
    """`input`, limited to [0, 6]."""
    return hardtanh(input, 0, 6, inplace)


_threshold = elementwise(
    "threshold",
    Domain.REAL,
    lambda x, limit, value: np.where(x <= limit, value, x),
    x=lambda grad, x, limit: _zero_where(grad, x <= limit, x),
)


@elementwise_op
def threshold(input: Tensor, threshold: float, value: float, inplace: bool = False) -> Tensor:
    """`input` where it exceeds `threshold`, and elsewhere `value`."""
    names = "ThresholdBackward0", "ThresholdBackward1"
    return _applied(_threshold, inplace, input, *_like(input, threshold, value), names=names)


_hardsigmoid = elementwise(
    "hardsigmoid",
    Domain.FLOATS,
    lambda x: (x + 3).clip(0, 6) / 6,
    x=lambda grad, x: _zero_where(grad / 6, ~(abs(x) < 3), x),
)


@elementwise_op
def hardsigmoid(input: Tensor, inplace: bool = False) -> Tensor:
    """`input / 6 + 1 / 2`, limited to [0, 1]."""
    return _applied(_hardsigmoid, inplace, input)


_hardswish = elementwise(
    "hardswish",
    Domain.FLOATS,
    lambda x: x * (x + 3).clip(0, 6) / 6,
    x=lambda grad, x: _zero_where(_where(x < 3, grad * (x / 3 + 0.5), grad), x <= -3, x),
)


@elementwise_op
def hardswish(input: Tensor, inplace: bool = False) -> Tensor:
    """`input * hardsigmoid(input)`."""
    return _applied(_hardswish, inplace, input)


def _shrink(name: str, forward: Callable[..., Array]) -> Primitive:
    return elementwise(name, Domain.FLOATS, forward, x=lambda grad, x, lambd: _zero_where(grad, abs(x) <= lambd, x))


_hardshrink = _shrink("hardshrink", lambda x, lambd: kernels.masked_fill(x, abs(x) <= lambd, 0))
_softshrink = _shrink("softshrink", lambda x, lambd: x - x.clip(-lambd, lambd))


@elementwise_op
def hardshrink(input: Tensor, lambd: float = 0.5) -> Tensor:
    """`input`, but 0 within `lambd` of 0."""
    return _applied(_hardshrink, False, input, lambd)


@elementwise_op
def softshrink(input: Tensor, lambd: float = 0.5) -> Tensor:
    """`input` moved towards 0 by `lambd`, and no further than 0."""
    if lambd < 0:
        raise RuntimeError(f"softshrink() needs lambd >= 0, but got {lambd}.")
    return _applied(_softshrink, False, input, lambd)


def relu_(input: Tensor) -> Tensor:
    """`relu`, in place."""
    return relu(input, inplace=True)


def leaky_relu_(input: Tensor, negative_slope: float = 0.01) -> Tensor:
    """`leaky_relu`, in place."""
    return leaky_relu(input, negative_slope, inplace=True)


def rrelu_(input: Tensor, lower: float = 1 / 8, upper: float = 1 / 3, training: bool = False) -> Tensor:
    """`rrelu`, in place."""
    return rrelu(input, lower, upper, training, inplace=True)


def hardtanh_(input: Tensor, min_val: float = -1.0, max_val: float = 1.0) -> Tensor:
    """`hardtanh`, in place."""
    return hardtanh(input, min_val, max_val, inplace=True)


def threshold_(input: Tensor, threshold: float, value: float) -> Tensor:
    """`threshold`, in place."""
    return _thresholded(input, threshold, value, inplace=True)


_thresholded = threshold  # inside `threshold_`, the name is an argument
