"""Starting values for parameters. Each function fills a tensor in place, outside the graph, and returns it.

A weight's *fan in* is the number of inputs that one output reads, and its *fan out* the number of outputs that one
input feeds. Scaling by them keeps signals, or gradients, at one size from layer to layer.
"""

from __future__ import annotations

import math

from minitorch import eye, linalg, randperm, where
from minitorch._tensor import Tensor
from minitorch.autograd.grad_mode import no_grad
from minitorch.backend.namespaces import publish as _publish
from minitorch.ops.random.generator import Generator

__all__ = [
    "calculate_gain", "constant_", "dirac_", "eye_", "kaiming_normal_", "kaiming_uniform_", "normal_", "ones_",
    "orthogonal_", "sparse_", "trunc_normal_", "uniform_", "xavier_normal_", "xavier_uniform_", "zeros_",
]  # fmt: skip

_GAINS = {"linear": 1, "sigmoid": 1, "tanh": 5 / 3, "relu": math.sqrt(2), "selu": 3 / 4}
_GAINS |= {f"{kind}{n}d": 1 for kind in ("conv", "conv_transpose") for n in (1, 2, 3)}


def calculate_gain(nonlinearity: str, param: float | None = None) -> float:
    """The factor that makes up for how much an activation shrinks its input. `param` is leaky_relu's slope."""
    if nonlinearity == "leaky_relu":
        return math.sqrt(2 / (1 + (0.01 if param is None else param) ** 2))
    if nonlinearity not in _GAINS:
        raise ValueError(f"No gain is known for {nonlinearity!r}. Choose from {[*_GAINS, 'leaky_relu']}.")
    return _GAINS[nonlinearity]


def _calculate_fan_in_and_fan_out(tensor: Tensor) -> tuple[int, int]:
    if tensor.ndim < 2:
        raise ValueError(
            f"Fan in and fan out need a weight of at least 2 dimensions, but got shape {tuple(tensor.shape)}. "
            "Start biases with zeros_()."
        )
    outputs, inputs, *window = tensor.shape
    return inputs * math.prod(window), outputs * math.prod(window)


@no_grad()
def uniform_(tensor: Tensor, a: float = 0.0, b: float = 1.0, generator: Generator | None = None) -> Tensor:
    """Draw uniformly from [a, b)."""
    return tensor.uniform_(a, b, generator=generator)


@no_grad()
def normal_(tensor: Tensor, mean: float = 0.0, std: float = 1.0, generator: Generator | None = None) -> Tensor:
    """Draw from a normal distribution."""
    return tensor.normal_(mean, std, generator=generator)


@no_grad()
def trunc_normal_(
    tensor: Tensor,
    mean: float = 0.0,
    std: float = 1.0,
    a: float = -2.0,
    b: float = 2.0,
    generator: Generator | None = None,
) -> Tensor:
    """Draw from a normal distribution that is cut off at the values `a` and `b`, by drawing again what is rejected."""
    if not (a <= b and std > 0):
        raise ValueError(f"trunc_normal_() needs a <= b and a positive std, but got a={a}, b={b} and std={std}.")
    wide = math.erf((b - mean) / std / math.sqrt(2)) - math.erf((a - mean) / std / math.sqrt(2)) > 0.6
    likeliest = (min(max(mean, a), b) - mean) / std

    def propose() -> tuple[Tensor, Tensor]:
        draws = tensor.new_empty(tensor.shape)
        if wide:
            normal_(draws, mean, std, generator)
            return draws, (draws < a) | (draws > b)
        # Few normal draws would land in so narrow a range. Uniform ones are kept in proportion to the density.
        log_density = (likeliest**2 - ((uniform_(draws, a, b, generator) - mean) / std) ** 2) / 2
        return draws, uniform_(tensor.new_empty(tensor.shape), generator=generator).log() > log_density

    values, pending = propose()
    while not tensor.is_meta and pending.any():
        draws, rejected = propose()
        values, pending = where(pending, draws, values), pending & rejected
    return tensor.copy_(values)


@no_grad()
def constant_(tensor: Tensor, val: float) -> Tensor:
    """Fill with `val`."""
    return tensor.fill_(val)


def zeros_(tensor: Tensor) -> Tensor:
    """Fill with 0."""
    return constant_(tensor, 0)


def ones_(tensor: Tensor) -> Tensor:
    """Fill with 1."""
    return constant_(tensor, 1)


def _xavier_deviation(tensor: Tensor, gain: float) -> float:
    return gain * math.sqrt(2 / (sum(_calculate_fan_in_and_fan_out(tensor)) or 1))


def xavier_uniform_(tensor: Tensor, gain: float = 1.0, generator: Generator | None = None) -> Tensor:
    """Draw uniformly with the deviation `gain * sqrt(2 / (fan in + fan out))` (Glorot and Bengio, 2010)."""
    bound = math.sqrt(3) * _xavier_deviation(tensor, gain)
    return uniform_(tensor, -bound, bound, generator)


def xavier_normal_(tensor: Tensor, gain: float = 1.0, generator: Generator | None = None) -> Tensor:
    """Draw normally with the deviation `gain * sqrt(2 / (fan in + fan out))` (Glorot and Bengio, 2010)."""
    return normal_(tensor, 0, _xavier_deviation(tensor, gain), generator)


def _kaiming_deviation(tensor: Tensor, slope: float, mode: str, nonlinearity: str) -> float:
    fans = dict(zip(("fan_in", "fan_out"), _calculate_fan_in_and_fan_out(tensor)))
    if mode.lower() not in fans:
        raise ValueError(f"mode must be 'fan_in' or 'fan_out', but got {mode!r}.")
    return calculate_gain(nonlinearity, slope) / math.sqrt(fans[mode.lower()] or 1)


def kaiming_uniform_(
    tensor: Tensor,
    a: float = 0,
    mode: str = "fan_in",
    nonlinearity: str = "leaky_relu",
    generator: Generator | None = None,
) -> Tensor:
    """Draw uniformly with the deviation `gain / sqrt(fan)` (He et al., 2015). `a` is leaky_relu's slope."""
    bound = math.sqrt(3) * _kaiming_deviation(tensor, a, mode, nonlinearity)
    return uniform_(tensor, -bound, bound, generator)


def kaiming_normal_(
    tensor: Tensor,
    a: float = 0,
    mode: str = "fan_in",
    nonlinearity: str = "leaky_relu",
    generator: Generator | None = None,
) -> Tensor:
    """Draw normally with the deviation `gain / sqrt(fan)` (He et al., 2015). `a` is leaky_relu's slope."""
    return normal_(tensor, 0, _kaiming_deviation(tensor, a, mode, nonlinearity), generator)


def _require_dimensions(tensor: Tensor, allowed: range, function: str, kind: str) -> None:
    if tensor.ndim not in allowed:
        raise ValueError(f"{function}() fills {kind}, but got shape {tuple(tensor.shape)}.")


@no_grad()
def orthogonal_(tensor: Tensor, gain: float = 1, generator: Generator | None = None) -> Tensor:
    """Make the rows, or the columns if they are fewer, orthogonal and of length `gain` (Saxe et al., 2013)."""
    _require_dimensions(tensor, range(2, 65), "orthogonal_", "a tensor of at least 2 dimensions")
    if not tensor.numel():
        return tensor
    draws = normal_(tensor.new_empty(tensor.shape), generator=generator).flatten(1)
    wide = draws.shape[0] < draws.shape[1]
    q, r = linalg.qr(draws.T if wide else draws)
    q = q * r.diagonal().sign()  # makes every orthogonal matrix equally likely
    return tensor.copy_(gain * (q.T if wide else q).reshape(tensor.shape))


@no_grad()
def eye_(tensor: Tensor) -> Tensor:
    """Make a matrix the identity, so that a Linear layer passes its input on."""
    _require_dimensions(tensor, range(2, 3), "eye_", "a matrix")
    return tensor.copy_(eye(len(tensor), tensor.shape[1], device=tensor.device))


@no_grad()
def dirac_(tensor: Tensor, groups: int = 1) -> Tensor:
    """Make a convolution's weight pass each channel on unchanged."""
    _require_dimensions(tensor, range(3, 6), "dirac_", "the weight of a convolution")
    outputs, inputs, *window = tensor.shape
    if outputs % groups:
        raise ValueError(f"{outputs} output channels cannot be split into {groups} groups.")
    identities = eye(outputs // groups, inputs, device=tensor.device).repeat(groups, 1)
    tensor.zero_()[:, :, *(size // 2 for size in window)] = identities
    return tensor


@no_grad()
def sparse_(tensor: Tensor, sparsity: float, std: float = 0.01, generator: Generator | None = None) -> Tensor:
    """Draw a matrix normally, and zero the fraction `sparsity` of each column (Martens, 2010)."""
    _require_dimensions(tensor, range(2, 3), "sparse_", "a matrix")
    for column in normal_(tensor, 0, std, generator).T:
        column[randperm(len(column))[: math.ceil(sparsity * len(column))]] = 0
    return tensor


# The spellings without an underscore, which older courses use.
uniform, normal, constant, orthogonal = uniform_, normal_, constant_, orthogonal_
xavier_uniform, xavier_normal = xavier_uniform_, xavier_normal_
kaiming_uniform, kaiming_normal = kaiming_uniform_, kaiming_normal_

_publish(__name__)
