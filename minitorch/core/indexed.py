"""Gradients that are mostly zero, kept as their nonzero part until they are added to something.

Without this, each `x[t]` in a loop would fill a gradient as large as `x`, and each step of an embedding a
gradient as large as its table.
"""

from __future__ import annotations

import operator
from collections.abc import Callable
from typing import Any, ClassVar

import numpy as np

from ..backend.arrays import Array, Index, Shape
from ..backend.devices import run_beside
from ..backend.dtypes import Storage
from ..kernels.segments import indexed as kernels
from .mode import mode, read
from .primitive import Primitive, Trait
from .state import is_tensor, unwrap, wrap


class IndexedGradient:
    """A gradient of shape `shape` that is zero, except for `values` added at `index` by the routine `add`."""

    def __init__(self, values: Any, index: Index, shape: Shape, add: kernels.Adder = kernels.add_at_index) -> None:
        self.values = values
        self.index = index
        self.shape = shape
        self.add = add

    @property
    def dtype(self) -> Storage:
        storage: Storage = unwrap(self.values).dtype
        return storage

    def add_to(self, total: Any) -> None:
        add_at(total, self.index, self.values, self.add)

    def dense(self) -> Any:
        return spread(self.values, self.index, self.shape, self.add)

    def conj(self) -> IndexedGradient:
        return IndexedGradient(self.values.conj(), self.index, self.shape, self.add)


class Rows(IndexedGradient):
    """A gradient that is zero outside some rows. `distinct` promises that they ascend without repeats."""

    def __init__(self, values: Any, rows: Any, shape: Shape, distinct: bool = False) -> None:
        super().__init__(values, (rows,), shape, kernels.add_once if distinct else kernels.add_rows)
        self.rows = rows
        self.distinct = distinct


class SparseRows(Rows):
    """Rows that stay apart all the way into `.grad`, so that an optimizer visits only them. They are bare arrays."""

    publish: ClassVar[Callable[[SparseRows], object]]  # as the user sees them; the sparse package sets this

    def __init__(self, values: Any, rows: Any, shape: Shape, distinct: bool = False) -> None:
        values, rows = [read(x, "A sparse gradient") if is_tensor(x) else x for x in (values, rows)]
        super().__init__(values, rows, shape, distinct)

    def coalesced(self) -> tuple[Array, Array]:
        """The distinct rows, and the total for each."""
        if self.distinct:
            return self.rows, self.values
        return run_beside(self.values, kernels.coalesced, self.rows, self.values)

    def __add__(self, other: SparseRows) -> SparseRows:
        values = run_beside(self.values, np.concatenate, [self.values, other.values])
        return SparseRows(values, run_beside(values, np.concatenate, [self.rows, other.rows]), self.shape)


class SealedRows(SparseRows):
    """A sparse gradient that `capture` can pass from an embedding to an optimizer, as one object.

    Its number of rows depends on values, so its parts cannot be tensors in a program of fixed shapes. Any other use of
    them is reported to the interpreters as a `read`.
    """

    def __init__(self, inside: SparseRows) -> None:
        self.inside = inside if inside.distinct else SparseRows(inside.values.copy(), inside.rows.copy(), inside.shape)
        self.shape, self.distinct = inside.shape, inside.distinct

    @property
    def dtype(self) -> Storage:
        return self.inside.dtype

    def __getattr__(self, name: str) -> Any:
        if name not in ("values", "rows", "index", "add"):
            raise AttributeError(name)
        read(wrap(self.inside.values), "A sparse gradient")
        return getattr(self.inside, name)


_sealing = Primitive("sealed", lambda function, *args: ((), function(*args)), Trait.RESIDUALS)


def _unseen(function: Callable[..., Any], *args: Any) -> Any:
    """`function(*args)`, as the residuals of a primitive, which interpreters pass on without looking into them."""
    return _sealing(function, *args)[1]


def sealed(vjp: Callable[..., Any], *args: Any) -> SparseRows:
    """What `vjp` gives for the arrays of these tensors, which are on the host."""
    rows: SparseRows = _unseen(lambda *arrays: SealedRows(vjp(*arrays)), *args)
    return rows


def rows_to_update(grad: SparseRows) -> tuple[Array, Array]:
    """`grad.coalesced()`, for the operands of a primitive and nothing else."""
    if not (mode.interpreters and isinstance(grad, SealedRows)):
        return grad.coalesced()
    both = _unseen(SparseRows.coalesced, grad)
    return _unseen(operator.getitem, both, 0), _unseen(operator.getitem, both, 1)


_INDEXED = Trait.NESTED | Trait.LINEAR

pick: Primitive = Primitive(
    "index", kernels.picked, _INDEXED, x=lambda grad, index, x_shape: IndexedGradient(grad, index, x_shape)
)
spread = Primitive(
    "spread", kernels.spread, _INDEXED, grad_fn="IndexPutBackward0", values=lambda grad, index: pick(grad, index)
)
add_at = Primitive(
    "add_at", lambda total, index, values, add: add(total, index, values), Trait.NESTED, writes=["total"]
)
