"""Passes over the native loop's matrix products, whose arguments are `x, y, start, out` for `out = start + x @ y`."""

from __future__ import annotations

import operator
from collections import Counter

import numpy as np

from ...kernels.machine.simd import NARROW
from .numpy_forms import into
from .program import Block, Op, Value

_MOST_PACKED = 2**16  # elements


def _is_native(op: Op, name: str) -> bool:
    return op.function is None and op.name == name


def _has_gaps(op: Op) -> bool:
    """Whether this is a product that would copy its right-hand matrix, as it does a layer's transposed weight."""
    if not _is_native(op, "matmul"):
        return False
    y = op.args[1].layout
    return (
        len(y.shape) == 2 and y.strides[1] != y.dtype.itemsize and y.shape[1] % NARROW == 0 and y.size <= _MOST_PACKED
    )


def pack_weights(ops: list[Op]) -> list[Op]:
    """Copy a transposed matrix once, where several products use it, as the steps of a written-out recurrence do."""
    uses = Counter(op.args[1] for op in ops if _has_gaps(op))
    packed: dict[Value, Value] = {}
    found = []
    for op in ops:
        if _has_gaps(op) and uses[y := op.args[1]] > 2:
            if y not in packed:
                packed[y] = Value.new(y.shape, y.layout.dtype)
                found.append(into(None, "copy", y, packed[y].viewed(np.ravel)))
            op.args = (op.args[0], packed[y], *op.args[2:])
        found.append(op)
        written = {value.block.root for value in op.writes}
        packed = {y: copy for y, copy in packed.items() if y.block.root not in written}
    return found


def fold_additions(ops: list[Op]) -> list[Op]:
    """Where a product is only added to something, as a residual or a gradient is, let it start from that."""
    uses = Counter(block for op in ops for block in op.blocks())
    waiting: dict[Block, Op] = {}  # products whose operands are still as they were, by their result
    folded, found = set(), []
    for op in ops:
        if _is_native(op, "add") and (pair := _product_and_term(op, waiting)):
            product, term = pair
            x, y, _, out = product.args
            as_matrix = operator.methodcaller("reshape", out.shape)
            folded.add(product)
            op = into(None, "matmul", x, y, term.viewed(as_matrix), op.args[2].viewed(as_matrix))
        found.append(op)
        used, written = set(op.blocks()), {value.block.root for value in op.writes}
        waiting = {x: each for x, each in waiting.items() if x not in used and written.isdisjoint(_roots_read(each))}
        if _is_native(op, "matmul") and op.args[2] is None and len(op.args[3].shape) == 2:
            block = op.args[3].block
            if uses[block] == 2 and not (block.escapes or block.tensor or block.family):
                waiting[block] = op
    return [op for op in found if op not in folded]


def _roots_read(product: Op) -> set[Block]:
    return {value.block.root for value in product.args[:2]}


def _product_and_term(addition: Op, waiting: dict[Block, Op]) -> tuple[Op, Value] | None:
    x, y, out = addition.args
    for made, term in (x, y), (y, x):
        if (
            isinstance(made, Value)
            and isinstance(term, Value)
            and made.block in waiting
            and term.block is not made.block
        ):
            product = waiting[made.block]
            result = product.args[3]
            is_whole = made.offset == result.offset and made.layout.size == result.layout.size
            are_dense = all(
                each.layout.is_contiguous and each.layout.dtype == result.layout.dtype for each in (made, term, out)
            )
            # Columns that do not fill their lanes are done twice, and would be added twice.
            if is_whole and are_dense and result.shape[1] % NARROW == 0 and out.block.root not in _roots_read(product):
                return product, term
    return None
