"""Draws from the gamma distribution of rate 1, which can be differentiated by its concentration."""

from __future__ import annotations

import math

import numpy as np

from .._tensor import Tensor
from ..backend.arrays import Array
from ..backend.devices import CPU, device_of, move
from ..backend.stream import Stream
from ..core.basics import constant
from ..core.mode import read
from ..core.primitive import Primitive, Trait
from ..ops.elementwise.primitives import no_gradient
from ..ops.random.generator import stream_of
from ..ops.special.functions import igamma, igammac


def _draw(stream: Stream, concentration: float) -> float:
    """Marsaglia and Tsang's method: the cube of a shifted normal is nearly gamma, and rejection mends the rest."""
    if not 0 < concentration < math.inf:
        return concentration if concentration >= 0 else math.nan
    if concentration < 1:
        return math.pow(1 - stream.fraction(), 1 / concentration) * _draw(stream, concentration + 1)
    centre = concentration - 1 / 3
    while True:
        z = float(stream.normal(1, np.float64)[0])
        cube = (1 + z / math.sqrt(9 * centre)) ** 3
        if cube > 0 and math.log(1 - stream.fraction()) < z * z / 2 + centre * (1 - cube + math.log(cube)):
            return centre * cube


def _draws(concentration: Array) -> Array:
    stream = stream_of(None, CPU)
    draws = np.array([_draw(stream, each) for each in move(concentration, CPU).ravel().tolist()], np.float64)
    return move(np.maximum(draws, np.finfo(np.float64).tiny).reshape(concentration.shape), device_of(concentration))


def _slopes(concentration: Array, draws: Array) -> Array:
    """How a draw moves if its quantile stays put: `-(∂cdf/∂concentration) / density`.

    That derivative has no closed form, so it is a central difference, taken in the tail where digits don't cancel.
    """
    a, x = constant(concentration), constant(draws)
    step = 1e-5 * a.minimum(a.sqrt())
    fall = (igamma(a - step, x) - igamma(a + step, x)).where(x < a, igammac(a + step, x) - igammac(a - step, x))
    return read(fall / (2 * step) * (x + a.lgamma() - (a - 1) * x.log()).exp(), "A gamma draw's gradient")


_slope = Primitive(
    "slope",
    _slopes,
    Trait.STACKS,
    grad_fn="StandardGammaGradBackward0",
    concentration=no_gradient("a gamma draw's gradient"),
)
_standard_gamma = Primitive(
    "standard_gamma",
    _draws,
    Trait.RANDOM | Trait.STACKS,
    concentration=lambda grad, concentration, out: grad * _slope(concentration, out),
)


def standard_gamma(concentration: Tensor) -> Tensor:
    """A float64 draw for each concentration."""
    return _standard_gamma(concentration.double())
