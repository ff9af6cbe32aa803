"""Remembering tables that depend only on shapes, without holding on to large ones."""

from __future__ import annotations

import functools
from collections.abc import Callable
from typing import ParamSpec, TypeVar, cast

P = ParamSpec("P")
R = TypeVar("R")


def remembered(count: int, when: Callable[..., bool]) -> Callable[[Callable[P, R]], Callable[P, R]]:
    """`functools.lru_cache(count)`, for only the calls whose arguments satisfy `when`.

    A cache limits how many results it keeps, but not their size, so `when` must turn the large ones away.
    """

    def decorate(function: Callable[P, R]) -> Callable[P, R]:
        cached = cast("Callable[P, R]", functools.lru_cache(count)(function))

        @functools.wraps(function)
        def either(*args: P.args, **kwargs: P.kwargs) -> R:
            return (cached if when(*args, **kwargs) else function)(*args, **kwargs)

        return either

    return decorate
