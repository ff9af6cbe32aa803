"""Looking up vectors by id."""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np

from minitorch import arange, cat, no_grad, where
from minitorch._tensor import Tensor
from minitorch.backend.arrays import Array, Shape
from minitorch.backend.domains import Domain
from minitorch.core.basics import constant, named
from minitorch.core.indexed import Rows, SparseRows, sealed
from minitorch.core.mode import is_composing
from minitorch.core.primitive import Primitive, Trait
from minitorch.core.state import Value
from minitorch.kernels.segments.runs import group, segment_ids, sum_rows
from minitorch.ops.api import op
from minitorch.ops.checks import checked_positions, require_positions, require_same_device, require_same_dtype
from minitorch.ops.elementwise.arithmetic import _div
from minitorch.ops.elementwise.primitives import apply
from minitorch.ops.indexing.segments import repeat_runs, sum_runs
from minitorch.ragged import RaggedTensor
from minitorch.ragged.broadcast import values_under
from minitorch.ragged.runs import first_maxima
from minitorch.ragged.state import UsuallyDense, layers, nest
from minitorch.ragged.tensor import applies_to_flat_values

__all__ = ["embedding", "embedding_bag"]


class _Learning(NamedTuple):
    """How a lookup's gradient reaches the table."""

    sparse: bool
    padding: int | None  # a row that gets none
    by_frequency: bool  # whether a row gets the mean over its uses, not the sum


_per_use: Primitive = Primitive(
    "per_use",
    lambda x, ids: x / np.bincount(ids)[ids, None].astype(x.dtype),
    Trait.LINEAR,
    x=lambda grad, ids: _per_use(grad, ids),
)


def _row_kind(sparse: bool) -> type[Rows]:
    """A sparse gradient has no history, so under `create_graph` or a transform the gradient is dense."""
    return SparseRows if sparse and not is_composing() else Rows


def _can_be_sealed(grad: object, sparse: bool) -> bool:
    return isinstance(grad, Tensor) and _row_kind(sparse) is SparseRows and grad.is_cpu


def _lookup_gradient(grad: Value, ids: Value, learning: _Learning, table_shape: Shape) -> Rows:
    """Each row of the table gets the gradients of the places where it was used."""
    if _can_be_sealed(grad, learning.sparse):
        return sealed(_lookup_gradient, grad, ids, learning, table_shape)
    ids, kind = ids.reshape(-1), _row_kind(learning.sparse)
    grad = grad.reshape(len(ids), table_shape[1])
    if learning.by_frequency and len(ids):
        grad = _per_use(grad, ids)
    if learning.padding is None:
        return kind(grad, ids, table_shape)
    kept = ids != learning.padding
    if kind is Rows and isinstance(grad, Tensor):  # zeros keep the shapes fixed for an interpreter
        return Rows(where(kept[:, None], grad, 0), ids, table_shape)
    return kind(grad[kept], ids[kept], table_shape)


_lookup = Primitive("embedding", lambda table, ids, learning: table.take(ids, 0), Trait.LINEAR, table=_lookup_gradient)


def _checked_ids(input: Tensor, weight: Tensor, function: str, error: type[Exception]) -> Tensor:
    require_positions(input, function, "input")
    if weight.ndim != 2:
        raise RuntimeError(f"{function}() expects a table of shape (ids, features), but got {tuple(weight.shape)}.")
    require_same_device(function, input, weight)
    count = len(weight)

    def out_of_range(stray: int) -> Exception:
        return error(
            f"Id {stray} is out of range for an embedding table of {count} rows. "
            "num_embeddings must be greater than the largest id."
        )

    return checked_positions(input, 0, count, out_of_range)


def padding_row(padding_idx: int | None, count: int, error: type[Exception] = AssertionError) -> int | None:
    """`padding_idx` counted from the front of a table of `count` rows."""
    if padding_idx is not None and not -count <= padding_idx < count:
        raise error(f"padding_idx must be from {-count} to {count - 1} in a table of {count} rows, not {padding_idx}.")
    return None if padding_idx is None else padding_idx % count


def _shorten(weight: Tensor, ids: Tensor, max_norm: float, norm_type: float) -> None:
    """Scale down, in the table itself, each of the rows `ids` that is longer than `max_norm`."""
    with no_grad():
        rows = ids.unique()
        norms = weight[rows].norm(norm_type, 1, keepdim=True)
        if (too_long := norms > max_norm).any():  # a write would spoil the graphs that have saved the table
            weight[rows] *= where(too_long, max_norm / (norms + 1e-7), 1)


@op
def embedding(
    input: Tensor,
    weight: Tensor,
    padding_idx: int | None = None,
    max_norm: float | None = None,
    norm_type: float = 2.0,
    scale_grad_by_freq: bool = False,
    sparse: bool = False,
) -> Tensor:
    """The row of `weight` for each id in `input`. Rows longer than `max_norm` are first shortened, in place.

    The row `padding_idx` gets no gradient, and `scale_grad_by_freq` divides each row's by how often it was used.
    With `sparse`, the gradient holds only the rows that were used.
    """
    ids = _checked_ids(input, weight, "embedding", IndexError)
    learning = _Learning(sparse, padding_row(padding_idx, len(weight)), scale_grad_by_freq)
    if max_norm is not None:
        _shorten(weight, ids, max_norm, norm_type)
    return _lookup(weight, ids, learning)


applies_to_flat_values(embedding)


def _bag_gradient(grad: Any, factors: Any, ids: Any, splits: Any, sparse: bool, table_shape: Shape) -> Rows:
    """Each row of the table gets the gradients of the bags that it is in, times its factors there."""
    if _can_be_sealed(grad, sparse):
        return sealed(_bag_gradient, grad, factors, ids, splits, sparse, table_shape)
    if isinstance(grad, Tensor):
        repeated = repeat_runs(grad, splits, len(ids))
        return _row_kind(sparse)(repeated if factors is None else repeated * factors[:, None], ids, table_shape)
    rows, order, row_splits = group(ids)  # on arrays, the gradients need not be repeated first
    bags = segment_ids(splits, len(ids))[order]
    totals = sum_rows(grad, bags, row_splits, None if factors is None else factors[order])
    return _row_kind(sparse)(totals, rows, table_shape, distinct=True)


_bag_sums = Primitive(
    "bag_sums",
    lambda table, ids, splits, sparse: sum_rows(table, ids, splits),
    Trait.LINEAR,
    domain=Domain.NUMBERS_OR_BOOL,
    grad_fn="EmbeddingBagBackward0",
    table=lambda grad, ids, splits, sparse, table_shape: _bag_gradient(grad, None, ids, splits, sparse, table_shape),
)
_weighted_bag_sums = Primitive(
    "weighted_bag_sums",
    lambda table, factors, ids, splits, sparse: sum_rows(table, ids, splits, factors),
    Trait.BILINEAR,
    domain=Domain.NUMBERS_OR_BOOL,
    grad_fn="EmbeddingBagBackward0",
    table=_bag_gradient,
    factors=lambda grad, table, ids, splits: (table[ids] * repeat_runs(grad, splits, len(ids))).sum(1),
)


def _splits_from(offsets: Array, count: int, include_last_offset: bool) -> Array:
    splits = np.empty_like(offsets, np.int64, shape=(len(offsets) + (not include_last_offset),))
    splits[: len(offsets)], splits[len(offsets) :] = offsets, count
    if not len(splits) or splits[0] != 0 or splits[-1] != count or (splits[1:] < splits[:-1]).any():
        end = f"exactly {count}" if include_last_offset else f"at most {count}"
        raise RuntimeError(
            f"embedding_bag() needs offsets that start at 0 and rise to {end}, "
            f"the number of ids, but got {offsets}. Each is the place where a bag starts."
        )
    return splits


_bag_splits = Primitive("bag_splits", _splits_from, Trait.CHECK)
_bag_sizes = Primitive(
    "bag_sizes", lambda splits, dtype: np.maximum(splits[1:] - splits[:-1], 1).astype(dtype)[:, None]
)


def _bags(input: Tensor | RaggedTensor, offsets: Tensor | None, include_last_offset: bool) -> tuple[Tensor, Tensor]:
    """All the ids in a vector, and the row splits that cut it into bags."""
    if isinstance(input, RaggedTensor) and offsets is None:
        partitions, ids = layers(input, input.ndim - 1)
        return ids, constant(partitions[-1].splits)
    if isinstance(input, Tensor) and offsets is None and input.ndim == 2:
        return input.flatten(), arange(len(input) + 1, device=input.device) * input.shape[1]
    if not (isinstance(input, Tensor) and isinstance(offsets, Tensor) and input.ndim == offsets.ndim == 1):
        raise ValueError("embedding_bag() takes a ragged tensor, a matrix, or a vector with a vector of offsets.")
    require_positions(offsets, "embedding_bag", "offsets")
    require_same_device("embedding_bag", input, offsets)
    if not len(offsets) and not include_last_offset:
        input = input[:0]
    return input, _bag_splits(offsets, len(input), include_last_offset)


def _sample_weights(given: Tensor | RaggedTensor, input: Tensor | RaggedTensor, weight: Tensor) -> Tensor:
    """The weights of the ids, in a vector."""
    if given.shape != input.shape:
        raise ValueError(
            f"per_sample_weights needs the shape and rows of the ids, {input.shape}, but has {given.shape}."
        )
    values = values_under(input, given, "per_sample_weights needs the rows of the ids")
    require_same_dtype("embedding_bag", weight, values)
    return values.reshape(-1)


def embedding_bag(
    input: Tensor | RaggedTensor,
    weight: Tensor,
    offsets: Tensor | None = None,
    max_norm: float | None = None,
    norm_type: float = 2,
    scale_grad_by_freq: bool = False,
    mode: str = "mean",
    sparse: bool = False,
    per_sample_weights: Tensor | RaggedTensor | None = None,
    include_last_offset: bool = False,
    padding_idx: int | None = None,
) -> UsuallyDense:
    """The 'sum', 'mean' or 'max' of the rows of `weight` that each bag of ids names. An empty bag gives zeros.

    The bags are the rows of a ragged tensor or of a matrix, or the stretches of a vector that start at `offsets`,
    after which `include_last_offset` expects the vector's length. Ids equal to `padding_idx` are left out, and in a
    sum each id may have a factor in `per_sample_weights`. The other options are `embedding`'s.

    In nested rows, such as (documents, sentences, words), the innermost are the bags, and the others stay.
    """
    if mode not in ("sum", "mean", "max"):
        raise ValueError(f"mode must be 'sum', 'mean' or 'max', but got {mode!r}.")
    if mode == "max" and (sparse or scale_grad_by_freq):
        raise ValueError("mode='max' takes neither sparse=True nor scale_grad_by_freq=True.")
    if mode != "sum" and per_sample_weights is not None:
        raise NotImplementedError(f"per_sample_weights needs mode='sum', but the mode is {mode!r}.")
    flat, splits = _bags(input, offsets, include_last_offset)
    ids = _checked_ids(flat, weight, "embedding_bag", RuntimeError)
    factors = None if per_sample_weights is None else _sample_weights(per_sample_weights, input, weight)[: len(ids)]
    padding = padding_row(padding_idx, len(weight), RuntimeError)
    if max_norm is not None:
        _shorten(weight, ids, max_norm, norm_type)
    if padding is not None:
        kept = ids != padding
        ids, factors = ids[kept], None if factors is None else factors[kept]
        splits = cat([splits[:1], kept.cumsum(0)])[splits]

    if mode == "max" or scale_grad_by_freq:
        vectors = _lookup(weight, ids, _Learning(sparse, None, scale_grad_by_freq))
        vectors = vectors if factors is None else vectors * factors[:, None]
        pooled = first_maxima(vectors, splits, 0)[0] if mode == "max" else sum_runs(vectors, splits)
    elif factors is not None:
        pooled = _weighted_bag_sums(weight, factors, ids, splits, sparse)
    else:
        pooled = _bag_sums(weight, ids, splits, sparse)
    if mode == "mean":
        pooled = apply(_div.named(_bag_sums.grad_fn), pooled, _bag_sizes(splits, pooled._array.dtype))
    outer = layers(input, input.ndim - 1)[0][:-1] if input.ndim > 2 else ()
    return nest(outer, named(pooled, _bag_sums.grad_fn))
