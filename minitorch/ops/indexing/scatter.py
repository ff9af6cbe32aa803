"""Writing by tensors of positions.

Each in-place form checks its arguments, and turns them into an index and values. The plain form applies it to a copy.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

from ...backend.arrays import Index, coordinates
from ...backend.devices import device_of
from ...core import basics
from ...core.basics import named
from ...core.indexed import pick
from ...core.mutation import EVERYTHING, write
from ...core.state import is_tensor
from ..api import op
from ..checks import (
    axis_of,
    broadcasts_to,
    checked_positions,
    require_positions,
    require_same_device,
    require_same_dtype,
)
from ..elementwise.compare import _where
from ..elementwise.convert import to
from ..operands import Number
from ..shape.axes import _at_least, broadcast_tensors
from ..shape.join import cat
from ..shape.reshaping import _reshape, flatten
from ..shape.windows import select
from .accumulate import combine_
from .brackets import ALL, _as_value, _assign, _fitted, _picked_shape, _slice, _target
from .gather import _along, _checked, _grid, _require_mask, _require_vector, unravel_index

if TYPE_CHECKING:
    from ..._tensor import Tensor

__all__ = [ "fill",
    "index_add", "index_copy", "index_fill", "index_put", "index_put_", "index_reduce", "masked_scatter", "put",
    "scatter", "scatter_add", "scatter_reduce", "select_scatter", "slice_scatter",
]  # fmt: skip

_REDUCTIONS = ("sum", "prod", "mean", "amax", "amin")


def _copy(input: Tensor) -> Tensor:
    return basics.copy(input, "C")


def _require_choice(function: str, reduce: str, choices: Sequence[str]) -> None:
    if reduce not in choices:
        raise RuntimeError(f"{function}() takes one of {', '.join(choices)} for reduce, but got {reduce!r}.")


def _require_alike(function: str, input: Tensor, source: Tensor) -> None:
    require_same_dtype(function, input, source)
    require_same_device(function, input, source)


def _elements(
    function: str, input: Tensor, dim: int, index: Tensor, src: Tensor | Number
) -> tuple[Tensor, Index, Tensor]:
    """The target, index and values of a scatter."""
    target = _at_least(input, 1)
    positions, shape = _along(function, target, dim, index), index._array.shape or (1,)
    if not is_tensor(src):
        return target, positions, basics.expand(to(_as_value(src, input), device_of(input._array)), shape)
    _require_alike(function, input, src)
    found = src._array.shape or (1,)
    if not index._array.size:
        return target, positions, _reshape(_slice(flatten(src), (slice(0),)), shape)
    if len(found) != len(shape) or any(size > limit for size, limit in zip(shape, found)):
        raise RuntimeError(f"{function}() needs src to cover the index, but got src {found} for index {shape}.")
    src = _at_least(src, 1)
    return target, positions, src if found == shape else _slice(src, tuple(map(slice, shape)))


@op
def scatter_(
    input: Tensor,
    dim: int,
    index: Tensor,
    src: Tensor | Number | None = None,
    *,
    value: Number | None = None,
    reduce: str | None = None,
) -> Tensor:
    """`scatter` in place."""
    source = value if src is None else src
    if source is None or (src is not None and value is not None):
        raise TypeError("scatter() needs either a tensor src or a number value.")
    target, positions, values = _elements("scatter", input, dim, index, source)
    name = "ScatterBackward0" if is_tensor(source) else "ScatterBackward1"
    if reduce is None:
        _assign(target, values, positions, name)
    else:
        _require_choice("scatter", reduce, ("add", "multiply"))
        combine_(target, positions, values, "sum" if reduce == "add" else "prod", name)
    return input


@op
def scatter(
    input: Tensor,
    dim: int,
    index: Tensor,
    src: Tensor | Number | None = None,
    *,
    value: Number | None = None,
    reduce: str | None = None,
) -> Tensor:
    """A copy with `src`, or one `value`, written where `gather` reads. For dim=1, `out[i, index[i, j]] = src[i, j]`.

    With `reduce="add"` or `"multiply"`, the values are combined with those already there.
    """
    return scatter_(_copy(input), dim, index, src, value=value, reduce=reduce)


@op
def scatter_add_(input: Tensor, dim: int, index: Tensor, src: Tensor) -> Tensor:
    """`scatter_add` in place."""
    combine_(*_elements("scatter_add", input, dim, index, src), "sum", "ScatterAddBackward0")
    return input


@op
def scatter_add(input: Tensor, dim: int, index: Tensor, src: Tensor) -> Tensor:
    """A copy with `src` added where `scatter` writes. A position named twice is added to twice."""
    return scatter_add_(_copy(input), dim, index, src)


@op
def scatter_reduce_(
    input: Tensor, dim: int, index: Tensor, src: Tensor, reduce: str, *, include_self: bool = True
) -> Tensor:
    """`scatter_reduce` in place."""
    reduce = {"max": "amax", "min": "amin"}.get(reduce, reduce)
    _require_choice("scatter_reduce", reduce, _REDUCTIONS)
    combine_(*_elements("scatter_reduce", input, dim, index, src), reduce, "ScatterReduceBackward0", include_self)
    return input


@op
def scatter_reduce(
    input: Tensor, dim: int, index: Tensor, src: Tensor, reduce: str, *, include_self: bool = True
) -> Tensor:
    """A copy in which each position holds the "sum", "prod", "mean", "amax" or "amin" of what is scattered to it.

    The input's own element takes part if `include_self`. Positions that are not named keep theirs.
    """
    return scatter_reduce_(_copy(input), dim, index, src, reduce, include_self=include_self)


def _slices(
    function: str, input: Tensor, dim: int, index: Tensor, source: Tensor, error: type[Exception]
) -> tuple[Tensor, Index, Tensor]:
    """The target, index and values for writing slice `i` of `source` at position `index[i]` of `dim`."""
    target, source = _at_least(input, 1), _at_least(source, 1)
    shape, found = target._array.shape, source._array.shape
    axis = axis_of(dim, len(shape))
    _require_vector(function, index)
    require_positions(index, function, "index")
    _require_alike(function, input, source)
    expected = (*shape[:axis], index._array.size, *shape[axis + 1 :])
    if found != expected:
        miscounted = len(found) != len(shape) or found[:axis] + found[axis + 1 :] == shape[:axis] + shape[axis + 1 :]
        kind = IndexError if miscounted and function == "index_copy" else RuntimeError
        raise kind(f"{function}() needs a source of shape {expected}, a slice for each position, but got {found}.")
    positions = _checked(function, input, index, shape[axis], error)
    return target, _grid(_reshape(positions, (found[axis], *[1] * (len(shape) - axis - 1))), axis, found), source


@op
def index_add_(input: Tensor, dim: int, index: Tensor, source: Tensor, *, alpha: Number = 1) -> Tensor:
    """`index_add` in place."""
    error = IndexError if input._array.ndim < 2 else RuntimeError
    target, positions, values = _slices("index_add", input, dim, index, source, error)
    values = values if alpha == 1 else values * to(_as_value(alpha, input), input.device)
    if axis_of(dim, target._array.ndim) == 0:  # whole rows are added sooner than their elements
        positions = (_reshape(positions[0], (len(values),)),)
    combine_(target, positions, values, "sum", "IndexAddBackward0")
    return input


@op
def index_add(input: Tensor, dim: int, index: Tensor, source: Tensor, *, alpha: Number = 1) -> Tensor:
    """A copy with `alpha` times slice `i` of `source` added at position `index[i]` of `dim`."""
    return index_add_(_copy(input), dim, index, source, alpha=alpha)


@op
def index_reduce_(
    input: Tensor, dim: int, index: Tensor, source: Tensor, reduce: str, *, include_self: bool = True
) -> Tensor:
    """`index_reduce` in place."""
    _require_choice("index_reduce", reduce, _REDUCTIONS[1:])
    parts = _slices("index_reduce", input, dim, index, source, IndexError)
    combine_(*parts, reduce, "IndexReduceBackward0", include_self)
    return input


@op
def index_reduce(
    input: Tensor, dim: int, index: Tensor, source: Tensor, reduce: str, *, include_self: bool = True
) -> Tensor:
    """Like `index_add`, but taking the "prod", "mean", "amax" or "amin", as `scatter_reduce` does."""
    return index_reduce_(_copy(input), dim, index, source, reduce, include_self=include_self)


@op
def index_copy_(input: Tensor, dim: int, index: Tensor, source: Tensor) -> Tensor:
    """`index_copy` in place."""
    target, positions, values = _slices("index_copy", input, dim, index, source, IndexError)
    _assign(target, values, positions, "IndexCopyBackward0")
    return input


@op
def index_copy(input: Tensor, dim: int, index: Tensor, source: Tensor) -> Tensor:
    """A copy with slice `i` of `source` written at position `index[i]` of `dim`."""
    return index_copy_(_copy(input), dim, index, source)


@op
def index_fill_(input: Tensor, dim: int, index: Tensor, value: Tensor | Number) -> Tensor:
    """`index_fill` in place."""
    target, filling = _at_least(input, 1), _as_value(value, input)
    axis = axis_of(dim, target._array.ndim)
    _require_vector("index_fill", index, RuntimeError)
    if filling._array.ndim:
        raise RuntimeError(f"index_fill() takes one number, but got shape {filling._array.shape}. Use index_copy().")
    if index._array.dtype.kind != "i":
        raise IndexError(f"index_fill() needs integer positions, but got {index.dtype}. Convert them with .long().")
    positions = _checked("index_fill", input, index, target._array.shape[axis], IndexError, negative=True).ravel()
    if filling._history() is not None:  # a position named twice is filled once, and counts once in the gradient
        positions = positions.unique()
    write(
        target, filling, (*[ALL] * axis, positions), "IndexFillBackward1" if is_tensor(value) else "IndexFillBackward0"
    )
    return input


@op
def index_fill(input: Tensor, dim: int, index: Tensor, value: Tensor | Number) -> Tensor:
    """A copy with the slices at positions `index` of `dim` set to `value`."""
    return index_fill_(_copy(input), dim, index, value)


@op
def index_put_(input: Tensor, indices: Sequence[Tensor], values: Tensor, accumulate: bool = False) -> Tensor:
    """`index_put` in place."""
    if not indices:
        raise RuntimeError("index_put() needs at least one tensor of positions.")
    require_same_dtype("index_put", input, values)
    # A 0-d position would give a view. As a vector of one it broadcasts just the same.
    target, positions = _target(input, tuple([x if x._array.dtype.kind == "b" else _at_least(x, 1) for x in indices]))
    shape = _picked_shape(target._array.shape, positions)
    values = _fitted(values, shape)
    if not accumulate:
        _assign(target, values, positions, "IndexPutBackward0")
        return input
    sizes = target._array.shape
    spare = len(sizes) - len(positions)
    named = [(part % max(size, 1)).reshape(*part.shape, *[1] * spare) for part, size in zip(positions, sizes)]
    rest = coordinates(sizes[len(positions) :], input.device)
    values = basics.expand(to(values, device_of(input._array)), shape)
    combine_(target, (*named, *rest), values, "sum", "IndexPutBackward0")
    return input


@op
def index_put(input: Tensor, indices: Sequence[Tensor], values: Tensor, accumulate: bool = False) -> Tensor:
    """A copy after `out[indices] = values`. With `accumulate` they are added, as often as a position is named."""
    return index_put_(_copy(input), indices, values, accumulate)


@op
def put_(input: Tensor, index: Tensor, source: Tensor, accumulate: bool = False) -> Tensor:
    """`put` in place."""
    _require_alike("put", input, source)
    if index._array.size != source._array.size:
        raise IndexError(
            f"put() needs a value for each of {index._array.size} positions, but got {source._array.size}."
        )
    target = _at_least(input, 1)
    flat = _checked("put", input, index, input._array.size, IndexError, negative=True).ravel()
    positions = unravel_index(flat, target._array.shape) if len(flat) else (flat,) * target._array.ndim
    if accumulate:
        combine_(target, positions, flatten(source), "sum", "PutBackward0")
    else:
        _assign(target, flatten(source), positions, "PutBackward0")
    return input


@op
def put(input: Tensor, index: Tensor, source: Tensor, accumulate: bool = False) -> Tensor:
    """A copy with `source` written, or with `accumulate` added, where `take` reads."""
    return put_(_copy(input), index, source, accumulate)


@op
def masked_scatter_(input: Tensor, mask: Tensor, source: Tensor) -> Tensor:
    """`masked_scatter` in place."""
    _require_mask("masked_scatter", input, mask)
    _require_alike("masked_scatter", input, source)
    if not broadcasts_to(mask._array.shape, input._array.shape):
        raise RuntimeError(f"A mask of shape {mask._array.shape} does not broadcast to shape {input._array.shape}.")
    chosen, supply = basics.expand(mask, input._array.shape), source._array.size

    def too_few(count: int) -> RuntimeError:
        return RuntimeError(f"masked_scatter() has {count} places to fill, but only {supply} values.")

    # Each place takes the value whose number, counting from 1, is that of the true elements so far.
    numbers = checked_positions(flatten(chosen).cumsum(0), 0, supply + 1, too_few)
    values = pick(cat([flatten(input)[:1], flatten(source)]), (_reshape(numbers, input._array.shape),))
    write(input, _where(chosen, values, input), EVERYTHING, "MaskedScatterBackward0")
    return input


@op
def masked_scatter(input: Tensor, mask: Tensor, source: Tensor) -> Tensor:
    """A copy in which the places where `mask` is true take the first elements of `source`, in order."""
    return masked_scatter_(_copy(broadcast_tensors(input, mask)[0]), mask, source)


def _replace(function: str, part: Tensor, src: Tensor) -> None:
    if src._array.shape != part._array.shape:
        raise RuntimeError(f"{function}() needs src of shape {part._array.shape}, but got {src._array.shape}.")
    write(part, src)


@op
def select_scatter(input: Tensor, src: Tensor, dim: int, index: int) -> Tensor:
    """A copy with `src` in place of `select(input, dim, index)`."""
    result = _copy(input)
    _replace("select_scatter", select(result, dim, index), src)
    return named(result, "SelectScatterBackward0")


@op
def slice_scatter(
    input: Tensor, src: Tensor, dim: int = 0, start: int | None = None, end: int | None = None, step: int = 1
) -> Tensor:
    """A copy with `src` in place of the slice `start:end:step` of `dim`."""
    if step < 1:
        raise RuntimeError(f"slice_scatter() needs a positive step, but got {step}.")
    result = _copy(input)
    _replace("slice_scatter", result[(*[ALL] * axis_of(dim, input._array.ndim), slice(start, end, step))], src)
    return named(result, "SliceScatterBackward0")


@op
def fill(input: Tensor, value: Tensor | complex) -> Tensor:
    """A copy with `value` everywhere."""
    return _copy(input).fill_(value)
