"""Draws of counts. Each uses as many uniforms as it happens to need, so they are made one at a time."""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import TypeAlias

Uniform: TypeAlias = Callable[[], float]


def poisson(uniform: Uniform, rate: float) -> float:
    """The number of events in a unit of time."""
    if rate == 0 or rate == math.inf:
        return rate
    if rate < 10:
        # Waiting times are -log(u), so time runs out when the product of the uniforms falls to exp(-rate).
        events, product, limit = 0, uniform(), math.exp(-rate)
        while product > limit:
            events, product = events + 1, product * uniform()
        return events

    width = 0.931 + 2.53 * math.sqrt(rate)
    return _transformed_rejection(
        uniform,
        centre=rate + 0.43,
        width=width,
        tails=-0.059 + 0.02483 * width,
        sure=0.9277 - 3.6224 / (width - 2),
        height=1.1239 + 1.1328 / (width - 3.4),
        log_mass=lambda k: k * math.log(rate) - rate - math.lgamma(k + 1),
    )


def binomial(uniform: Uniform, trials: float, p: float) -> float:
    """The number of successes among `trials`, each with probability `p`."""
    if trials <= 0 or p <= 0:
        return 0
    if p >= 1:
        return trials
    if not math.isfinite(trials * p):
        return trials * p
    if p > 0.5:
        return trials - binomial(uniform, trials, 1 - p)
    if trials * p < 10:
        # Jump from one success to the next until the trials run out.
        successes, used = -1, 0.0
        while used <= trials:
            jump = _log(uniform()) / math.log1p(-p)
            successes, used = successes + 1, used + math.ceil(min(jump, trials + 1))
        return successes

    def log_mass(k: float) -> float:
        return k * math.log(p / (1 - p)) - math.lgamma(k + 1) - math.lgamma(trials - k + 1)

    deviation = math.sqrt(trials * p * (1 - p))
    width = 1.15 + 2.53 * deviation
    peak = log_mass(math.floor((trials + 1) * p))
    return _transformed_rejection(
        uniform,
        centre=trials * p + 0.5,
        width=width,
        tails=-0.0873 + 0.0248 * width + 0.01 * p,
        sure=0.92 - 4.2 / width,
        height=(2.83 + 5.1 / width) * deviation,
        log_mass=lambda k: log_mass(k) - peak,
        most=trials,
    )


def _transformed_rejection(
    uniform: Uniform,
    centre: float,
    width: float,
    tails: float,
    sure: float,
    height: float,
    log_mass: Callable[[float], float],
    most: float = math.inf,
) -> float:
    """Hörmann's method: bend a uniform into a bell a little above the wanted one, and keep what falls under both.

    The callers' constants are his fits of that bell.
    """
    while True:
        across, up = uniform() - 0.5, uniform()
        margin = 0.5 - abs(across)
        count = math.floor((2 * tails / margin + width) * across + centre) if margin else -1
        if not 0 <= count <= most:
            continue
        if margin >= 0.07 and up <= sure:
            return count
        if _log(up * height / (tails / margin**2 + width)) <= log_mass(count):
            return count


def _log(value: float) -> float:
    return math.log(value) if value else -math.inf
