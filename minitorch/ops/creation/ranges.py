"""Evenly spaced numbers."""

from __future__ import annotations

import math
import warnings
from typing import TYPE_CHECKING, Any, Unpack

import numpy as np

from ...backend import dtypes
from ...backend.arrays import QUIET, Array
from ...backend.data import converted
from ...backend.devices import resolve, working_on
from ...backend.errors import allocating
from ..checks import integer
from ..operands import common_dtype
from .factories import Options, made, storage_of

if TYPE_CHECKING:
    from ..._tensor import Tensor

__all__ = ["arange", "linspace", "logspace", "range"]


def _numbers(function: str, *bounds: Any) -> list[Any]:
    numbers = [bound.item() if hasattr(bound, "item") else bound for bound in bounds]
    for number in numbers:
        if not isinstance(number, int | float | complex):
            raise TypeError(f"{function}() takes numbers, but got {type(number).__name__}.")
    return numbers


def _stepped(
    function: str, start: Any, end: Any, step: Any, storage: dtypes.Storage, closed: bool, options: Options
) -> Array:
    if storage.kind in "bcO":
        raise NotImplementedError(f"{function}() cannot make {dtypes.from_storage(storage)} values.")
    if storage == np.int64 and all(map(math.isfinite, (start, end, step))):
        start, end, step = int(start), int(end), int(step)
    if not step or not all(map(math.isfinite, (start, end, step))) or (end - start) * step < 0:
        raise RuntimeError(f"{function}() cannot go from {start} to {end} in steps of {step}.")
    with working_on(resolve(options.get("device"))) as library:
        if all(isinstance(bound, int) for bound in (start, end, step)):
            values: Array = library.arange(start, end + closed * (1 if step > 0 else -1), step, dtype=np.int64)
        else:
            count = math.floor((end - start) / step) + 1 if closed else math.ceil((end - start) / step)
            if storage.kind in "iu":
                start, step = int(start), int(step)
            values = start + step * library.arange(count, dtype=np.int64)
        return values if values.dtype == storage else converted(values, storage)


@allocating("arange()")
def arange(
    start: Tensor | float = 0, end: Tensor | float | None = None, step: Tensor | float = 1, **options: Unpack[Options]
) -> Tensor:
    """`start`, `start + step`, and so on, stopping before `end`. With one argument, that is the end.

    Args:
        start: The first number.
        end: The bound, which is left out.
        step: The gap between neighbours. It may be negative.
        options: As for `tensor`. The `dtype` is by default int64 if all three are integers, and else float32.

    Shape:
        (ceil((end - start) / step),)

    Example:
        >>> torch.arange(4)
        tensor([0, 1, 2, 3])
        >>> torch.arange(1, 2, 0.25)
        tensor([1.0000, 1.2500, 1.5000, 1.7500])
    """
    first, last, stride = bounds = _numbers("arange", *((0, start, step) if end is None else (start, end, step)))
    whole = all(isinstance(bound, int) for bound in bounds)
    storage = storage_of(options, dtypes.int64 if whole else None)
    return made(_stepped("arange", first, last, stride, storage, closed=False, options=options), options)


def range(start: float, end: float, step: float = 1, **options: Unpack[Options]) -> Tensor:
    """Like `arange`, but the values are floats and include `end`. Deprecated, as it is in PyTorch."""
    warnings.warn("range() includes its end, unlike Python's. Use arange(), which does not.", stacklevel=2)
    start, end, step = _numbers("range", start, end, step)
    return made(_stepped("range", start, end, step, storage_of(options), closed=True, options=options), options)


def _spaced(function: str, start: Any, end: Any, steps: int, options: Options) -> tuple[Array, dtypes.Storage]:
    """Points from `start` to `end` in double precision, and the dtype that they are wanted in."""
    start, end = _numbers(function, start, end)
    natural = common_dtype([start, end, 1.0])
    storage = storage_of(options, natural)
    if (steps := integer(steps, "steps")) < 0:
        raise RuntimeError(f"{function}() needs a non-negative number of steps, but got {steps}.")
    if storage.kind in "bO" or (natural.is_complex and storage.kind != "c"):
        raise RuntimeError(f"{function}() cannot give points from {start} to {end} as {dtypes.from_storage(storage)}.")

    def points() -> Array:
        # The ends and the step are rounded first. Each half counts from its own end, so that both are exact.
        first, last = np.array([start, end]).astype(storage) if function == "linspace" else np.array([start, end])
        if storage.kind in "iu":
            first, last = (float(end if steps == 1 else int(end)) for end in (first, last))
        step = np.asarray((last - first) / max(steps - 1, 1)).item()
        places = np.arange(steps, dtype=np.float64)
        both: Array = np.where(places < max(steps // 2, 1), first + step * places, last - step * places[::-1])
        return both

    return QUIET.copy().run(points), storage


@allocating("linspace()")
def linspace(start: Tensor | complex, end: Tensor | complex, steps: int, **options: Unpack[Options]) -> Tensor:
    """`steps` evenly spaced numbers from `start` to `end`, both included.

        out[i] = start + i * (end - start) / (steps - 1)

    Args:
        start, end: The first number and the last.
        steps: How many numbers.
        options: `dtype` (by default float32), `device`, `requires_grad` and the others of `tensor`.

    Shape:
        (steps,)

    Example:
        >>> torch.linspace(0, 10, 3)
        tensor([ 0.,  5., 10.])
    """
    points, storage = _spaced("linspace", start, end, steps, options)
    return made(converted(points, storage), options)


@allocating("logspace()")
def logspace(
    start: Tensor | complex, end: Tensor | complex, steps: int, base: float = 10.0, **options: Unpack[Options]
) -> Tensor:
    """`base ** linspace(start, end, steps)`: numbers that are evenly spaced on a logarithmic scale."""
    points, storage = _spaced("logspace", start, end, steps, options)
    return made(converted(QUIET.copy().run(lambda: base**points), storage), options)
