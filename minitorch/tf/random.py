"""`tf.random`. The draws come from minitorch's generator, so a seed gives other numbers than TensorFlow's."""

from __future__ import annotations

from collections.abc import Sequence

import minitorch as mt

from ..backend.namespaces import publish
from ._spelling import Dense, spelled

__all__ = ["categorical", "normal", "set_seed", "shuffle", "truncated_normal", "uniform"]

_seeded: dict[int, mt.Generator] = {}


def set_seed(seed: int) -> None:
    """Make the draws that follow repeatable."""
    _seeded.clear()
    mt.manual_seed(seed)


def _generator(seed: int | None) -> mt.Generator | None:
    """Each `seed=` names a stream of its own, which starts anew with `set_seed`."""
    if seed is not None and seed not in _seeded:
        _seeded[seed] = mt.Generator().manual_seed(seed)
    return None if seed is None else _seeded[seed]


@spelled
def normal(
    shape: Sequence[int], mean: float = 0.0, stddev: float = 1.0, dtype: mt.dtype = mt.float32, seed: int | None = None
) -> mt.Tensor:
    """Draws from a normal distribution."""
    draws = mt.randn(shape, dtype=dtype, generator=_generator(seed))
    return draws * draws.new_tensor(stddev) + draws.new_tensor(mean)


@spelled
def truncated_normal(
    shape: Sequence[int], mean: float = 0.0, stddev: float = 1.0, dtype: mt.dtype = mt.float32, seed: int | None = None
) -> mt.Tensor:
    """Draws from a normal distribution that lie within two standard deviations of the mean."""
    return mt.truncated_normal(shape, mean, stddev, dtype=dtype, generator=_generator(seed))


@spelled
def uniform(
    shape: Sequence[int],
    minval: float = 0,
    maxval: float | None = None,
    dtype: mt.dtype = mt.float32,
    seed: int | None = None,
) -> mt.Tensor:
    """Draws from `minval` up to but not including `maxval`, which for floats is 1 unless given."""
    if not dtype.is_floating_point:
        if maxval is None:
            raise ValueError("uniform() needs a maxval to draw integers.")
        return mt.randint(int(minval), int(maxval), shape, dtype=dtype, generator=_generator(seed))
    draws = mt.rand(shape, dtype=dtype, generator=_generator(seed))
    low, high = draws.new_tensor(minval), draws.new_tensor(1 if maxval is None else maxval)
    return low + draws * (high - low)


@spelled
def shuffle(value: Dense, seed: int | None = None) -> mt.Tensor:
    """The rows in a random order."""
    return value[mt.randperm(len(value), generator=_generator(seed))]


@spelled
def categorical(logits: Dense, num_samples: int, dtype: mt.dtype = mt.int64, seed: int | None = None) -> mt.Tensor:
    """For each row of unnormalized log-probabilities, that many draws of a class."""
    return mt.multinomial(logits.softmax(-1), num_samples, True, generator=_generator(seed)).to(dtype)


publish(__name__)
