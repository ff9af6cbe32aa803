"""Which of the ordinary operations take ragged tensors, beyond the elementwise ones, and what they then call.

Operations are named through `Tensor`, whose methods are the same objects as the top-level functions.
"""

from __future__ import annotations

import functools
from collections.abc import Callable
from typing import Any

from .._tensor import Tensor
from ..ops.api import ELEMENTWISE
from ..ops.creation import factories
from ..ops.elementwise import compare
from ..ops.neural import piecewise
from ..ops.random import draws
from ..ops.reduction import norms
from ..ops.shape import join as dense_join
from ..ops.shape.axes import broadcast_tensors
from . import along, assignment, axes, comparing, indexing, join, products, reduce, reshape
from .broadcast import broadcasting, map_flat_values
from .state import AnyTensor, UsuallyRagged, layers
from .tensor import RaggedTensor, applies_along_values, applies_as_written, applies_to_flat_values, implements

_FUNCTIONS: dict[Callable[..., Any], Callable[..., Any]] = {
    dense_join.cat: join.cat,
    dense_join.stack: join.stack,
    Tensor.tile: join.tile,
    Tensor.flatten: reshape.flatten,
    Tensor.unsqueeze: reshape.unsqueeze,
    Tensor.squeeze: reshape.squeeze,
    Tensor.flip: reshape.flip,
    Tensor.reshape: reshape.reshape,
    Tensor.view: reshape.view,
    Tensor.permute: axes.permute,
    Tensor.transpose: axes.transpose,
    dense_join.split: join.split,
    Tensor.chunk: join.chunk,
    Tensor.unbind: join.unbind,
    Tensor.__getitem__: indexing.getitem,
    Tensor.matmul: products.matmul,
    Tensor.bmm: lambda input, mat2: products.multiply(input, mat2),
    broadcast_tensors: functools.partial(broadcasting, broadcast_tensors),
    Tensor.norm: reduce.norm,
    norms.vector_norm: reduce.vector_norm,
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
    Tensor.triu: along.triu,
    Tensor.tril: along.tril,
    Tensor.type_as: lambda input, other: input.to(other.device, other.dtype),
    Tensor.view_as: functools.partial(reshape.shaped_as, reshape.view),
    Tensor.reshape_as: functools.partial(reshape.shaped_as, reshape.reshape),
    Tensor.expand_as: lambda input, other: broadcast_tensors(input, other)[0],
}
_ON_FLAT_VALUES: list[Callable[..., Any]] = [
    *(Tensor.clone, Tensor.contiguous, Tensor.cpu, Tensor.cuda),
    *(Tensor.bool, Tensor.int, Tensor.long, Tensor.half, Tensor.float, Tensor.double),
    *(factories.empty_like, factories.zeros_like, factories.ones_like, factories.full_like),
    *(draws.rand_like, draws.randn_like),
]
_ASKED_OF_VALUES: list[Callable[..., Any]] = [
    *(Tensor.is_floating_point, Tensor.is_complex),
    *(Tensor.new_empty, Tensor.new_zeros, Tensor.new_ones, Tensor.new_full, Tensor.new_tensor),
]
_FILLING = ("copy_", "fill_", "zero_", "normal_", "uniform_")
_ALONG_VALUES: dict[Callable[..., Any], Callable[..., Any] | None] = {
    Tensor.sort: along.sort,
    Tensor.argsort: along.argsort,
    Tensor.topk: along.topk,
    Tensor.gather: along.gather,
    **dict.fromkeys([Tensor.unflatten, Tensor.narrow, Tensor.select, Tensor.cumprod]),
}


def _ask_values(operation: Callable[..., Any], input: RaggedTensor, /, *args: Any, **kwargs: Any) -> Any:
    return operation(input.flat_values, *args, **kwargs)


for operation in _ASKED_OF_VALUES:
    implements(operation)(functools.partial(_ask_values, operation))
for operation, function in _FUNCTIONS.items():
    implements(operation)(function)
for operation in _ON_FLAT_VALUES:
    applies_to_flat_values(operation)
for operation, along_rows in _ALONG_VALUES.items():
    applies_along_values(operation, along_rows)
for name in dir(Tensor):
    if name.endswith("_") and (getattr(Tensor, name[:-1], None) in ELEMENTWISE or name in _FILLING):
        implements(getattr(Tensor, name))(functools.partial(assignment.in_place, getattr(Tensor, name)))
for operation in (Tensor.split, Tensor.swapaxes, Tensor.dist):
    applies_as_written(operation)


@implements(compare.where)
def _where(condition: AnyTensor, input: object = None, other: object = None) -> Any:
    if input is None and other is None:
        return comparing.nonzero(condition, as_tuple=True)
    return broadcasting(compare.where, condition, input, other)


@implements(piecewise.prelu)
def _prelu(input: AnyTensor, weight: Tensor) -> UsuallyRagged:
    if weight.numel() != 1 and layers(input)[1].ndim != 2:
        raise ValueError(
            f"prelu() takes one slope for a ragged tensor of shape {input.shape}, not {weight.numel()}. "
            "One of (batch, None, channels) may have a slope for each channel."
        )
    return map_flat_values(piecewise.prelu, input, weight)
