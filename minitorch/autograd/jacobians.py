"""A Jacobian's product with a vector, and whole Jacobians: `vmap` over the products with each unit vector."""

from __future__ import annotations

import itertools
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, TypeAlias

from ..core.graph import is_differentiable
from ..ops.creation.factories import eye, ones_like, zeros, zeros_like
from ..transforms.forward import Forward
from ..transforms.vmap import vmap
from .gradients import dense_gradients

if TYPE_CHECKING:
    from .._tensor import Tensor

Flat: TypeAlias = Callable[..., Sequence["Tensor"]]
"""A function from tensors to tensors."""

Blocks: TypeAlias = list[list["Tensor"]]
"""For each output, for each input, the derivative, of shape `output.shape + input.shape`."""


def push_forward(
    func: Flat, xs: Sequence[Tensor], tangents: Sequence[Tensor], strict: bool = False
) -> tuple[Sequence[Tensor], list[Tensor]]:
    """`func(*xs)`, and its Jacobian times `tangents`."""
    level = Forward()
    duals = list(map(level.dual, xs, tangents))
    with level:
        ys = func(*duals)
    pushed = [level.tangent(y) for y in ys]
    if strict and any(tangent is None for tangent in pushed):
        raise RuntimeError("Some output is independent of the inputs, which strict=True forbids. Its tangent is zero.")
    return ys, [zeros_like(y) if tangent is None else tangent.contiguous() for y, tangent in zip(ys, pushed)]


def by_columns(func: Flat, xs: Sequence[Tensor], randomness: str = "same") -> Blocks:
    """The Jacobian of `func` at `xs`, by forward mode."""
    if not any(x.numel() for x in xs):
        return [[_nothing(y, x) for x in xs] for y in func(*xs)]
    columns = _over_units(lambda *units: push_forward(func, xs, units)[1], xs, -1, randomness, None)
    return [
        [part.reshape((*column.shape[:-1], *x.shape)) for x, part in zip(xs, _parts(column, xs, -1))]
        for column in columns
    ]


def by_rows(ys: Sequence[Tensor], xs: Sequence[Tensor], create_graph: bool, chunk_size: int | None = None) -> Blocks:
    """The Jacobian of `ys` by `xs`, from which they were computed, by reverse mode."""

    def pull_back(y: Tensor, unit: Tensor) -> list[Tensor]:
        found = dense_gradients([y], xs, [unit], create_graph)
        return [zeros_like(x) if part is None else part for x, part in zip(xs, found)]

    def blocks(y: Tensor) -> list[Tensor]:
        if not y.numel() or not is_differentiable(y._array):
            return [_nothing(y, x) for x in xs]
        rows = _over_units(lambda unit: pull_back(y, unit), [y], 0, "same", chunk_size)
        return [row.reshape((*y.shape, *x.shape)) for x, row in zip(xs, rows)]

    return [blocks(y) for y in ys]


def _over_units(
    product: Flat, likes: Sequence[Tensor], dim: int, randomness: str, chunk_size: int | None
) -> Sequence[Tensor]:
    """`product` of each unit vector of the space of `likes`, stacked along `dim`."""
    count = sum(like.numel() for like in likes)
    if count == 1:
        return [result.unsqueeze(dim) for result in product(*map(ones_like, likes))]
    parts = _parts(eye(count, device=likes[0].device), likes, 1)
    units = [part.to(like.device, like.dtype).reshape((count, *like.shape)) for like, part in zip(likes, parts)]
    stacks: Sequence[Tensor] = vmap(product, 0, dim, randomness, chunk_size=chunk_size)(*units)
    return stacks


def _parts(whole: Tensor, likes: Sequence[Tensor], dim: int) -> list[Tensor]:
    if len(likes) == 1:
        return [whole]
    sizes = [like.numel() for like in likes]
    return [whole.narrow(dim, start, size) for start, size in zip(itertools.accumulate(sizes, initial=0), sizes)]


def _nothing(y: Tensor, x: Tensor) -> Tensor:
    return zeros((*y.shape, *x.shape), dtype=x.dtype, device=x.device)
