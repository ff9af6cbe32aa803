"""The step of the optimizers that update each element of each parameter on its own, which is all but LBFGS."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np

from minitorch._tensor import Tensor
from minitorch.autograd.grad_mode import enable_grad
from minitorch.backend import devices, dtypes
from minitorch.backend.arrays import QUIET, Array
from minitorch.core.indexed import SparseRows
from minitorch.core.mutation import writable
from minitorch.core.state import wrap
from minitorch.kernels.optim.updates import flush
from minitorch.ops.creation.factories import tensor

from ._groups import Group, State, plain_numbers
from .optimizer import Optimizer


class ElementwiseOptimizer(Optimizer):
    """A subclass defines `_update`, which sees only float32 or float64 arrays and a gradient to go down."""

    def step(self, closure: Callable[[], Any] | None = None) -> Any:
        """Update every parameter that has a gradient. A `closure` is called first, and its loss returned."""
        loss = None if closure is None else enable_grad()(closure)()
        for group in self.param_groups:
            QUIET.copy().run(self._update_group, plain_numbers(group))
        return loss

    def _update_group(self, group: Group) -> None:
        for param in group["params"]:
            if (grad := param._grad) is not None:
                devices.run_beside(param._array, self._update_parameter, param, grad, group)

    def _update_parameter(self, param: Tensor, grad: Tensor | SparseRows, group: Group) -> None:
        rows, values = (None, grad._array) if isinstance(grad, Tensor) else grad.coalesced()
        array, state = writable(param), self.state.get(param, {})
        if group["maximize"]:
            values = -values
        if array.dtype.char in "fd":
            self._update_real(array, rows, values, state, group)
        else:
            self._update_converted(array, rows, values, state, group)
        if state:
            self.state[param] = state

    def _update_real(self, param: Array, rows: Array | None, grad: Array, state: State, group: Group) -> None:
        if rows is None:
            self._update(param, grad, state, group)
        else:
            self._update_rows(param, rows, grad, state, group)

    def _update_converted(self, param: Array, rows: Array | None, grad: Array, state: State, group: Group) -> None:
        """Update a half-precision parameter in float32, or a complex one as pairs of real numbers."""
        kept = {name: state[name] for name in self._shaped_state if state.get(name) is not None}
        real_param, real_state = _to_real(param), state | {name: wrap(_to_real(kept[name]._array)) for name in kept}
        self._update_real(real_param, rows, _to_real(grad), real_state, group)
        _from_real(real_param, param)
        for name, value in real_state.items():
            if name in self._shaped_state:
                _from_real(value._array, buffer(state, name, param))
            else:
                state[name] = value

    def _update(self, param: Array, grad: Array, state: State, group: Group) -> None:
        """Change one parameter in place."""
        raise NotImplementedError

    def _update_rows(self, param: Array, rows: Array, grad: Array, state: State, group: Group) -> None:
        """Change some distinct rows of one parameter in place."""
        raise RuntimeError(
            f"{type(self).__name__} does not take sparse gradients. Use SparseAdam, Adagrad or SGD, or sparse=False."
        )


def _to_real(array: Array) -> Array:
    return np.stack([array.real, array.imag], -1) if array.dtype.kind == "c" else array.astype(np.float32)


def _from_real(real: Array, array: Array) -> None:
    array[...] = real.view(array.dtype)[..., 0] if array.dtype.kind == "c" else real


def buffer(state: State, name: str, like: Array, fill: float = 0) -> Array:
    """The array that `state` keeps under `name`, made on first use."""
    if (kept := state.get(name)) is None:
        # Fresh zeros cost no memory until they are written, which suits a large table updated by rows.
        with devices.working_on(devices.device_of(like)) as library:
            kept = state[name] = wrap(library.zeros(like.shape, like.dtype))
            if fill:
                kept._array[...] = complex(fill, fill) if like.dtype.kind == "c" else fill
    array: Array = kept._array
    return array


def scalar(state: State, name: str, first: float) -> Array:
    """The 0-d array that `state` keeps under `name`. It is on the host, so reading it never waits for a GPU."""
    kept = state.get(name, first)
    if not isinstance(kept, Tensor):  # a plain number, as older checkpoints have it too
        dtype = dtypes.float64 if dtypes.get_default_dtype() is dtypes.float64 else dtypes.float32
        kept = state[name] = tensor(kept, dtype=dtype, device="cpu")
    array: Array = kept._array
    return array


def count_step(state: State) -> float:
    """Count one more step in `state`, and return the total."""
    counter = scalar(state, "step", 0)
    counter[()] = count = counter.item() + 1
    return float(count)


def tidy(count: float, eps: float, *averages: Array) -> None:
    """Now and then `flush` running averages, unless `eps` is so small that their last specks could matter."""
    if count % 64 == 0 and eps >= 1e-10:
        for average in averages:
            flush(average)


def blend(average: Array, value: Array, keep: float) -> None:
    """`average = keep * average + (1 - keep) * value`, in place."""
    average *= keep
    average += (1 - keep) * value
