"""The sets of values that a parameter or a sample may take."""

from __future__ import annotations

import math
from collections.abc import Callable
from dataclasses import dataclass

from .. import isclose
from .._tensor import Tensor
from ..backend.namespaces import publish
from ..linalg import cholesky_ex
from .utils import last_dimensions

__all__ = [
    "Constraint",
    "boolean",
    "greater_than",
    "greater_than_eq",
    "half_open_interval",
    "independent",
    "integer_interval",
    "interval",
    "lower_cholesky",
    "multinomial",
    "nonnegative",
    "nonnegative_integer",
    "one_hot",
    "positive",
    "positive_definite",
    "real",
    "real_vector",
    "simplex",
    "unit_interval",
]


@dataclass(frozen=True, repr=False, eq=False)
class Constraint:
    """A set of events, each of `event_dim` dimensions. `check(value)` tells for each event whether it belongs."""

    name: str
    words: str  # completes "The value must be ..."
    check: Callable[[Tensor], Tensor]
    event_dim: int = 0
    is_discrete: bool = False
    lower_bound: Tensor | float = -math.inf
    upper_bound: Tensor | float = math.inf

    def __repr__(self) -> str:
        return self.name.format(self.lower_bound, self.upper_bound)

    def explained(self) -> str:
        """The set in words."""
        return self.words.format(self.lower_bound, self.upper_bound)


def greater_than(lower_bound: Tensor | float) -> Constraint:
    """The numbers above a bound."""
    return Constraint("GreaterThan(lower_bound={})", "above {}", lambda x: x > lower_bound, lower_bound=lower_bound)


def greater_than_eq(lower_bound: Tensor | float) -> Constraint:
    """The numbers from a bound upward."""
    return Constraint(
        "GreaterThanEq(lower_bound={})", "at least {}", lambda x: x >= lower_bound, lower_bound=lower_bound
    )


def interval(lower_bound: Tensor | float, upper_bound: Tensor | float) -> Constraint:
    """The numbers between two bounds, with both."""
    return Constraint(
        "Interval(lower_bound={}, upper_bound={})",
        "from {} to {}",
        lambda x: (x >= lower_bound) & (x <= upper_bound),
        lower_bound=lower_bound,
        upper_bound=upper_bound,
    )


def half_open_interval(lower_bound: Tensor | float, upper_bound: Tensor | float) -> Constraint:
    """The numbers between two bounds, with the lower and without the upper."""
    return Constraint(
        "HalfOpenInterval(lower_bound={}, upper_bound={})",
        "at least {} and below {}",
        lambda x: (x >= lower_bound) & (x < upper_bound),
        lower_bound=lower_bound,
        upper_bound=upper_bound,
    )


def integer_interval(lower_bound: Tensor | int, upper_bound: Tensor | int) -> Constraint:
    """The whole numbers between two bounds, with both."""
    return Constraint(
        "IntegerInterval(lower_bound={}, upper_bound={})",
        "a whole number from {} to {}",
        lambda x: _is_whole(x) & (x >= lower_bound) & (x <= upper_bound),
        0,
        True,
        lower_bound,
        upper_bound,
    )


def multinomial(upper_bound: int) -> Constraint:
    """The vectors of counts whose sum is at most a bound."""
    return Constraint(
        "Multinomial()",
        "counts that sum to at most {1}",
        lambda x: (x >= 0).all(-1) & (x.sum(-1) <= upper_bound),
        1,
        True,
        0,
        upper_bound,
    )


def independent(base: Constraint, dimensions: int) -> Constraint:
    """The events of `dimensions` more dimensions, all of whose parts are in `base`."""
    return Constraint(
        f"IndependentConstraint({base.name}, {dimensions})",
        base.words,
        lambda x: last_dimensions(base.check(x), dimensions).all(-1),
        base.event_dim + dimensions,
        base.is_discrete,
        base.lower_bound,
        base.upper_bound,
    )


def _is_whole(x: Tensor) -> Tensor:
    return x.frac() == 0 if x.is_floating_point() else x == x


def _is_bit(x: Tensor) -> Tensor:
    return (x == 0) | (x == 1)


def _is_factor(x: Tensor) -> Tensor:
    return (x.triu(1) == 0).all((-2, -1)) & (x.diagonal(0, -2, -1) > 0).all(-1)


def _is_positive_definite(x: Tensor) -> Tensor:
    is_definite: Tensor = cholesky_ex(x).info == 0
    return isclose(x, x.mT, atol=1e-6).all((-2, -1)) & is_definite


real = Constraint("Real()", "a number other than NaN", lambda x: x == x)
real_vector = independent(real, 1)
positive = greater_than(0.0)
nonnegative = greater_than_eq(0.0)
unit_interval = interval(0.0, 1.0)
boolean = Constraint("Boolean()", "0 or 1", _is_bit, is_discrete=True)
nonnegative_integer = Constraint(
    "IntegerGreaterThan(lower_bound={})", "a whole number from 0 up", lambda x: _is_whole(x) & (x >= 0), 0, True, 0
)
simplex = Constraint(
    "Simplex()", "numbers from 0 up that sum to 1", lambda x: (x >= 0).all(-1) & ((x.sum(-1) - 1).abs() < 1e-6), 1
)
one_hot = Constraint("OneHot()", "zeros and a single 1", lambda x: _is_bit(x).all(-1) & (x.sum(-1) == 1), 1, True)
lower_cholesky = Constraint("LowerCholesky()", "lower triangular with a positive diagonal", _is_factor, 2)
positive_definite = Constraint("PositiveDefinite()", "symmetric and positive definite", _is_positive_definite, 2)


publish(__name__)
