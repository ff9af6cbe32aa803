"""Applying an operation on dense tensors to the flat values of ragged ones."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import numpy as np

from .._tensor import Tensor
from ..backend.arrays import Array
from ..backend.nests import map_leaves
from ..core.indexed import Rows
from ..ops.indexing.segments import take_rows
from .nested_lists import convert
from .partition import Partition, require_same_rows
from .state import AnyTensor, RaggedState, UsuallyRagged, layers, levels, ragged, rank

if TYPE_CHECKING:
    from .tensor import RaggedTensor


def map_flat_values(op: Callable[..., Any], *args: Any, **kwargs: Any) -> UsuallyRagged:
    """Call `op` with each ragged argument replaced by its flat values, and give the result their rows.

    Ragged tensors in lists, tuples and dicts are replaced too. `op` must return a row for each value, in one tensor
    or in each of a tuple of them.
    """
    found: list[tuple[Partition, ...]] = []

    def flattened(arg: Any) -> Any:
        if isinstance(arg, RaggedState):
            found.append(arg._partitions)
            return arg._flat
        if type(arg) in (list, tuple):
            return type(arg)(map(flattened, arg))
        return {name: flattened(item) for name, item in arg.items()} if type(arg) is dict else arg

    args, kwargs = flattened(args), flattened(kwargs)
    if not found:
        return op(*args, **kwargs)
    for partitions in found[1:]:
        if len(partitions) != len(found[0]):
            raise ValueError(f"The ragged ranks must be equal, but are {len(found[0])} and {len(partitions)}.")
        for axis, (first, other) in enumerate(zip(found[0], partitions), 1):
            _require_equal(first, other, axis)
    result = op(*args, **kwargs)
    if isinstance(result, tuple) and all(isinstance(part, Tensor) and part.ndim for part in result):
        return map_leaves(lambda part: with_values(found[0], part), result)
    return with_values(found[0], result)


def values_under(model: AnyTensor, other: AnyTensor, rule: str) -> Tensor:
    """The flat values of `other`, which must have the rows of the ragged `model`. If not, `rule` opens the error."""
    partitions, depth = layers(model)[0], rank(model)
    if layers(other)[0] == partitions:
        return layers(other)[1]
    if other.ndim <= depth or rank(other) > depth:
        raise ValueError(f"{rule}, but got shapes {tuple(model.shape)} and {tuple(other.shape)}.")
    own, flat = levels(other, depth)
    require_same_rows(levels(model)[0], own, rule)
    return flat


def with_values(partitions: tuple[Partition, ...], values: Any) -> RaggedTensor:
    """A user's `values` under `partitions`, which they must fit."""
    total, given = partitions[-1].total, convert(values)
    if not given.ndim or len(given) != total:
        raise ValueError(f"The rows hold {total} values, but the new values have shape {tuple(given.shape)}.")
    return ragged([partition.to(given.device) for partition in partitions], given)


def broadcasting(op: Callable[..., Any], /, *args: Any, **kwargs: Any) -> Any:
    """Call `op`, which treats each element on its own, on operands that broadcast together. Some may be ragged."""
    operands = [*args, *kwargs.values()]
    nested = [operand for operand in operands if isinstance(operand, RaggedState)]
    if not nested:
        return op(*args, **kwargs)
    partitions, flat = nested[0]._partitions, nested[0]._flat
    for place, operand in enumerate(operands):
        if isinstance(operand, np.ndarray):
            operands[place] = convert(operand, device=flat.device)
    tensors = {place: x for place, x in enumerate(operands) if isinstance(x, Tensor | RaggedState._plain)}
    ndim = max(x.ndim for x in tensors.values())
    depth = max(ndim - x.ndim + rank(x) for x in tensors.values() if rank(x))
    # A dense operand that spans only the values' own dimensions broadcasts against them as it is.
    tensors = {place: x for place, x in tensors.items() if x.ndim >= ndim - depth}
    if all(x.ndim == ndim and layers(x)[0] == partitions for x in tensors.values()):
        flats = [layers(x)[1] for x in tensors.values()]
    else:
        partitions, flats = _aligned(list(tensors.values()), ndim, depth)
    for place, flat in zip(tensors, flats):
        operands[place] = flat
    result = op(*operands[: len(args)], **dict(zip(kwargs, operands[len(args) :])))
    return tuple(ragged(partitions, x) for x in result) if isinstance(result, tuple) else ragged(partitions, result)


def spread_over(model: AnyTensor, operand: AnyTensor) -> Tensor:
    """`operand` broadcast to the shape of `model`, as its flat values are laid out."""
    spread, flat = broadcasting(lambda x, like: x.expand(like.shape), operand, model), layers(model)[1]
    if spread.ndim != model.ndim or spread.numel() != flat.numel():
        raise RuntimeError(f"Cannot broadcast shape {tuple(operand.shape)} to shape {tuple(model.shape)}.")
    return layers(spread)[1].reshape(flat.shape)


def _aligned(tensors: list[AnyTensor], ndim: int, depth: int) -> tuple[tuple[Partition, ...], list[Tensor]]:
    """The `depth` partitions of the broadcast shape, and each tensor's flat values repeated to fill them.

    Going down the dimensions, `sources[i]` says which item of tensor `i` stands at each place of the result so
    far. It is None for as long as nothing of that tensor has been repeated.
    """
    if len({x.device for x in tensors}) > 1:
        found = " and ".join(dict.fromkeys(str(x.device) for x in tensors))
        raise RuntimeError(f"The operands must be on the same device, but found {found}. Move one with .to().")
    own, flats = zip(*(levels(x, depth - (ndim - x.ndim)) for x in tensors))
    single = Partition.uniform(1, 1, flats[0].device)
    padded = [(single,) * (depth + 1 - len(partitions)) + partitions for partitions in own]
    sources: list[Array | None] = [None] * len(tensors)
    result = []
    for axis, column in enumerate(zip(*padded)):
        seen = [p if s is None else Partition.from_lengths(p.lengths[s], p.width) for p, s in zip(column, sources)]
        fixed = [partition for partition in seen if partition.width != 1] or seen
        target = next((partition for partition in fixed if partition.width is None), fixed[0])
        for partition in fixed:
            _require_equal(partition, target, axis)
        for place, (partition, source) in enumerate(zip(column, sources)):
            if partition.width == 1 and target.width != 1:
                sources[place] = target.rows() if source is None else target.repeat(source)
            elif source is not None:
                sources[place] = target.walk(partition.starts[source])
        result.append(target)
    return tuple(result[1:]), [x if rows is None else take_rows(x, rows, Rows) for x, rows in zip(flats, sources)]


def _require_equal(first: Partition, other: Partition, axis: int) -> None:
    if difference := first.difference(other):
        if first.width is not None and other.width is not None and first.width != other.width:
            difference = f"one has size {first.width} and another {other.width}"
        raise ValueError(f"The operands must have the same row lengths, but in dimension {axis} {difference}.")
