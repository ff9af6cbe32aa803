"""Checking gradients against finite differences. A complex number counts as two real ones."""

from __future__ import annotations

import warnings
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from ..backend.arrays import Array
from ..backend.errors import remedy_for
from ..core.graph import is_differentiable
from ..core.mode import read
from ..core.state import is_tensor
from ..ops.creation.factories import tensor
from .grad_mode import enable_grad
from .gradients import dense_gradients, gradients_or_zeros, unit_seeds
from .jacobians import push_forward

if TYPE_CHECKING:
    from .._tensor import Tensor


class GradcheckError(RuntimeError):
    """The gradient that `backward` computes is not the one that finite differences show."""


@enable_grad()
def gradcheck(
    func: Callable[..., Any],
    inputs: Tensor | Sequence[object],
    *,
    eps: float = 1e-6,
    atol: float = 1e-5,
    rtol: float = 1e-3,
    raise_exception: bool = True,
    nondet_tol: float = 0.0,
    check_undefined_grad: bool = True,
    check_grad_dtypes: bool = False,
    check_batched_grad: bool = False,
    check_batched_forward_grad: bool = False,
    check_forward_ad: bool = False,
    check_backward_ad: bool = True,
    fast_mode: bool = False,
) -> bool:
    """Whether the gradients of `func(*inputs)` match `(f(x + eps) - f(x - eps)) / (2 eps)` in every element.

    Inputs that require gradients are checked, and should be float64. Two backward passes must also agree to
    within `nondet_tol`. A mismatch raises `GradcheckError`, or without `raise_exception` returns False.

    The whole Jacobian is always compared, which covers `fast_mode`. The engine itself sees to the dtypes, the
    batching and the unused outputs that the `check_` options ask about. `check_forward_ad` and `check_backward_ad`
    choose the modes to check.
    """
    args = _as_tuple(inputs)
    xs = _variables(args)

    def evaluate() -> list[Tensor]:
        return _float_outputs(func(*args))

    try:
        ys = evaluate()
        computed, again = ([_by_backward(y, xs) for y in ys if check_backward_ad] for _ in range(2))
        for column, x in enumerate(xs):
            pushed = _by_forward_mode(func, args, ys, x) if check_forward_ad else None
            for row, estimate in enumerate(_by_differences(evaluate, ys, x, eps)):
                place = next(place for place, arg in enumerate(args) if arg is x)
                which = f"output {row} with respect to input {place}"
                found = {"backward()": computed[row][column]} if computed else {}
                for how, block in (found | ({"Forward mode": pushed[row]} if pushed else {})).items():
                    if not np.allclose(block, estimate, rtol, atol):
                        raise GradcheckError(
                            f"Jacobian mismatch for {which}.\nFinite differences:\n{estimate}\n{how}:\n{block}"
                        )
                if computed and not np.allclose(computed[row][column], again[row][column], 0, nondet_tol):
                    raise GradcheckError(f"Two backward passes disagree for {which}, by more than nondet_tol.")
    except GradcheckError:
        if raise_exception:
            raise
        return False
    return True


@enable_grad()
def gradgradcheck(
    func: Callable[..., Any],
    inputs: Tensor | Sequence[object],
    grad_outputs: Tensor | Sequence[Tensor] | None = None,
    **options: Any,
) -> bool:
    """`gradcheck`, with its options, of the gradient of `func`. `grad_outputs` are random unless given."""
    args = _as_tuple(inputs)
    if grad_outputs is None:
        random = np.random.default_rng(0)  # of its own, to leave the user's stream where it is
        grad_outputs = [_random_like(y, random) for y in _float_outputs(func(*args))]

    def gradient(*values: Any) -> tuple[Tensor, ...]:
        own, seeds = values[: len(args)], values[len(args) :]
        xs = [x for x in own if is_tensor(x) and x.requires_grad]
        return tuple(gradients_or_zeros(_float_outputs(func(*own)), xs, seeds, create_graph=True))

    return gradcheck(gradient, (*args, *_as_tuple(grad_outputs)), **options)


def _as_tuple(value: object) -> tuple[Any, ...]:
    return tuple(value) if isinstance(value, list | tuple) else (value,)


def _float_outputs(returned: object) -> list[Tensor]:
    outputs = _as_tuple(returned)
    if not any(map(is_tensor, outputs)):
        raise TypeError(f"The function to check must return tensors, but returned {type(returned).__name__}.")
    return [y for y in outputs if is_tensor(y) and is_differentiable(y._array)]


def _variables(args: Sequence[object]) -> list[Tensor]:
    xs = [x for x in args if is_tensor(x) and x.requires_grad]
    if not xs:
        remedy = max(map(remedy_for, args), default="")
        raise ValueError(f"There is nothing to check: no input has requires_grad=True and is a dense tensor.{remedy}")
    for x in xs:
        if x._array.dtype not in (np.float64, np.complex128):
            warnings.warn(f"Finite differences are too rough in {x.dtype}. Use .double() inputs.", stacklevel=4)
        if any(size > 1 and not stride for size, stride in zip(x.shape, x._array.strides)):
            raise RuntimeError("The elements of an expanded input cannot be moved one by one. Pass a .clone() of it.")
    return xs


def _directions(x: Tensor) -> tuple[complex, ...]:
    return (1, 1j) if x._array.dtype.kind == "c" else (1,)


def _random_like(y: Tensor, random: np.random.Generator) -> Tensor:
    values = sum(random.uniform(-1, 1, y.shape) * direction for direction in _directions(y))
    return tensor(values, dtype=y.dtype, device=y.device, requires_grad=True)


def _size(x: Tensor) -> int:
    return x.numel() * len(_directions(x))


def _reals(x: Tensor) -> Array:
    """A copy of the elements as one vector: the real parts, and then any imaginary ones."""
    flat = x.numpy(force=True).ravel()
    return np.concatenate([flat.real, flat.imag] if flat.dtype.kind == "c" else [flat]).astype(np.float64)


def _by_backward(y: Tensor, xs: Sequence[Tensor]) -> list[Array]:
    """The Jacobian of `y` by each input, a row at a time."""
    blocks = [np.zeros((_size(y), _size(x))) for x in xs]
    for row, seed in enumerate(unit * direction for direction in _directions(y) for unit in unit_seeds(y)):
        for block, part in zip(blocks, dense_gradients([y], xs, [seed])):
            if part is not None:
                block[row] = _reals(part)
    return blocks


def _by_forward_mode(func: Callable[..., Any], args: Sequence[object], ys: Sequence[Tensor], x: Tensor) -> list[Array]:
    """The Jacobian of each output by the argument `x`, a column at a time."""

    def of_x(dual: Tensor) -> list[Tensor]:
        return _float_outputs(func(*[dual if arg is x else arg for arg in args]))

    blocks = [np.zeros((_size(y), _size(x))) for y in ys]
    for column, seed in enumerate(unit * direction for direction in _directions(x) for unit in unit_seeds(x)):
        for block, tangent in zip(blocks, push_forward(of_x, [x], [seed])[1]):
            block[:, column] = _reals(tangent)
    return blocks


def _by_differences(evaluate: Callable[[], list[Tensor]], ys: Sequence[Tensor], x: Tensor, eps: float) -> list[Array]:
    """The Jacobian of each output by `x`, a column at a time. `x` moves in place, as it may be a model's weight."""
    blocks = [np.zeros((_size(y), _size(x))) for y in ys]
    moves = ((index, direction) for direction in _directions(x) for index in np.ndindex(*x.shape))
    for column, (index, direction) in enumerate(moves):
        array = read(x, "gradcheck()")  # nudged in place, unnoticed by the graphs that have saved it
        original, sides = array[index].copy(), []
        try:
            for step in (eps, -eps):
                array[index] = original + step * direction
                sides.append([_reals(y) for y in evaluate()])
        finally:
            array[index] = original
        for block, ahead, behind in zip(blocks, *sides):
            with np.errstate(all="ignore"):
                block[:, column] = (ahead - behind) / (2 * eps)
    return blocks
