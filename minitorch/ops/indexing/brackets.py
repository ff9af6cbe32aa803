"""Reading and writing with square brackets.

As in PyTorch, integers, slices and `None` apply first and give a view. Any lists, masks and tensors of
positions then pick from that view, and give a copy.
"""

from __future__ import annotations

import math
import operator
from typing import TYPE_CHECKING, Any, NoReturn

import numpy as np

from ...backend import dtypes
from ...backend.arrays import Array, Index, Shape
from ...backend.data import to_array
from ...backend.devices import device_of, move, on_host
from ...backend.formats import address, blocks_overlap
from ...core import basics
from ...core.indexed import IndexedGradient, Rows, pick
from ...core.mutation import EVERYTHING, write
from ...core.primitive import Primitive, Trait
from ...core.state import TensorState, is_tensor
from ..api import op
from ..checks import broadcasts_to, checked_positions, integer, outside
from ..operands import Number, Operand
from ..shape.reshaping import _reshape
from .segments import take_rows

if TYPE_CHECKING:
    from ..._tensor import Tensor

ALL = slice(None)
_BOUNDS = {int, type(None)}

# An index that ends in `...` gives a 0-d view where NumPy would give a copy of one element.
_slice = Primitive(
    "slice",
    lambda x, index: x[index],
    Trait.VIEW | Trait.LINEAR,
    x=lambda grad, index, x_shape: IndexedGradient(grad, index, x_shape),
)


# From about this many elements on, adding up a gradient row by row beats adding each element on its own.
_MANY_ELEMENTS = 2**12


def getitem(input: Tensor, key: Any) -> Tensor:
    """`input[key]`."""
    if simple := _simple(key, input._array.shape):
        try:
            return _slice.named(simple[1])(input, simple[0])
        except OverflowError:  # CuPy wants bounds that fit in 64 bits, and `_parse` sees to that
            pass
    if positions := _only_positions(key, input._array):
        return _picked(input, positions)
    basic, positions, name = _parse(key, input._array)
    if not positions:
        return _slice.named(name)(input, basic)
    return _picked(input if name == "AliasBackward0" else _slice(input, basic), positions)


def _picked(input: Tensor, positions: Index) -> Tensor:
    """`input[positions]`, for positions that have been checked."""
    array, rows = input._array, positions[0]
    if len(positions) == 1 and array.ndim > 1 and math.prod(rows.shape) * array.size > _MANY_ELEMENTS * len(array):
        return take_rows.named("IndexBackward0")(input, rows % len(array), Rows)
    return pick(input, positions)


def setitem(input: Tensor, key: Any, value: Any) -> None:
    """`input[key] = value`."""
    value = _as_value(value, input)
    if simple := _simple(key, input._array.shape):
        _overwrite(input, value, simple[0], "CopySlices")
        return
    target, positions = _target(input, key)
    if not positions:
        _overwrite(target, value, EVERYTHING, "CopySlices")
        return
    if value._array.ndim and value._array.dtype != input._array.dtype:
        raise RuntimeError(
            f"Cannot assign {value.dtype} values at positions of a {input.dtype} tensor. Convert them with .to()."
        )
    _assign(target, _fitted(value, _picked_shape(target._array.shape, positions)), positions, "IndexPutBackward0")


def delitem(input: Tensor, key: Any) -> NoReturn:
    """`del input[key]`, which a tensor's fixed size rules out."""
    raise TypeError("Cannot delete elements from a tensor. Select those to keep instead, with a slice or a mask.")


def _target(input: Tensor, key: Any) -> tuple[Tensor, Index]:
    """The view of `input` that a key leads to, and the positions that it names in that view."""
    basic, positions, name = _parse(key, input._array)
    return input if name == "AliasBackward0" else _slice(input, basic), positions


def _overwrite(target: Tensor, value: Tensor, index: Index, name: str) -> Tensor:
    """Write `value` over the part of `target` that integers and slices name."""
    part, source = target._array[index], value._array
    if source.ndim and source.shape != part.shape:
        value = _fitted(value, part.shape)
    if value._writes is target._writes and source.ndim:
        same = address(part) == address(source) and (part.shape, part.strides) == (source.shape, source.strides)
        if not same:
            value = _apart(value, target, part)
    if index is EVERYTHING or target._array.flags.c_contiguous:
        return write(target, value, index, name)
    return write(_slice(target, index), value, EVERYTHING, name)  # part of an expand() may well be writable


def _assign(target: Tensor, value: Tensor, positions: Index, name: str) -> None:
    """Write `value` at positions that have been checked, and whose shape it fits."""
    write(target, _apart(value, target, target._array), positions, name)


def _apart(value: Tensor, target: Tensor, region: Array) -> Tensor:
    """`value`, copied if it shares memory with `target`. As in PyTorch, it may not plainly overlap what is written."""
    if value._writes is not target._writes:
        return value
    if value._array.ndim and blocks_overlap(value._array, region):
        raise RuntimeError("Cannot write a tensor into memory that it overlaps. Assign a .clone() of it.")
    return basics.copy(value, "K")


@op
def copy_(input: Tensor, src: Operand, non_blocking: bool = False) -> Tensor:
    """Overwrite every element with `src`, which is broadcast, converted and moved to fit."""
    return _overwrite(input, _as_value(src, input), EVERYTHING, "CopyBackwards")


@op
def fill_(input: Tensor, value: Tensor | Number | str) -> Tensor:
    """Set every element to `value`."""
    filling = _as_value(value, input)
    if filling._array.ndim:
        raise RuntimeError(f"fill_() takes one number, but got shape {filling._array.shape}. Use copy_().")
    return write(input, filling, EVERYTHING, "FillBackward2")


@op
def zero_(input: Tensor) -> Tensor:
    """Set every element to zero."""
    return write(input, _as_value(0, input), EVERYTHING, "ZeroBackward0")


def _as_value(value: Any, target: Tensor) -> Tensor:
    if is_tensor(value):
        return value
    storage = target._array.dtype
    if value.__class__ in (float, int) and storage.char in "fd" and abs(value) < 2**63:
        return basics.constant(np.array(value, storage))
    if storage.char == "f" and isinstance(value, float) and float(np.finfo(storage).max) < abs(value) < np.inf:
        raise RuntimeError(f"{value} cannot be converted to {target.dtype} without overflow.")
    if storage.char == "B" and isinstance(value, int) and -256 < value < 0:
        value += 256
    if isinstance(value, complex) and storage.kind not in "cb":
        raise RuntimeError(f"Cannot store the complex number {value} in a {target.dtype} tensor. Use its .real.")
    if not isinstance(value, bool | int | float | complex | str | np.generic):
        raise TypeError(f"Cannot assign a {type(value).__name__} to a tensor. Convert it with minitorch.tensor(...).")
    return basics.constant(to_array(value, dtypes.from_storage(storage)))


def _fitted(value: Tensor, shape: Shape) -> Tensor:
    """`value` ready to be broadcast into a region of `shape`. Spare leading dimensions of size 1 are dropped."""
    found = value._array.shape
    spare = max(len(found) - len(shape), 0)
    if not broadcasts_to(found, (1,) * spare + shape):
        raise RuntimeError(f"Cannot assign a value of shape {found} to a part of shape {shape}: it does not broadcast.")
    return _reshape(value, found[spare:]) if spare else value


def _simple(key: Any, shape: Shape) -> tuple[Index, str] | None:
    """The index and name for the commonest keys: Python integers within bounds, and slices of them without a step."""
    if type(key) is int and shape and -shape[0] <= key < shape[0]:
        return (key, ...), "SelectBackward0"
    parts = key if type(key) is tuple else (key,)
    if len(parts) > len(shape):
        return None
    name = "AliasBackward0"
    for part, size in zip(parts, shape):
        if type(part) is int and -size <= part < size:
            name = "SelectBackward0"
        elif type(part) is slice and part.step is None and type(part.start) in _BOUNDS and type(part.stop) in _BOUNDS:
            name = "SliceBackward0" if part != ALL or len(parts) == 1 else name
        else:
            return None
    return (*parts, ...), name


def _only_positions(key: Any, array: Array) -> Index:
    """The positions, if the key is nothing but int64 tensors of one shape, as in `x[batch]` and `p[rows, labels]`."""
    parts = key if type(key) is tuple else (key,)
    if len(parts) > array.ndim or not all(isinstance(part, TensorState) for part in parts):
        return ()
    for part in parts:
        if part._array.dtype != np.int64 or not part._array.ndim or part._array.shape != parts[0]._array.shape:
            return ()
        if device_of(part._array) is not device_of(array):
            return ()
    return tuple([_in_bounds(part, axis, array.shape[axis]) for axis, part in enumerate(parts)])


def _in_bounds(positions: Tensor, axis: int, size: int) -> Tensor:
    def out_of_bounds(stray: int) -> IndexError:
        return IndexError(f"Index {stray} is out of bounds for dimension {axis} with size {size}.")

    return checked_positions(positions, -size, size, out_of_bounds)


def _parse(key: Any, array: Array) -> tuple[Index, Index, str]:
    """Check a key, and split it into the index of a view, the positions to pick from that, and a name."""
    parts = [_plain(part, array) for part in _parts(key)]
    spans = [0 if part is None or part is ... else part.ndim if _is_mask(part) else 1 for part in parts]
    if sum(spans) > array.ndim:
        remedy = " Use .item() for the number in a 0-d tensor." if not array.ndim else ""
        raise IndexError(f"Too many indices ({sum(spans)}) for a tensor of shape {array.shape}.{remedy}")
    basic: list[Any] = []
    positions: list[Any] = []
    name, axis, skipped, picks = "AliasBackward0", 0, array.ndim - sum(spans), False
    for part, span in zip(parts, spans):
        if type(part) is int:
            _check_position(part if not -array.shape[axis] <= part < array.shape[axis] else None, axis, array)
            basic.append(part)
            name = "SelectBackward0"
        elif type(part) is slice:
            basic.append(part)
            positions.append(ALL)
            name = "SliceBackward0" if part != ALL or len(parts) == 1 else name
        elif part is ...:
            basic += [ALL] * skipped
            positions += [ALL] * skipped
            span, skipped = skipped, 0
        elif part is None or not span:  # True and False add a dimension too, and keep all or none of it
            basic.append(None)
            positions.append(ALL if part is None else np.nonzero(part[None])[0])
            name, picks = "UnsqueezeBackward0", picks or part is not None
        else:
            basic += [ALL] * span
            positions += _positions(part, axis, array)
            picks = True
        axis += span
    if picks:
        while positions[-1] is ALL:
            positions.pop()
        _picked_shape((0,) * len(positions), tuple(positions))
    return (*basic, ...), tuple(positions) if picks else (), name


def _parts(key: Any) -> tuple[Any, ...]:
    """A short list of lists, slices or tensors counts as a tuple, an old NumPy habit that PyTorch keeps."""
    if isinstance(key, list) and len(key) < 32:
        nested = (list, tuple, slice, TensorState, np.ndarray, type(None), type(...))
        return tuple(key) if any(isinstance(part, nested) for part in key) else (key,)
    return key if isinstance(key, tuple) else (key,)


def _plain(part: Any, array: Array) -> Any:
    """One part of a key as an int, a slice of ints, None, `...`, or an array on the device of `array`."""
    if type(part) is int or part is None or part is ...:
        return part
    if type(part) is slice:
        bounds = [None if end is None else integer(end, "A slice bound") for end in (part.start, part.stop, part.step)]
        if bounds[2] is not None and bounds[2] < 1:
            raise ValueError(f"A slice's step must be greater than zero, but got {bounds[2]}. To reverse, use flip().")
        return slice(*[end and max(-(2**62), min(end, 2**62)) for end in bounds])
    if isinstance(part, TensorState):
        if on_host(array) and not on_host(part._array):
            raise RuntimeError(f"Cannot index a tensor on cpu with positions on {device_of(part._array)}.")
        index = part._array.copy()  # the gradient needs these positions, whatever happens to the tensor
    elif isinstance(part, bool | list | tuple | range | np.ndarray | np.generic):
        index = to_array(part)
        index = index.astype(np.int64) if not index.size or index.dtype.kind == "i" else index
    elif hasattr(part, "__index__"):
        return operator.index(part)
    else:
        error = TypeError if isinstance(part, str) else IndexError
        raise error(f"A tensor is indexed by integers, slices, None, ... and tensors, but got {part!r}.")
    if index.dtype.kind not in "biu":
        found = dtypes.from_storage(index.dtype)
        raise IndexError(f"Positions must be integers or a bool mask, but got {found}. Convert them with .long().")
    if index.dtype == np.uint8 and (index.ndim or isinstance(part, TensorState)):
        index = index.astype(bool)
    return int(index) if not index.ndim and not _is_mask(index) else move(index, device_of(array))


def _is_mask(part: Any) -> bool:
    return hasattr(part, "dtype") and part.dtype.kind == "b"


def _positions(part: Array, axis: int, array: Array) -> tuple[Array, ...]:
    """An array of positions for each axis, from `axis` on, that `part` indexes."""
    if not _is_mask(part):
        _check_position(outside(part, -array.shape[axis], array.shape[axis]), axis, array)
        return (part.astype(np.int64),)
    if part.shape != array.shape[axis : axis + part.ndim]:
        raise IndexError(f"A mask of shape {part.shape} does not match shape {array.shape} from dimension {axis} on.")
    return np.nonzero(part)


def _check_position(stray: int | None, axis: int, array: Array) -> None:
    if stray is not None:
        raise IndexError(f"Index {stray} is out of bounds for dimension {axis} with size {array.shape[axis]}.")


def _picked_shape(shape: Shape, positions: Index) -> Shape:
    """The shape of `x[positions]`. Arrays side by side keep their place, and scattered ones go first."""
    axes = [axis for axis, part in enumerate(positions) if part is not ALL]
    shapes = [positions[axis].shape for axis in axes]
    try:
        picked = shapes[0] if len(set(shapes)) == 1 else np.broadcast_shapes(*shapes)
    except ValueError:
        raise IndexError(f"Index tensors of shapes {', '.join(map(str, shapes))} do not broadcast together.") from None
    rest = [size for axis, size in enumerate(shape) if axis not in axes]
    place = axes[0] if axes[-1] - axes[0] < len(axes) else 0
    return (*rest[:place], *picked, *rest[place:])
