"""Single steps of the recurrent layers, for loops that you write yourself."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any

from minitorch._tensor import Tensor
from minitorch.backend import devices, dtypes
from minitorch.core.basics import named
from minitorch.ops.checks import require_same_dtype
from minitorch.ops.creation.factories import empty
from minitorch.ops.neural.recurrent import State, advance

from .. import init
from ..parameter import Parameter
from .module import Module

__all__ = ["GRUCell", "LSTMCell", "RNNCell", "RNNCellBase"]

# PyTorch names a cell's result after the last operation in its formula.
_GRAD_FN_NAMES = {
    "RNN_TANH": "TanhBackward0",
    "RNN_RELU": "ReluBackward0",
    "GRU": "AddBackward0",
    "LSTM": "MulBackward0",
}


def draw_weights(layer: Module, hidden_size: int) -> None:
    """Draw every parameter uniformly from ±1 / sqrt(hidden_size)."""
    bound = 1 / math.sqrt(hidden_size) if hidden_size else 0
    for parameter in layer.parameters():
        init.uniform_(parameter, -bound, bound)


def state_parts(layer: Module, hx: object, pair: bool) -> State:
    """The tensors of a state that a user passed."""
    parts: Sequence[Any] = hx if pair and isinstance(hx, tuple | list) else [hx]
    if len(parts) == 1 + pair and all(isinstance(part, Tensor) for part in parts):
        return parts
    expected = "a pair of tensors, (h, c)" if pair else "one tensor. Only an LSTM's is a pair"
    found = f"{len(hx)} items" if isinstance(hx, tuple | list) else f"a {type(hx).__name__}"
    raise (RuntimeError if pair else TypeError)(
        f"{type(layer).__name__} got {found} as its state, which is {expected}."
    )


class RNNCellBase(Module):
    """What the cells share: two weights and two biases, each with a block of `hidden_size` rows for every gate."""

    bias_ih: Parameter | None
    bias_hh: Parameter | None

    def __init__(
        self,
        input_size: int,
        hidden_size: int,
        bias: bool,
        num_chunks: int,
        device: devices.DeviceLike | None = None,
        dtype: dtypes.dtype | None = None,
    ) -> None:
        super().__init__()
        self.input_size = input_size
        self.hidden_size = hidden_size
        self.bias = bias
        rows = num_chunks * hidden_size
        self.weight_ih = Parameter(empty(rows, input_size, device=device, dtype=dtype))
        self.weight_hh = Parameter(empty(rows, hidden_size, device=device, dtype=dtype))
        for name in ("bias_ih", "bias_hh"):
            self.register_parameter(name, Parameter(empty(rows, device=device, dtype=dtype)) if bias else None)
        self.reset_parameters()

    def reset_parameters(self) -> None:
        """Draw the weights and biases uniformly from ±1 / sqrt(hidden_size)."""
        draw_weights(self, self.hidden_size)

    def _step(self, kind: str, input: Tensor, hx: object) -> State:
        name, shape = type(self).__name__, input._array.shape
        if len(shape) not in (1, 2):
            raise ValueError(
                f"{name} takes one step, of shape (batch, features) or (features,), but got {shape}. "
                f"For whole sequences use nn.{name.removesuffix('Cell')}."
            )
        if shape[-1] != self.input_size:
            raise RuntimeError(f"{name} expects {self.input_size} input features, but got {shape[-1]} (shape {shape}).")
        expected, pair = (*shape[:-1], self.hidden_size), kind == "LSTM"
        state = [input.new_zeros(expected)] * (1 + pair) if hx is None else state_parts(self, hx, pair)
        for part in state:
            if part._array.shape != expected:
                raise (RuntimeError if part.ndim in (1, 2) else ValueError)(
                    f"{name} expects a state of shape {expected} for an input of {shape}, but got {part._array.shape}."
                )
        require_same_dtype(name, input, self.weight_ih, *state)
        weights = self.weight_ih, self.weight_hh, self.bias_ih, self.bias_hh
        if len(shape) == 2:
            return [named(part, _GRAD_FN_NAMES[kind]) for part in advance(kind, input, state, weights)]
        return [part.squeeze(0) for part in advance(kind, input[None], [part[None] for part in state], weights)]

    def extra_repr(self) -> str:
        return f"{self.input_size}, {self.hidden_size}" + ("" if self.bias is True else f", bias={self.bias}")


class RNNCell(RNNCellBase):
    """One step of an `RNN`: `h = cell(x, h)`."""

    def __init__(
        self,
        input_size: int,
        hidden_size: int,
        bias: bool = True,
        nonlinearity: str = "tanh",
        device: devices.DeviceLike | None = None,
        dtype: dtypes.dtype | None = None,
    ) -> None:
        super().__init__(input_size, hidden_size, bias, 1, device, dtype)
        self.nonlinearity = nonlinearity

    def forward(self, input: Tensor, hx: Tensor | None = None) -> Tensor:
        if self.nonlinearity not in ("tanh", "relu"):
            raise RuntimeError(f"nonlinearity must be 'tanh' or 'relu', but got {self.nonlinearity!r}.")
        return self._step(f"RNN_{self.nonlinearity.upper()}", input, hx)[0]

    def extra_repr(self) -> str:
        return super().extra_repr() + ("" if self.nonlinearity == "tanh" else f", nonlinearity={self.nonlinearity}")


class GRUCell(RNNCellBase):
    """One step of a `GRU`: `h = cell(x, h)`."""

    def __init__(
        self,
        input_size: int,
        hidden_size: int,
        bias: bool = True,
        device: devices.DeviceLike | None = None,
        dtype: dtypes.dtype | None = None,
    ) -> None:
        super().__init__(input_size, hidden_size, bias, 3, device, dtype)

    def forward(self, input: Tensor, hx: Tensor | None = None) -> Tensor:
        return self._step("GRU", input, hx)[0]


class LSTMCell(RNNCellBase):
    """One step of an `LSTM`: `h, c = cell(x, (h, c))`."""

    def __init__(
        self,
        input_size: int,
        hidden_size: int,
        bias: bool = True,
        device: devices.DeviceLike | None = None,
        dtype: dtypes.dtype | None = None,
    ) -> None:
        super().__init__(input_size, hidden_size, bias, 4, device, dtype)

    def forward(self, input: Tensor, hx: tuple[Tensor, Tensor] | None = None) -> tuple[Tensor, Tensor]:
        hidden, memory = self._step("LSTM", input, hx)
        return hidden, memory
