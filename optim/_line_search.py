"""Finding how far to go along a direction: algorithms 3.5 and 3.6 of Nocedal and Wright's Numerical Optimization."""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import NamedTuple

from minitorch.backend.arrays import Array

_DECREASE = 1e-4  # the share of the promised fall in the loss that a step must deliver
_FLATNESS = 0.9  # the share of the first slope that may be left
_NARROWEST = 1e-9  # a change in the parameters too small to search within


class Point(NamedTuple):
    """What is found at a `distance` along the line. `slope` is the gradient's component along it."""

    distance: float
    loss: float
    slope: float
    grad: Array


def strong_wolfe(probe: Callable[[float], Point], start: Point, distance: float, scale: float, budget: int) -> Point:
    """A point where the loss has fallen enough and the slope is flat enough, or the best within `budget` more probes.

    The first try is at `distance`. `scale` is the largest element of the direction.
    """

    def too_high(point: Point) -> bool:
        return point.loss > start.loss + _DECREASE * point.distance * start.slope

    def flat(point: Point) -> bool:
        return abs(point.slope) <= -_FLATNESS * start.slope

    # Stride outward until a minimum lies between the last two points.
    before, point, spent = start, probe(distance), 0
    while spent < budget:
        if too_high(point) or (spent > 1 and point.loss >= before.loss):
            break
        if flat(point):
            return point
        if point.slope >= 0:
            break
        nearest = point.distance + 0.01 * (point.distance - before.distance)
        before, point = point, probe(_cubic_minimum(before, point, nearest, 10 * point.distance))
        spent += 1
    else:
        before = start

    # Close in on it. `best` is the end of the bracket with the lower loss.
    best, other = (before, point) if before.loss <= point.loss else (point, before)
    crept = False
    for _ in range(budget - spent):
        left, right = sorted((best.distance, other.distance))
        if (right - left) * scale < _NARROWEST:
            break
        distance, margin = _cubic_minimum(best, other, left, right), (right - left) / 10
        # A try near an end barely narrows the bracket, so two in a row are not allowed.
        crept = min(distance - left, right - distance) < margin and left < distance < right and not crept
        point = probe(distance if crept else min(max(distance, left + margin), right - margin))
        if too_high(point) or point.loss >= best.loss:
            best, other = (best, point) if best.loss <= point.loss else (point, best)
        elif flat(point):
            return point
        else:
            best, other = point, best if point.slope * (other.distance - best.distance) >= 0 else other
    return best


def _cubic_minimum(one: Point, another: Point, lowest: float, highest: float) -> float:
    """Where, within bounds, the cubic with the losses and slopes of two points is least. Failing that, the middle."""
    near, far = (one, another) if one.distance <= another.distance else (another, one)
    width = far.distance - near.distance
    try:
        bend = near.slope + far.slope - 3 * (far.loss - near.loss) / width
        root = math.sqrt(bend * bend - near.slope * far.slope)
        place = far.distance - width * (far.slope + root - bend) / (far.slope - near.slope + 2 * root)
    except (ValueError, ZeroDivisionError):
        place = math.nan
    return (lowest + highest) / 2 if math.isnan(place) else min(max(place, lowest), highest)
