"""Transforms that are made of other transforms."""

from __future__ import annotations

import random
from collections.abc import Callable, Iterable, Sequence
from typing import Any, TypeAlias

from minitorch.nn import Module

from ._base import Described, uniform

__all__ = ["Compose", "Lambda", "RandomApply", "RandomChoice", "RandomOrder"]

Transform: TypeAlias = Callable[[Any], Any]


class Compose:
    """Apply `transforms` one after another."""

    def __init__(self, transforms: Sequence[Transform]) -> None:
        self.transforms = transforms

    def __call__(self, img: Any) -> Any:
        return in_turn(self.transforms, img)

    def __repr__(self) -> str:
        return _listing(self, self.transforms)


class Lambda(Described):
    """Apply a function of your own."""

    def __init__(self, lambd: Transform) -> None:
        if not callable(lambd):
            raise TypeError(f"Lambda expects a function, but got {type(lambd).__name__}.")
        self.lambd = lambd

    def __call__(self, img: Any) -> Any:
        return self.lambd(img)


class RandomApply(Module):
    """Apply all of `transforms` with probability `p`, and otherwise none."""

    def __init__(self, transforms: Iterable[Transform], p: float = 0.5) -> None:
        super().__init__()
        self.transforms, self.p = transforms, p

    def forward(self, img: Any) -> Any:
        return in_turn(self.transforms, img) if uniform() <= self.p else img

    def __repr__(self) -> str:
        return _listing(self, [f"p={self.p}", *self.transforms])


class RandomChoice(Compose):
    """Apply one of `transforms`, picked with the weights `p` by Python's `random`."""

    def __init__(self, transforms: Sequence[Transform], p: Sequence[float] | None = None) -> None:
        if p is not None and not isinstance(p, Sequence):
            raise TypeError(f"p must hold one weight for each transform, but got {p!r}.")
        super().__init__(transforms)
        self.p = p

    def __call__(self, img: Any) -> Any:
        return random.choices(self.transforms, self.p)[0](img)

    def __repr__(self) -> str:
        return f"{super().__repr__()}(p={self.p})"


class RandomOrder(Compose):
    """Apply all of `transforms`, shuffled by Python's `random`."""

    def __call__(self, img: Any) -> Any:
        shuffled = list(self.transforms)
        random.shuffle(shuffled)
        return in_turn(shuffled, img)


def in_turn(transforms: Iterable[Transform], value: Any) -> Any:
    """Pass `value` through each transform."""
    for transform in transforms:
        value = transform(value)
    return value


def _listing(owner: object, entries: Iterable[object]) -> str:
    return f"{type(owner).__name__}(" + "".join(f"\n    {entry}" for entry in entries) + "\n)"
