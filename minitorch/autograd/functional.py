"""Derivatives of a function at a point: Jacobians, Hessians and their products with vectors.

Wherever a function takes or returns a tuple of tensors, the results are tuples too. With `create_graph` they
can be differentiated again. With `strict`, an output that does not depend on an input is an error, not zeros.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any, TypeAlias

from ..backend.errors import remedy_for
from ..backend.namespaces import publish
from ..core import basics
from ..core.state import is_tensor
from ..ops.creation.factories import ones_like, zeros, zeros_like
from ..ops.shape.join import stack
from .grad_mode import enable_grad
from .gradients import dense_gradients, unit_seeds
from .jacobians import by_columns, by_rows

if TYPE_CHECKING:
    from .._tensor import Tensor

__all__ = ["hessian", "hvp", "jacobian", "jvp", "vhp", "vjp"]

Point: TypeAlias = "Tensor | tuple[Tensor, ...]"
Func: TypeAlias = Callable[..., Any]
Blocks: TypeAlias = Any
"""A tensor, or tuples of them one or two deep, according to the function's inputs and outputs."""


@enable_grad()
def vjp(
    func: Func, inputs: Point, v: Point | None = None, create_graph: bool = False, strict: bool = False
) -> tuple[Blocks, Blocks]:
    """`func(*inputs)`, and `v` times its Jacobian. `v` is shaped like the output, and optional for one number."""
    xs, returned, ys = _evaluate(func, inputs, create_graph)
    product = _pull_back(ys, xs, _vector(v, ys), create_graph, strict)
    return _like(returned, ys, create_graph), _like(inputs, product, create_graph)


@enable_grad()
def jvp(
    func: Func, inputs: Point, v: Point | None = None, create_graph: bool = False, strict: bool = False
) -> tuple[Blocks, Blocks]:
    """`func(*inputs)`, and its Jacobian times `v`. `v` is shaped like the input, and optional for one number."""
    xs, returned, ys = _evaluate(func, inputs, create_graph)
    product = _push_forward(ys, xs, _vector(v, xs), create_graph, strict)
    return _like(returned, ys, create_graph), _like(returned, product, create_graph)


@enable_grad()
def vhp(
    func: Func, inputs: Point, v: Point | None = None, create_graph: bool = False, strict: bool = False
) -> tuple[Tensor, Blocks]:
    """`func(*inputs)`, which is one number, and `v` times its Hessian."""
    xs, value, slopes = _slopes(func, inputs, create_graph, strict)
    product = _pull_back(slopes, xs, _vector(v, xs), create_graph, strict)
    return _like(value, [value], create_graph), _like(inputs, product, create_graph)


@enable_grad()
def hvp(
    func: Func, inputs: Point, v: Point | None = None, create_graph: bool = False, strict: bool = False
) -> tuple[Tensor, Blocks]:
    """`func(*inputs)`, which is one number, and its Hessian times `v`. `vhp` is faster, and usually equal."""
    xs, value, slopes = _slopes(func, inputs, create_graph, strict)
    product = _push_forward(slopes, xs, _vector(v, xs), create_graph, strict)
    return _like(value, [value], create_graph), _like(inputs, product, create_graph)


@enable_grad()
def jacobian(
    func: Func,
    inputs: Point,
    create_graph: bool = False,
    strict: bool = False,
    vectorize: bool = False,
    strategy: str = "reverse-mode",
) -> Blocks:
    """The derivative of output `i` by input `j` as `result[i][j]`, of shape `output.shape + input.shape`.

    It takes a backward pass for each element of the output. With `vectorize`, `vmap` makes them all at once, or with
    the strategy "forward-mode" a forward pass for each element of the input.
    """
    _check_strategy(strategy, vectorize, strict)
    returned: Point = ()

    def flat(*xs: Tensor) -> list[Tensor]:
        nonlocal returned
        returned = func(*xs)
        return _tensors(returned, "The function's result")

    blocks = by_columns(flat, _watched(inputs, create_graph)) if vectorize and strategy == "forward-mode" else None
    if blocks is None:
        xs, returned, ys = _evaluate(func, inputs, create_graph)
        blocks = by_rows(ys, xs, create_graph) if vectorize else [_blocks(y, xs, create_graph, strict) for y in ys]
    rows = tuple(_like(inputs, row, create_graph) for row in blocks)
    return rows[0] if is_tensor(returned) else rows


@enable_grad()
def hessian(
    func: Func,
    inputs: Point,
    create_graph: bool = False,
    strict: bool = False,
    vectorize: bool = False,
    outer_jacobian_strategy: str = "reverse-mode",
) -> Blocks:
    """The second derivatives of a function that returns one number: by inputs `i` and `j` as `result[i][j]`."""
    _check_strategy(outer_jacobian_strategy, vectorize, strict)

    def slopes(*xs: Tensor) -> Point:
        return _like(inputs, _slopes(func, xs, True, strict)[2], True)  # type: ignore[no-any-return]

    return jacobian(slopes, inputs, create_graph, strict, vectorize, outer_jacobian_strategy)


def _check_strategy(strategy: str, vectorize: bool, strict: bool) -> None:
    if strategy not in ("reverse-mode", "forward-mode"):
        raise ValueError(f"The strategy must be 'reverse-mode' or 'forward-mode', but got {strategy!r}.")
    if vectorize and strict:
        raise RuntimeError("strict=True cannot be combined with vectorize=True. Drop one of them.")


def _tensors(value: object, role: str) -> list[Tensor]:
    items = value if isinstance(value, tuple) else (value,)
    for item in items:
        if not is_tensor(item):
            raise TypeError(
                f"{role} must be a tensor or a tuple of tensors, but got {type(item).__name__}.{remedy_for(item)}"
            )
    return list(items)


def _like(model: object, tensors: Sequence[Tensor], create_graph: bool) -> Blocks:
    """`tensors` as a tuple if `model` is one, and without history unless that was asked for."""
    results = tuple(tensor if create_graph else tensor.detach() for tensor in tensors)
    return results if isinstance(model, tuple) else results[0]


def _evaluate(func: Func, inputs: Point, create_graph: bool) -> tuple[list[Tensor], Point, list[Tensor]]:
    """The inputs, each with a node of its own, and the function's result there, as returned and as a list."""
    xs = _watched(inputs, create_graph)
    returned = func(*xs)
    return xs, returned, _tensors(returned, "The function's result")


def _watched(inputs: Point, create_graph: bool) -> list[Tensor]:
    return [basics.watched(x if create_graph else x.detach()) for x in _tensors(inputs, "inputs")]


def _slopes(func: Func, inputs: Point, create_graph: bool, strict: bool) -> tuple[list[Tensor], Tensor, list[Tensor]]:
    xs, value, ys = _evaluate(func, inputs, create_graph)
    if not is_tensor(value) or value.numel() != 1:
        raise RuntimeError(
            f"A Hessian needs a function that returns one number, but got shapes {[tuple(y.shape) for y in ys]}."
        )
    return xs, value, _pull_back(ys, xs, [ones_like(value)], True, strict)


def _vector(v: Point | None, partners: Sequence[Tensor]) -> list[Tensor]:
    shapes = [tuple(partner.shape) for partner in partners]
    if v is None:
        if len(partners) != 1 or partners[0].numel() != 1:
            raise RuntimeError(f"v can be left out only for one number. Pass one with the shapes {shapes}.")
        return [ones_like(partners[0])]
    parts = _tensors(v, "v")
    if (found := [tuple(part.shape) for part in parts]) != shapes:
        raise RuntimeError(f"v must have the shapes {shapes}, but has {found}.")
    return parts


def _pull_back(
    ys: Sequence[Tensor], xs: Sequence[Tensor], v: Sequence[Tensor], create_graph: bool, strict: bool
) -> list[Tensor]:
    """v times the Jacobian of `ys` by `xs`."""
    found = dense_gradients(ys, xs, v, create_graph)
    if strict and (any(part is None for part in found) or not all(y.requires_grad for y in ys)):
        raise RuntimeError(
            "Some output, or first derivative, is independent of some input, which strict=True forbids. "
            "With strict=False its derivative is zero."
        )
    return [zeros_like(x) if part is None else part for x, part in zip(xs, found)]


def _push_forward(
    ys: Sequence[Tensor], xs: Sequence[Tensor], v: Sequence[Tensor], create_graph: bool, strict: bool
) -> list[Tensor]:
    """The Jacobian times v. Since u times the Jacobian is linear in u, this is its derivative by u."""
    u = [zeros_like(y, requires_grad=True) for y in ys]
    return _pull_back(_pull_back(ys, xs, u, True, strict), u, v, create_graph, strict)


def _blocks(y: Tensor, xs: Sequence[Tensor], create_graph: bool, strict: bool) -> list[Tensor]:
    """The Jacobian of one output by each input."""
    if not y.numel():
        return [zeros((*y.shape, *x.shape), dtype=x.dtype, device=x.device) for x in xs]
    rows = [_pull_back([y], xs, [seed], create_graph, strict) for seed in unit_seeds(y)]
    return [stack(column).reshape((*y.shape, *x.shape)) for x, column in zip(xs, zip(*rows))]


publish(__name__)
