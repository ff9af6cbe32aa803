"""What the recurrent layers and cells compute: one step, and the loop that repeats it."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any, TypeAlias

from ...core.mode import mode
from ...core.primitive import Primitive
from ...kernels.rnn import recurrence as kernels
from ...kernels.rnn.cells import CELLS, Cell
from ..elementwise.pointwise import relu, sigmoid, tanh
from ..fused import fused
from ..shape.join import cat
from .linear import affine

if TYPE_CHECKING:
    from ..._tensor import Tensor

State: TypeAlias = Sequence["Tensor"]
"""The hidden state, and after it an LSTM's cell state."""


def _lstm(fed: Tensor, recurrent: Tensor, state: State) -> State:
    input_gate, forget_gate, cell_gate, output_gate = (fed + recurrent).chunk(4, 1)
    memory = sigmoid(forget_gate) * state[1] + sigmoid(input_gate) * tanh(cell_gate)
    return sigmoid(output_gate) * tanh(memory), memory


def _gru(fed: Tensor, recurrent: Tensor, state: State) -> State:
    new, old = fed.chunk(3, 1), recurrent.chunk(3, 1)
    reset, update = sigmoid(new[0] + old[0]), sigmoid(new[1] + old[1])
    candidate = tanh(new[2] + reset * old[2])
    return (candidate + update * (state[0] - candidate),)


# The next state, from the input's affine map, the hidden state's, and the state itself.
_NEXT_STATE: dict[Cell, Callable[[Tensor, Tensor, State], State]] = {
    CELLS["LSTM"]: _lstm,
    CELLS["GRU"]: _gru,
    CELLS["RNN_TANH"]: lambda fed, recurrent, state: (tanh(fed + recurrent),),
    CELLS["RNN_RELU"]: lambda fed, recurrent, state: (relu(fed + recurrent),),
}


def _unrolled(
    cell: Cell,
    schedule: kernels.Schedule,
    x: Tensor,
    weight_ih: Tensor,
    weight_hh: Tensor,
    bias_ih: Tensor | None,
    bias_hh: Tensor | None,
    weight_hr: Tensor | None,
    hidden: Tensor,
    memory: Tensor | None,
) -> tuple[Tensor, ...]:
    """The recurrence in ordinary operations."""
    state = [hidden] if memory is None else [hidden, memory]
    fed, outputs = affine(x, weight_ih, bias_ih), []
    for start, count in schedule.steps():
        running = [part[:count] for part in state]
        output, *rest = _NEXT_STATE[cell](fed[start : start + count], affine(running[0], weight_hh, bias_hh), running)
        outputs.append(output if weight_hr is None else affine(output, weight_hr, None))
        state = [cat([new, old[count:]]) for new, old in zip([outputs[-1], *rest], state)]
    return cat((outputs[::-1] if schedule.reverse else outputs) or [hidden[:0]]), *state


def _one_step(
    cell: Cell,
    x: Tensor,
    weight_ih: Tensor,
    weight_hh: Tensor,
    bias_ih: Tensor | None,
    bias_hh: Tensor | None,
    hidden: Tensor,
    memory: Tensor | None,
) -> Tensor | tuple[Tensor, ...]:
    state = [hidden] if memory is None else [hidden, memory]
    after = _NEXT_STATE[cell](affine(x, weight_ih, bias_ih), affine(hidden, weight_hh, bias_hh), state)
    return after[0] if memory is None else tuple(after)


_step = fused("recurrent_step", kernels.step_forward, kernels.step_backward, _one_step)
_recurrence = fused("recurrence", kernels.forward, kernels.backward, _unrolled)


def _run(primitive: Primitive, x: Tensor, *args: Any) -> Any:
    assert primitive.decomposition is not None
    return primitive(*args)[0] if x._array.dtype.char in "fd" else primitive.decomposition(*args)


def advance(kind: str, x: Tensor, state: State, weights: Sequence[Tensor | None]) -> State:
    """The state after one step. `weights` are `weight_ih`, `weight_hh`, `bias_ih` and `bias_hh`."""
    after = _run(_step, x, CELLS[kind], x, *weights, state[0], state[1] if len(state) > 1 else None)
    return (after,) if len(state) == 1 else after


def recur(
    kind: str, rows: Tensor, sizes: Sequence[int], state: State, weights: Sequence[Tensor | None], reverse: bool = False
) -> Sequence[Tensor]:
    """Run one layer in one direction along packed `rows`, of which `sizes[t]` belong to step t.

    `weights` are `weight_ih`, `weight_hh`, `bias_ih`, `bias_hh` and `weight_hr`. The result is the packed output,
    followed by each sequence's last state.
    """
    schedule = kernels.Schedule(sizes, reverse, mode.recording)
    memory = state[1] if len(state) > 1 else None
    return tuple(_run(_recurrence, rows, CELLS[kind], schedule, rows, *weights, state[0], memory))
