"""The steps of attention between its matrix products."""

from __future__ import annotations

import numpy as np

from ...backend.arrays import Array
from ..machine.launching import each, launch

_SOURCE = "attention/dot_product.cu"


def lower_scores(scores: Array, diagonal: int | None) -> object:
    keys, queries = scores.shape[-2:]
    count, lowest = scores.size // keys, np.finfo(scores.dtype).min
    settings = keys if diagonal is None else diagonal, lowest, keys, queries, count
    return None if launch(_SOURCE, "lower_scores", each(count), scores, *settings) else NotImplemented


def weigh_gradient(grad_weights: Array, baseline: Array, weights: Array) -> object:
    arguments = grad_weights, baseline, weights, *weights.shape[-2:], weights.size
    return None if launch(_SOURCE, "weigh_gradient", each(weights.size), *arguments) else NotImplemented
