"""The order of arguments that older programs use: `weight.add_(-0.1, grad)` for `weight.add_(grad, alpha=-0.1)`."""

from __future__ import annotations

import functools
from collections.abc import Callable
from typing import Any, ParamSpec, TypeVar, cast

P = ParamSpec("P")
R = TypeVar("R")


def factors_of(function: Callable[..., object]) -> list[str]:
    """The keyword-only parameters of `function` that scale an operand."""
    return [name for name in function.__kwdefaults__ or () if name in ("alpha", "beta", "value")]


def name_factors(function: Callable[..., object], args: tuple[Any, ...]) -> tuple[tuple[Any, ...], dict[str, Any]]:
    """`args` as the operands of `function`, and the numbers that it has no position for as its factors."""
    surplus = max(len(args) - function.__code__.co_argcount, 0)
    numbers = [place for place, value in enumerate(args) if _is_factor(value, place)][:surplus]
    names = dict(zip(numbers, factors_of(function)))
    factors = {name: args[at].item() if hasattr(args[at], "item") else args[at] for at, name in names.items()}
    return tuple(value for place, value in enumerate(args) if place not in names), factors


def _is_factor(value: object, place: int) -> bool:
    """A number, or a 0-d tensor other than the one that is added to."""
    return isinstance(value, int | float) or (place > 0 and getattr(value, "ndim", None) == 0)


def factors_may_lead(function: Callable[P, R]) -> Callable[P, R]:
    """Accept the older order in an in-place form. `@op` does so for the others."""
    operands = function.__code__.co_argcount

    @functools.wraps(function)
    def either_order(*args: Any, **kwargs: Any) -> R:
        if len(args) <= operands:
            return function(*args, **kwargs)
        args, factors = name_factors(function, args)
        return function(*args, **factors, **kwargs)

    return cast("Callable[P, R]", either_order)
