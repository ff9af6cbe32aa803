"""Shapes as TensorFlow describes them."""

from __future__ import annotations

import math
from collections.abc import Iterable
from typing import Any


class TensorShape(tuple[Any, ...]):
    """The size of each dimension, with None for one that is ragged or unknown. It equals a list of the same sizes."""

    __hash__ = tuple.__hash__

    @property
    def rank(self) -> int:
        """The number of dimensions."""
        return len(self)

    ndims = rank

    def as_list(self) -> list[int | None]:
        """The sizes as a list."""
        return list(self)

    def is_fully_defined(self) -> bool:
        """Whether no size is None."""
        return None not in self

    def num_elements(self) -> int | None:
        """The product of the sizes, if all are known."""
        return math.prod(self) if self.is_fully_defined() else None

    def is_compatible_with(self, other: Iterable[int | None]) -> bool:
        """Whether one tensor could have both shapes."""
        sizes = tuple(other)
        return len(sizes) == len(self) and all(None in pair or pair[0] == pair[1] for pair in zip(self, sizes))

    def concatenate(self, other: Iterable[int | None]) -> TensorShape:
        """These dimensions, and then those of `other`."""
        return TensorShape((*self, *other))

    def __add__(self, other: Iterable[Any]) -> TensorShape:
        return self.concatenate(other)

    def __radd__(self, other: Iterable[Any]) -> TensorShape:
        return TensorShape(other).concatenate(self)

    def __getitem__(self, key: Any) -> Any:
        return TensorShape(tuple(self)[key]) if isinstance(key, slice) else tuple(self)[key]

    def __eq__(self, other: object) -> bool:
        return isinstance(other, list | tuple) and tuple(self) == tuple(other)

    def __ne__(self, other: object) -> bool:
        return not self == other

    def __str__(self) -> str:
        return str(tuple(self))

    def __repr__(self) -> str:
        return f"TensorShape({list(self)})"
