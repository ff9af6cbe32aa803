"""Which of the ordinary operations take ragged tensors, beyond the elementwise ones, and what they then call.

Operations are named through `Tensor`, whose methods are the same objects as the top-level functions.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from .._tensor import Tensor
from ..ops.creation import factories
from ..ops.elementwise import compare
from ..ops.neural import piecewise
from ..ops.random import draws
from ..ops.shape import join as dense_join
from . import along, comparing, indexing, join, reduce, reshape
from .broadcast import broadcasting, map_flat_values
from .state import AnyTensor, UsuallyRagged, layers
from .tensor import RaggedTensor, applies_to_flat_values, implements

_FUNCTIONS: dict[Callable[..., Any], Callable[..., Any]] = {
    dense_join.cat: join.cat,
    dense_join.stack: join.stack,
    Tensor.tile: join.tile,
    Tensor.flatten: reshape.flatten,
    Tensor.unsqueeze: reshape.unsqueeze,
    Tensor.squeeze: reshape.squeeze,
    Tensor.flip: reshape.flip,
    Tensor.index_select: indexing.index_select,
    Tensor.nonzero: comparing.nonzero,
    Tensor.equal: comparing.equal,
    Tensor.allclose: comparing.allclose,
    Tensor.numel: RaggedTensor.numel,
    Tensor.sum: reduce.sum,
    Tensor.prod: reduce.prod,
    Tensor.mean: reduce.mean,
    Tensor.var: reduce.var,
    Tensor.std: reduce.std,
    Tensor.amax: reduce.amax,
    Tensor.amin: reduce.amin,
    Tensor.max: reduce.max,
    Tensor.min: reduce.min,
    Tensor.argmax: reduce.argmax,
    Tensor.argmin: reduce.argmin,
    Tensor.any: reduce.any,
    Tensor.all: reduce.all,
    Tensor.logsumexp: reduce.logsumexp,
    Tensor.count_nonzero: reduce.count_nonzero,
    Tensor.softmax: along.softmax,
    Tensor.log_softmax: along.log_softmax,
    Tensor.cumsum: along.cumsum,
}
_ON_FLAT_VALUES: list[Callable[..., Any]] = [
    *(Tensor.clone, Tensor.contiguous, Tensor.cpu, Tensor.cuda),
    *(Tensor.bool, Tensor.int, Tensor.long, Tensor.half, Tensor.float, Tensor.double),
    *(factories.empty_like, factories.zeros_like, factories.ones_like, factories.full_like),
    *(draws.rand_like, draws.randn_like),
]

for operation, function in _FUNCTIONS.items():
    implements(operation)(function)
for operation in _ON_FLAT_VALUES:
    applies_to_flat_values(operation)


@implements(compare.where)
def _where(condition: AnyTensor, input: object = None, other: object = None) -> Any:
    if input is None and other is None:
        return comparing.nonzero(condition, as_tuple=True)
    return broadcasting(compare.where, condition, input, other)


@implements(Tensor.matmul)
def _matmul(input: AnyTensor, other: AnyTensor) -> UsuallyRagged:
    if layers(input)[1].ndim < 2 or not isinstance(other, Tensor) or other.ndim > 2:
        raise ValueError(
            "matmul() takes a ragged tensor with a uniform last dimension, and then a dense vector or matrix, "
            f"but got shapes {tuple(input.shape)} and {tuple(other.shape)}."
        )
    return map_flat_values(Tensor.matmul, input, other)


@implements(piecewise.prelu)
def _prelu(input: AnyTensor, weight: Tensor) -> UsuallyRagged:
    if weight.numel() != 1:
        raise ValueError(f"prelu() takes one slope for a ragged tensor, which has no channels, not {weight.numel()}.")
    return map_flat_values(piecewise.prelu, input, weight)
