"""Products of matrices whose shapes differ from one row of the batch to the next."""

from __future__ import annotations

from .._tensor import Tensor
from ..backend.devices import CPU, move
from ..kernels.segments.stacks import Products
from ..ops.checks import require_same_device, require_same_dtype
from ..ops.indexing.segments import multiply_each
from .axes import widths_of
from .broadcast import map_flat_values
from .partition import Partition, require_same_rows
from .state import AnyTensor, UsuallyRagged, folded, layers, levels


def matmul(input: AnyTensor, other: AnyTensor) -> UsuallyRagged:
    """The product of each matrix in the last two dimensions with its fellow. A dense operand broadcasts.

    So (batch, None, size) times (batch, size, None) is (batch, None, None): the scores within each row.
    """
    if isinstance(other, Tensor) and other.ndim <= 2 <= layers(input)[1].ndim:
        return map_flat_values(Tensor.matmul, input, other)
    return multiply(_stacked_like(input, other), _stacked_like(other, input))


def _stacked_like(operand: AnyTensor, other: AnyTensor) -> AnyTensor:
    batch = [size for size in other.shape[:-2] if size is not None]
    if isinstance(operand, Tensor) and 2 <= operand.ndim <= len(batch) + 2 == other.ndim:
        return operand.expand(*batch, -1, -1)
    return operand


def multiply(input: AnyTensor, other: AnyTensor, transposed: bool = False) -> UsuallyRagged:
    """`input @ other`, or with `transposed` `input @ other.mT`, for operands with the same batch dimensions."""
    shapes = f"shapes {tuple(input.shape)} and {tuple(other.shape)}"
    if not 2 < input.ndim == other.ndim:
        raise ValueError(
            f"matmul() takes ragged tensors as batches of matrices, with equally many dimensions, but got {shapes}. "
            "Make a row a matrix with .unsqueeze(1) or .unsqueeze(-1), or multiply the .values."
        )
    (*batch, rows, depth), x = levels(input, input.ndim - 1)
    (*others, down, across), y = levels(other, other.ndim - 1)
    require_same_device("matmul", x, y)
    require_same_dtype("matmul", x, y)
    require_same_rows(tuple(batch), tuple(others), "matmul() needs the same batch dimensions")
    rule = "matmul() needs matrices in the last two dimensions"
    heights, depths = rows.lengths, widths_of(rows, depth, rule)
    needed, widths = (down.lengths, widths_of(down, across, rule))[:: -1 if transposed else 1]
    if (misfits := (depths != needed) & (heights > 0)).any():
        place = int(misfits.argmax())
        raise RuntimeError(
            f"matmul() cannot multiply {shapes}: matrix {place} of the first has {int(depths[place])} columns, and "
            f"that of the second {int(needed[place])} rows."
        )
    columns = Partition.from_lengths(rows.repeat(widths), (down if transposed else across).width)
    products = Products(move(heights, CPU), move(needed, CPU), move(widths, CPU), (False, transposed, False))
    return folded([*batch[1:], rows, columns], multiply_each(x, y, products))
