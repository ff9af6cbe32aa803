"""A vector-Jacobian product, and what it reads."""

from __future__ import annotations

import inspect
from collections.abc import Callable, Sequence
from operator import itemgetter
from typing import Any

# Behind its arguments, a call's list of values holds: ..., shape of the second, of the first, residuals, out.
OUT, RESIDUALS, FIRST_SHAPE = -1, -2, -3


def parameters(function: Callable[..., object]) -> tuple[str, ...]:
    """The names of a function's positional parameters. A NumPy ufunc's are `x` and `y`."""
    code = getattr(inspect.unwrap(function), "__code__", None)
    return ("x", "y") if code is None else tuple(code.co_varnames[: code.co_argcount])


class Vjp:
    """A function from the output's gradient to an input's: one link of the chain rule.

    The names of its parameters after `grad` declare what it reads, and only that is saved for it: an argument of the
    primitive such as `x`, its shape alone as `x_shape`, the result `out`, or a fused kernel's `residuals`. A joint
    vjp has `needs`, a flag for each argument, straight after `grad`.
    """

    def __init__(self, function: Callable[..., Any], arguments: Sequence[str], joint: bool = False) -> None:
        places = {name: place for place, name in enumerate(arguments)}
        places |= {f"{name}_shape": FIRST_SHAPE - place for place, name in enumerate(arguments)}
        places |= {"out": OUT, "residuals": RESIDUALS}
        self.function = function
        self.reads = [places[name] for name in parameters(function)[2 if joint else 1 :]]
        self.select = _selector(self.reads)


def _selector(places: Sequence[int]) -> Callable[[list[Any]], Sequence[Any]]:
    """`lambda values: [values[place] for place in places]`, but faster."""
    if len(places) > 1:
        return itemgetter(*places)
    return itemgetter(slice(places[0], places[0] + 1 or None) if places else slice(0))
