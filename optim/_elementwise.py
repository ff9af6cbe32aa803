"""The step of the optimizers that update each element of each parameter on its own, which is all but LBFGS."""

from __future__ import annotations

import functools
from collections.abc import Callable, Sequence
from types import SimpleNamespace
from typing import Any, ClassVar

import numpy as np

from minitorch._tensor import Tensor
from minitorch.autograd.grad_mode import enable_grad
from minitorch.backend import devices, dtypes
from minitorch.backend.arrays import Array, filled_on
from minitorch.core.basics import constant
from minitorch.core.indexed import SparseRows
from minitorch.core.primitive import Primitive, effect
from minitorch.core.vjp import parameters
from minitorch.kernels.optim.updates import FLUSH_PERIOD, LEAST_FLUSHED_EPS, flush
from minitorch.ops.creation.factories import tensor

from ._groups import State, plain_numbers
from ._packing import without_small
from .optimizer import Optimizer

_ONLY_READ = ("rows", "grad", "step", "is_first", "settings")


class Settings(SimpleNamespace):
    """A group's hyper-parameters as they are at one step, in plain numbers."""


def update(
    name: str, fused: Callable[..., None] | None = None, averages: Sequence[str] = ()
) -> Callable[[Callable[..., None]], Primitive]:
    """Make a primitive of `formula(param, grad, *state, settings)`, which changes the parameter and its state in place.

    The formula holds for arrays and for tensors, and is the primitive's decomposition. `fused` does the same with a
    kernel. Both see only float32 or float64, and the count `step` as a number. The running `averages` are flushed now
    and then, unless `eps` is so small that their last specks could matter.
    """

    def as_primitive(formula: Callable[..., None]) -> Primitive:
        names, run = parameters(formula), fused or formula
        counter = names.index("step") if "step" in names else None

        @functools.wraps(formula)
        def implementation(*operands: Any) -> None:
            args = list(operands)
            if counter is not None:
                args[counter] = args[counter].item()
            if args[0].dtype.char in "fd":
                run(*args)
            else:
                _run_converted(run, args, names)
            is_due = counter is not None and averages and args[counter] % FLUSH_PERIOD == 0
            if is_due and args[-1].eps >= LEAST_FLUSHED_EPS:
                for name in averages:
                    if (average := args[names.index(name)]) is not None and average.dtype.char in "fdFD":
                        flush(average)

        writes = [each for each in names if each not in _ONLY_READ]
        return Primitive(name, implementation, writes=writes, decomposition=formula)

    return as_primitive


def _run_converted(run: Callable[..., None], args: Sequence[Any], names: Sequence[str]) -> None:
    """Update a half-precision parameter in float32, or a complex one as pairs of real numbers."""
    converted = [_to_real(x) if getattr(x, "dtype", None) == args[0].dtype else x for x in args]
    run(*converted)
    for name, array, real in zip(names, args, converted):
        if real is not array and name not in _ONLY_READ:
            array[...] = real.view(array.dtype)[..., 0] if array.dtype.kind == "c" else real


def _to_real(array: Array) -> Array:
    return np.stack([array.real, array.imag], -1) if array.dtype.kind == "c" else array.astype(np.float32)


class ElementwiseOptimizer(Optimizer):
    """A subclass says what it keeps in `_advance`, and gives its paper's formula as `_update`."""

    _update: ClassVar[Primitive]

    def step(self, closure: Callable[[], Any] | None = None) -> Any:
        loss = None if closure is None else enable_grad()(closure)()
        for number, group in enumerate(self.param_groups):
            settings = _settings_of(self, number)
            dense = []
            for param, grad in zip(group["params"], _gradients_of(group["params"], settings)):
                if isinstance(grad, SparseRows):
                    self._step_rows(param, grad, settings)
                elif grad is not None:
                    dense.append((param, grad))
            calls = ((param, grad, *state_of(self, param, settings)) for param, grad in dense)
            # A parameter that is listed twice must take one step before it counts the next.
            for operands in without_small(self._update, calls, settings) if len(dict(dense)) == len(dense) else calls:
                self._update(*operands, settings)
        return loss

    def _advance(self, state: State, param: Tensor, settings: Settings) -> Sequence[Tensor | None]:
        """Count a step in one parameter's `state`, make what is missing from it, and list it for `_update`."""
        raise NotImplementedError

    def _step_rows(self, param: Tensor, grad: SparseRows, settings: Settings) -> None:
        """Update one parameter from a sparse gradient."""
        raise RuntimeError(
            f"{type(self).__name__} does not take sparse gradients. Use SparseAdam, Adagrad or SGD, or sparse=False."
        )


# A step looks everything up through these effects, so that a trace of it follows schedulers and `load_state_dict`.


@effect
def _settings_of(optimizer: Optimizer, group: int) -> Settings:
    settings = Settings()
    vars(settings).update(plain_numbers(optimizer.param_groups[group]))
    return settings


@effect
def _gradients_of(params: Sequence[Tensor], settings: Settings) -> list[Tensor | SparseRows | None]:
    """The gradients to go down."""
    return [_negated(param._grad) if settings.maximize else param._grad for param in params]


def _negated(grad: Tensor | SparseRows | None) -> Tensor | SparseRows | None:
    if isinstance(grad, SparseRows):
        values = devices.run_beside(grad.values, np.negative, grad.values)
        return SparseRows(values, grad.rows, grad.shape, grad.distinct)
    return None if grad is None else -grad.detach()


@effect
def state_of(optimizer: ElementwiseOptimizer, param: Tensor, settings: Settings) -> Sequence[Tensor | None]:
    """What the optimizer keeps for `param`, ready for one more step."""
    state = optimizer.state.get(param, {})
    operands = optimizer._advance(state, param, settings)
    if state:
        optimizer.state[param] = state
    return operands


def buffer(state: State, name: str, param: Tensor, fill: float = 0) -> Tensor:
    """The tensor like `param` that `state` keeps under `name`, made on first use."""
    kept: Tensor | None = state.get(name)
    if kept is None:
        # Fresh zeros cost no memory until they are written, which suits a large table updated by rows.
        kept = state[name] = constant(filled_on(param._array.shape, 0, param._array.dtype, param.device))
        if fill:
            kept.fill_(complex(fill, fill) if param.is_complex() else fill)
    return kept


def scalar(state: State, name: str, first: float) -> Tensor:
    """The 0-d tensor that `state` keeps under `name`. It is on the host, so reading it never waits for a GPU."""
    kept = state.get(name, first)
    if not isinstance(kept, Tensor):  # a plain number, as older checkpoints have it too
        dtype = dtypes.float64 if dtypes.get_default_dtype() is dtypes.float64 else dtypes.float32
        kept = state[name] = tensor(kept, dtype=dtype, device="cpu")
    return kept


@effect
def counted(state: State) -> Tensor:
    """The count of steps in `state`, after one more."""
    step = scalar(state, "step", 0)
    step._array[()] = step._array.item() + 1
    return step
