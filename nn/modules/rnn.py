"""Recurrent layers. Dense, packed and ragged inputs all become packed rows, which one loop runs along."""

from __future__ import annotations

import functools
import numbers
import warnings
from collections.abc import Sequence
from typing import Any, TypeVar

from minitorch import cat, stack
from minitorch._tensor import Tensor
from minitorch.backend import devices, dtypes
from minitorch.core.basics import named
from minitorch.kernels.rnn.cells import CELLS
from minitorch.ops.checks import integer, require_same_dtype
from minitorch.ops.creation.factories import empty
from minitorch.ops.indexing.segments import assemble
from minitorch.ops.neural.recurrent import State, recur
from minitorch.ragged import RaggedTensor

from .. import functional as F
from ..parameter import Parameter
from ..utils.rnn import PackedSequence, pack_rows
from .module import Module
from .rnn_cells import GRUCell, LSTMCell, RNNCell, RNNCellBase, draw_weights, state_parts

__all__ = ["GRU", "LSTM", "RNN", "GRUCell", "LSTMCell", "RNNBase", "RNNCell", "RNNCellBase"]

Sequences = TypeVar("Sequences", Tensor, PackedSequence, RaggedTensor)

_WEIGHTS = ("weight_ih", "weight_hh", "bias_ih", "bias_hh", "weight_hr")
_DEFAULTS = {"proj_size": 0, "num_layers": 1, "bias": True, "batch_first": False, "dropout": 0, "bidirectional": False}


class RNNBase(Module):
    """A stack of recurrent layers: `output, state = layers(input, state)`.

    The input is (time, batch, features), or (batch, time, features) if `batch_first`, or one sequence of
    (time, features). It may also be a `PackedSequence`, or a ragged tensor of (batch, None, features). The output
    is of the same kind, and holds the top layer's hidden state at every step, with two directions side by side.

    A state is (layers · directions, batch, size) whatever `batch_first` says, and starts as zeros unless given. The
    one returned is each sequence's after its own last step.
    """

    def __init__(
        self,
        mode: str,
        input_size: int,
        hidden_size: int,
        num_layers: int = 1,
        bias: bool = True,
        batch_first: bool = False,
        dropout: float = 0.0,
        bidirectional: bool = False,
        proj_size: int = 0,
        device: devices.DeviceLike | None = None,
        dtype: dtypes.dtype | None = None,
    ) -> None:
        super().__init__()
        self.mode = mode
        self.input_size = input_size
        self.hidden_size = hidden_size
        self.num_layers = num_layers
        self.bias = bias
        self.batch_first = batch_first
        self.dropout = dropout
        self.bidirectional = bidirectional
        self.proj_size = proj_size
        self._check_settings()
        self.dropout = float(dropout)
        rows, width = CELLS[mode].gates * hidden_size, proj_size or hidden_size
        self._all_weights: list[list[str]] = []
        for layer in range(num_layers):
            shapes = [(rows, width * self._directions if layer else input_size), (rows, width), (rows,), (rows,)]
            present = (True, True, bias, bias, proj_size)
            for direction in range(self._directions):
                self._all_weights.append([])
                for name, shape, wanted in zip(_names(layer, direction), [*shapes, (width, hidden_size)], present):
                    if wanted:
                        setattr(self, name, Parameter(empty(shape, device=device, dtype=dtype)))
                        self._all_weights[-1].append(name)
        self.reset_parameters()

    def _check_settings(self) -> None:
        if self.mode not in CELLS:
            raise ValueError(f"mode must be one of {list(CELLS)}, but got {self.mode!r}.")
        for name in ("input_size", "hidden_size", "num_layers"):
            if integer(getattr(self, name), name) <= 0:
                raise ValueError(f"{name} must be at least 1, but got {getattr(self, name)}.")
        if isinstance(self.dropout, bool) or not isinstance(self.dropout, numbers.Real) or not 0 <= self.dropout <= 1:
            raise ValueError(f"dropout is a probability, from 0 to 1, but got {self.dropout!r}.")
        if self.dropout and self.num_layers == 1:
            warnings.warn(f"dropout={self.dropout} acts between layers, so one layer gets none.", stacklevel=4)
        if self.proj_size and self.mode != "LSTM":
            raise ValueError("Only an LSTM takes proj_size.")
        if not 0 <= self.proj_size < self.hidden_size:
            raise ValueError(f"proj_size must be from 0 to hidden_size - 1, but got {self.proj_size}.")

    @property
    def _directions(self) -> int:
        return 2 if self.bidirectional else 1

    @property
    def all_weights(self) -> list[list[Parameter]]:
        """The parameters of each layer and direction."""
        return [[getattr(self, name) for name in names] for names in self._all_weights]

    @functools.cached_property
    def _flat_weights_names(self) -> list[str]:
        """The names of all the weights, for libraries that replace them one by one."""
        return [name for names in self._all_weights for name in names]

    def reset_parameters(self) -> None:
        """Draw the weights and biases uniformly from ±1 / sqrt(hidden_size)."""
        draw_weights(self, self.hidden_size)

    def flatten_parameters(self) -> None:
        """Do nothing. Programs call this to lay the weights out for cuDNN, but here any layout will do."""

    def _run(self, input: Sequences, hx: object) -> tuple[Sequences, State]:
        if isinstance(input, RaggedTensor):
            if input.ragged_rank != 1 or input.ndim != 3:
                raise ValueError(
                    f"{type(self).__name__} takes a ragged tensor of (batch, None, features), but got {input.shape}."
                )
            packed, positions = pack_rows(input.flat_values, input.row_lengths().tolist())
            output, state = self._run_packed(packed, hx, len(input))
            return input.with_flat_values(assemble(len(output), None, (positions,), output)), state
        if isinstance(input, PackedSequence):
            output, state = self._run_packed(input, hx, int(input.batch_sizes[0]))
            return input._replace(data=output), state
        if not isinstance(input, Tensor):
            raise TypeError(f"{type(self).__name__} expects a Tensor, but got {type(input).__name__}.")
        return self._run_dense(input, hx)

    def _run_dense(self, input: Tensor, hx: object) -> tuple[Tensor, State]:
        name, layout = type(self).__name__, "batch, time" if self.batch_first else "time, batch"
        if input.ndim not in (2, 3):
            raise ValueError(f"{name} expects ({layout}, features) or (time, features), but got {tuple(input.shape)}.")
        swapped = self.batch_first and input.ndim == 3
        steps = input.transpose(0, 1) if swapped else input
        time, *batch, features = steps.shape
        if not time:
            raise RuntimeError(f"{name} needs at least one step, but got ({layout}, features) = {tuple(input.shape)}.")
        count = batch[0] if batch else 1
        rows = steps.reshape(time * count, features)
        output, state = self._run_layers(rows, [count] * time, self._initial_state(rows, hx, batch, time))
        if not batch:
            return named(output, "SqueezeBackward1"), [part.squeeze(1) for part in state]
        output = output.view(time, count, output.shape[1])
        return named(output.transpose(0, 1) if swapped else output, self._grad_fn_name(swapped, output)), state

    def _grad_fn_name(self, swapped: bool, output: Tensor) -> str:
        """What PyTorch prints for the output on a CPU."""
        if self.mode == "LSTM" and output.dtype is dtypes.float32 and not self.proj_size:
            transposed, whole = "TransposeBackward0", "MkldnnRnnLayerBackward0"
        else:
            transposed, whole = "TransposeBackward1", "StackBackward0"
        return transposed if swapped else "CatBackward0" if self.bidirectional else whole

    def _run_packed(self, packed: PackedSequence, hx: object, count: int) -> tuple[Tensor, State]:
        if packed.data.ndim != 2:
            raise RuntimeError(f"Packed data must be (steps, features), but has shape {tuple(packed.data.shape)}.")
        state = _reordered(self._initial_state(packed.data, hx, [count]), packed.sorted_indices)
        output, state = self._run_layers(packed.data, packed.batch_sizes.tolist(), state)
        return output, _reordered(state, packed.unsorted_indices)

    def _initial_state(self, rows: Tensor, hx: object, batch: Sequence[int], time: int | None = None) -> State:
        """The state to start from, with a batch dimension. `batch` is empty if the input has none."""
        name, pair, depth = type(self).__name__, self.mode == "LSTM", self.num_layers * self._directions
        shapes = [(depth, *batch, size) for size in (self.proj_size or self.hidden_size, self.hidden_size)[: 1 + pair]]
        state = [rows.new_zeros(shape) for shape in shapes] if hx is None else state_parts(self, hx, pair)
        for part, shape in zip(state, shapes):
            if part._array.shape != shape:
                hint = "A state has this layout whatever batch_first says."
                if part.ndim == 3 and batch and part.shape[1] == time != batch[0]:
                    hint = f"With batch_first={self.batch_first} the input is read as {time} steps of a batch of "
                    hint += f"{batch[0]}. Did you mean batch_first={not self.batch_first}?"
                raise RuntimeError(
                    f"{name} expects a state of (layers * directions, {'batch, ' * len(batch)}size) = {shape}, but got "
                    f"{part._array.shape}. {hint}"
                )
        return state if batch else [part.unsqueeze(1) for part in state]

    def _run_layers(self, rows: Tensor, sizes: Sequence[int], state: State) -> tuple[Tensor, State]:
        name, weight = type(self).__name__, getattr(self, self._all_weights[0][0])
        if rows.dtype != weight.dtype:
            remedy = "Convert it with .to(dtype)" if rows.is_floating_point() else "Pass ids through an Embedding first"
            raise ValueError(f"{name} has {weight.dtype} weights, but got {rows.dtype} input. {remedy}.")
        if rows.shape[1] != self.input_size:
            raise RuntimeError(
                f"{name} has input_size={self.input_size}, but the input's last dimension is {rows.shape[1]}."
            )
        require_same_dtype(name, rows, *state)
        last_states: list[State] = []
        for layer in range(self.num_layers):
            if layer and self.dropout:
                rows = F.dropout(rows, self.dropout, self.training)
            outputs = []
            for direction in range(self._directions):
                weights = [getattr(self, name, None) for name in _names(layer, direction)]
                first = [part[len(last_states)] for part in state]
                output, *last = recur(self.mode, rows, sizes, first, weights, reverse=direction == 1)
                outputs.append(output)
                last_states.append(last)
            rows = cat(outputs, 1) if self.bidirectional else outputs[0]
        return rows, [stack(parts) for parts in zip(*last_states)]

    def extra_repr(self) -> str:
        changed = [f"{name}={getattr(self, name)}" for name, usual in _DEFAULTS.items() if getattr(self, name) != usual]
        return ", ".join([str(self.input_size), str(self.hidden_size), *changed])


def _names(layer: int, direction: int) -> list[str]:
    return [f"{name}_l{layer}{'_reverse' * direction}" for name in _WEIGHTS]


def _reordered(state: State, order: Tensor | None) -> State:
    return state if order is None else [part.index_select(1, order) for part in state]


class RNN(RNNBase):
    """Elman's network: `h = tanh(W_ih x + b_ih + W_hh h + b_hh)`, or with relu. `RNNBase` has the other options."""

    def __init__(
        self,
        input_size: int,
        hidden_size: int,
        num_layers: int = 1,
        nonlinearity: str = "tanh",
        *args: Any,
        **kwargs: Any,
    ) -> None:
        if nonlinearity not in ("tanh", "relu"):
            raise ValueError(f"nonlinearity must be 'tanh' or 'relu', but got {nonlinearity!r}.")
        super().__init__(f"RNN_{nonlinearity.upper()}", input_size, hidden_size, num_layers, *args, **kwargs)
        self.nonlinearity = nonlinearity

    def forward(self, input: Sequences, hx: Tensor | None = None) -> tuple[Sequences, Tensor]:
        output, (hidden,) = self._run(input, hx)
        return output, hidden


class GRU(RNNBase):
    """Gated recurrent units. `RNNBase` has the options and shapes.

    With `a = W_ih x + b_ih` and `b = W_hh h + b_hh`, each cut into three:

        r, z = sigmoid(a[0] + b[0]), sigmoid(a[1] + b[1])
        h = (1 - z) * tanh(a[2] + r * b[2]) + z * h
    """

    def __init__(self, input_size: int, hidden_size: int, *args: Any, **kwargs: Any) -> None:
        super().__init__("GRU", input_size, hidden_size, *args, **kwargs)

    def forward(self, input: Sequences, hx: Tensor | None = None) -> tuple[Sequences, Tensor]:
        output, (hidden,) = self._run(input, hx)
        return output, hidden


class LSTM(RNNBase):
    """Long short-term memory, whose state is a pair `(h, c)`: `output, (h, c) = lstm(input, state)`.

    At each step, with `W_ih x + b_ih + W_hh h + b_hh` cut into `i, f, g, o`:

        c = sigmoid(f) * c + sigmoid(i) * tanh(g)
        h = sigmoid(o) * tanh(c)

    The output is the top layer's `h` at every step. The state starts as zeros unless given, and the one returned is
    that after the last step. `RNNBase` describes packed and ragged input.

    Args:
        input_size: The length of each step's input `x`.
        hidden_size: The length of `h` and `c`.
        args, kwargs: The options below, in this order or by name.
        num_layers: How many layers are stacked, each reading the output of the one below. By default 1.
        bias: Whether to learn `b_ih` and `b_hh`. By default True.
        batch_first: If True, the input and the output start with (N, T). The state does not.
        dropout: The probability of dropout between layers. By default 0.
        bidirectional: If True, each layer also reads from the end, with separate weights.
        proj_size: If above 0, `h` is then multiplied by `W_hr` to make it that size.
        device, dtype: Those of the parameters.

    Shape:
        (T, N, input_size) -> (T, N, D * hidden_size), for T steps and D directions. N may be left out.
        `h` and `c` are (D * num_layers, N, hidden_size). A `proj_size` replaces hidden_size, except in `c`.

    Example:
        >>> output, (h, c) = nn.LSTM(3, 8, batch_first=True)(torch.zeros(2, 5, 3))
        >>> tuple(output.shape), tuple(h.shape)
        ((2, 5, 8), (1, 2, 8))
    """

    def __init__(self, input_size: int, hidden_size: int, *args: Any, **kwargs: Any) -> None:
        super().__init__("LSTM", input_size, hidden_size, *args, **kwargs)

    def forward(
        self, input: Sequences, hx: tuple[Tensor, Tensor] | None = None
    ) -> tuple[Sequences, tuple[Tensor, Tensor]]:
        output, (hidden, memory) = self._run(input, hx)
        return output, (hidden, memory)
