"""Forward-mode differentiation by hand: give tensors tangents, compute, and read the results' tangents.

with dual_level():
    y = make_dual(x, direction).sin()
    slope = unpack_dual(y).tangent
"""

from __future__ import annotations

import contextlib
from collections.abc import Iterator
from typing import TYPE_CHECKING, NamedTuple

from ..backend.namespaces import publish
from ..core import basics
from ..core.mode import mode
from ..transforms.forward import Forward

if TYPE_CHECKING:
    from .._tensor import Tensor

__all__ = ["UnpackedDualTensor", "dual_level", "enter_dual_level", "exit_dual_level", "make_dual", "unpack_dual"]


class UnpackedDualTensor(NamedTuple):
    """A tensor without its tangent, and that tangent. It is None if the tensor has none."""

    primal: Tensor
    tangent: Tensor | None


def _levels() -> list[Forward]:
    return [each for each in mode.interpreters if isinstance(each, Forward)]


def _chosen(level: int | None) -> Forward:
    levels = _levels()
    if level is not None and not -1 <= level < len(levels):
        raise RuntimeError(f"There is no dual level {level}: {len(levels)} are open, numbered from 0.")
    return levels[-1 if level is None else level]


def enter_dual_level() -> int:
    """Open a level, and give its number. `dual_level` closes it too."""
    Forward().__enter__()
    return len(_levels()) - 1


def exit_dual_level(*, level: int | None = None) -> None:
    """Close the innermost level. Its tangents are dropped."""
    levels = _levels()
    if not levels or level not in (None, len(levels) - 1):
        raise RuntimeError("exit_dual_level() must close the level that was opened last.")
    levels[-1].__exit__()


@contextlib.contextmanager
def dual_level() -> Iterator[int]:
    """A block in which tensors can have tangents. Afterwards they are ordinary tensors again."""
    with Forward():
        yield len(_levels()) - 1


@contextlib.contextmanager
def _beneath(level: Forward, *tensors: Tensor) -> Iterator[None]:
    """A block that neither `level` nor the interpreters inside it see."""
    stack = mode.interpreters
    place = stack.index(level)
    for interpreter in stack[place + 1 :]:
        for tensor in tensors:
            interpreter.read(tensor, "A dual level that was opened outside")
    mode.interpreters = stack[:place]
    try:
        yield
    finally:
        mode.interpreters = stack


def make_dual(tensor: Tensor, tangent: Tensor, *, level: int | None = None) -> Tensor:
    """A tensor with the values and the history of `tensor`, which carries `tangent` through all that it goes into."""
    if not _levels():
        raise RuntimeError("make_dual() works only inside `with forward_ad.dual_level():`.")
    chosen = _chosen(level)
    with _beneath(chosen, tensor, tangent):
        return chosen.dual(tensor, tangent)


def unpack_dual(tensor: Tensor, *, level: int | None = None) -> UnpackedDualTensor:
    """The pair (primal, tangent)."""
    if not _levels():
        return UnpackedDualTensor(tensor, None)
    chosen = _chosen(level)
    with _beneath(chosen, tensor):
        tangent = chosen.own_tangent(tensor)
        if tangent is None:
            return UnpackedDualTensor(tensor, None)
        return UnpackedDualTensor(basics.identity(tensor), tangent)


publish(__name__)
