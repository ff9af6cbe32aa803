"""A Jacobian's product with a vector, and whole Jacobians: `vmap` over the products with each unit vector."""

from __future__ import annotations

import itertools
import re
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any, TypeAlias

from ..core.graph import is_differentiable
from ..core.primitive import Primitive, Trait
from ..ops.creation.factories import ones_like, zeros, zeros_like
from ..ops.creation.ranges import arange
from ..transforms.forward import Forward, Tangents
from ..transforms.vmap import vmap
from .gradients import gradients_or_zeros

if TYPE_CHECKING:
    from .._tensor import Tensor

Flat: TypeAlias = Callable[..., Sequence["Tensor"]]
"""A function from tensors to tensors."""

Blocks: TypeAlias = list[list["Tensor"]]
"""For each output, for each input, the derivative, of shape `output.shape + input.shape`."""


class NoJvp(NotImplementedError):
    """A custom Function has no `jvp`."""


class _Level(Forward):
    """Forward mode for a whole function, in which a tangent is never lost in silence."""

    def __init__(self, needs_jvp: bool) -> None:
        super().__init__()
        self.needs_jvp = needs_jvp

    def read(self, tensor: Tensor, how: str) -> None:
        if how == "numpy()" and self.tangent(tensor) is not None:
            raise RuntimeError("Can't call numpy() on a tensor that has a tangent. Use .detach().numpy().")

    def by_transposing(self, primitive: Primitive, args: Sequence[Any], tangents: Tangents) -> Any:
        if self.needs_jvp and Trait.CUSTOM in primitive.traits:
            raise NoJvp(f"Forward mode needs a jvp() beside {primitive.name}().")
        return super().by_transposing(primitive, args, tangents)


def push_forward(
    func: Flat, xs: Sequence[Tensor], tangents: Sequence[Tensor], strict: bool = False, needs_jvp: bool = False
) -> tuple[Sequence[Tensor], list[Tensor]]:
    """`func(*xs)`, and its Jacobian times `tangents`."""
    level = _Level(needs_jvp)
    duals = list(map(level.dual, xs, tangents))
    with level:
        ys = func(*duals)
    pushed = [level.tangent(y) for y in ys]
    if strict and any(tangent is None for tangent in pushed):
        raise RuntimeError("Some output is independent of the inputs, which strict=True forbids. Its tangent is zero.")
    return ys, [zeros_like(y) if tangent is None else tangent.contiguous() for y, tangent in zip(ys, pushed)]


def lacks_a_graph(error: RuntimeError) -> bool:
    """Whether a function may have failed by going backward to an input that had a tangent, but no node."""
    return re.search("requires? grad", str(error)) is not None


def by_columns(func: Flat, xs: Sequence[Tensor], randomness: str = "same") -> Blocks | None:
    """The Jacobian of `func` at `xs`, by forward mode. It is None for a `func` that only reverse mode can follow."""
    if not any(x.numel() for x in xs):
        return None
    try:
        columns = _over_units(lambda *ts: push_forward(func, xs, ts, needs_jvp=True)[1], xs, -1, randomness, None)
    except RuntimeError as error:
        if isinstance(error, NoJvp) or lacks_a_graph(error):
            return None
        raise
    return [
        [part.reshape((*column.shape[:-1], *x.shape)) for x, part in zip(xs, _parts(column, xs, -1))]
        for column in columns
    ]


def by_rows(ys: Sequence[Tensor], xs: Sequence[Tensor], create_graph: bool, chunk_size: int | None = None) -> Blocks:
    """The Jacobian of `ys` by `xs`, from which they were computed, by reverse mode."""

    def blocks(y: Tensor) -> list[Tensor]:
        if not y.numel() or not is_differentiable(y._array):
            return [_nothing(y, x) for x in xs]
        rows = _over_units(lambda unit: gradients_or_zeros([y], xs, [unit], create_graph), [y], 0, "same", chunk_size)
        return [row.reshape((*y.shape, *x.shape)) for x, row in zip(xs, rows)]

    return [blocks(y) for y in ys]


def _over_units(
    product: Flat, likes: Sequence[Tensor], dim: int, randomness: str, chunk_size: int | None
) -> Sequence[Tensor]:
    """`product` of each unit vector of the space of `likes`, stacked along `dim`."""
    count = sum(like.numel() for like in likes)
    if count == 1:
        return [result.unsqueeze(dim) for result in product(*map(ones_like, likes))]
    places = arange(count, device=likes[0].device)

    def at(place: Tensor) -> Sequence[Tensor]:
        parts = _parts(places == place, likes, 0)
        return product(*[part.to(like.device, like.dtype).reshape(like.shape) for like, part in zip(likes, parts)])

    stacks: Sequence[Tensor] = vmap(at, 0, dim, randomness, chunk_size=chunk_size)(places)
    return stacks


def _parts(whole: Tensor, likes: Sequence[Tensor], dim: int) -> list[Tensor]:
    if len(likes) == 1:
        return [whole]
    sizes = [like.numel() for like in likes]
    return [whole.narrow(dim, start, size) for start, size in zip(itertools.accumulate(sizes, initial=0), sizes)]


def _nothing(y: Tensor, x: Tensor) -> Tensor:
    return zeros((*y.shape, *x.shape), dtype=x.dtype, device=x.device)
