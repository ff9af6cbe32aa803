"""Looking up vectors by id."""

from __future__ import annotations

import numpy as np

from minitorch._tensor import Tensor
from minitorch.backend.arrays import Array, Shape
from minitorch.kernels.segments import group, segment_ids, sum_rows
from minitorch.ops.api import op
from minitorch.ops.checks import outside, require_positions
from minitorch.ops.creation import full
from minitorch.ops.join import cat
from minitorch.ops.segments import repeat_runs, take_rows
from minitorch.ragged import RaggedTensor, map_flat_values
from minitorch.ragged.tensor import implements
from minitorch.tape.compact import Compact, Rows, SparseRows, spread
from minitorch.tape.node import label
from minitorch.tape.primitive import Primitive
from minitorch.tape.state import Value, wrap

__all__ = ["embedding", "embedding_bag"]


def _checked_ids(input: Tensor, weight: Tensor, function: str, error: type[Exception]) -> Array:
    require_positions(input, function, "input")
    if weight.ndim != 2:
        raise RuntimeError(f"{function}() expects a table of shape (ids, features), but got {tuple(weight.shape)}.")
    if input.device != weight.device:
        raise RuntimeError(f"{function}() got ids on {input.device}, but its table is on {weight.device}.")
    if (stray := outside(input._array, 0, len(weight))) is not None:
        raise error(
            f"Id {stray} is out of range for an embedding table of {len(weight)} rows. "
            "num_embeddings must be greater than the largest id."
        )
    return input._array.astype(np.int64)


@op
def embedding(input: Tensor, weight: Tensor, *, sparse: bool = False) -> Tensor:
    """The row of `weight` for each id in `input`. With `sparse`, the gradient holds only those rows."""
    ids = _checked_ids(input, weight, "embedding", IndexError)
    return label(take_rows(weight, ids, SparseRows if sparse else Rows), "EmbeddingBackward0")


implements(embedding)(lambda *args, **kwargs: map_flat_values(embedding, *args, **kwargs))


def _table_gradient(
    grad: Value | Array, ids: Array, splits: Array, kind: type[Rows], table_shape: Shape
) -> Value | Compact:
    """Each row of the table gets the gradients of the bags that it is in."""
    if isinstance(grad, Tensor):
        return spread(repeat_runs(grad, splits, len(ids)), (ids,), table_shape)
    rows, order, row_splits = group(ids)
    return kind(sum_rows(grad, segment_ids(splits, len(ids))[order], row_splits), rows, table_shape, distinct=True)


_bag_sums = Primitive(
    "EmbeddingBagBackward0", lambda table, ids, splits, kind: sum_rows(table, ids, splits), table=_table_gradient
)


def embedding_bag(
    input: Tensor | RaggedTensor,
    weight: Tensor,
    offsets: Tensor | None = None,
    *,
    mode: str = "mean",
    sparse: bool = False,
) -> Tensor:
    """The sum or the mean of the rows of `weight` that each bag of ids names. An empty bag gives zeros.

    The bags are the rows of a ragged tensor or of a matrix, or the stretches of a vector that start at `offsets`.
    """
    if mode not in ("sum", "mean"):
        raise ValueError(f"mode must be 'sum' or 'mean', but got {mode!r}.")
    bags = input if isinstance(input, RaggedTensor) else _as_bags(input, offsets)
    ids = _checked_ids(bags.flat_values, weight, "embedding_bag", RuntimeError)
    sums = _bag_sums(weight, ids, bags._partition.splits, SparseRows if sparse else Rows)
    if mode == "sum":
        return sums
    counts = np.maximum(bags._partition.lengths, 1).astype(sums._array.dtype)
    return label(sums / wrap(counts[:, None]), "EmbeddingBagBackward0")


def _as_bags(input: Tensor, offsets: Tensor | None) -> RaggedTensor:
    if input.ndim == 2 and offsets is None:
        return RaggedTensor.from_row_lengths(input.flatten(), np.full(len(input), input.shape[1]))
    if input.ndim != 1 or offsets is None:
        raise ValueError("embedding_bag() takes a ragged tensor, a matrix, or a vector together with offsets.")
    return RaggedTensor.from_row_splits(input, cat([offsets, full((1,), len(input), device=offsets.device)]))
