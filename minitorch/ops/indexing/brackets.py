"""Reading and writing with square brackets.

As in PyTorch, integers, slices and `None` apply first and give a view. Any lists, masks and tensors of
positions then pick from that view, and give a copy.
"""

from __future__ import annotations

import operator
from typing import TYPE_CHECKING, Any, NoReturn, cast

import numpy as np

from ...backend import dtypes
from ...backend.arrays import Index, Shape
from ...backend.data import to_array
from ...backend.devices import device_of, on_host
from ...backend.errors import how_to_convert
from ...backend.formats import address, blocks_overlap
from ...backend.placeholders import has_values
from ...core import basics
from ...core.indexed import IndexedGradient, Rows, pick
from ...core.mutation import EVERYTHING, write
from ...core.primitive import Primitive, Trait
from ...core.state import TensorState, is_tensor
from ..api import Structured, op
from ..checks import broadcasts_to, checked_positions, integer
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


from_front = Primitive("from_front", lambda positions, size: positions % size, Trait.ELEMENTWISE)
_nonzero = Primitive(
    "nonzero", lambda x: tuple(each.astype(np.int64, copy=False) for each in np.nonzero(x)), Trait.DYNAMIC_SHAPE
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
    if positions := _only_positions(key, input):
        return _picked(input, positions)
    if isinstance(first := key[0] if type(key) is tuple and key else key, Structured) and not first.is_sparse:
        return cast("Tensor", first._dispatch(getitem, (input, key), {}))
    basic, positions, name = _parse(key, input)
    if not positions:
        return _slice.named(name)(input, basic)
    return _picked(input if name == "AliasBackward0" else _slice(input, basic), positions)


def _picked(input: Tensor, positions: Index) -> Tensor:
    """`input[positions]`, for positions that have been checked."""
    shape, rows = input._array.shape, positions[0]
    if len(positions) == 1 and len(shape) > 1 and rows._array.size * input._array.size > _MANY_ELEMENTS * shape[0]:
        return take_rows.named("IndexBackward0")(input, from_front(rows, shape[0]), Rows)
    return pick(input, positions)


def setitem(input: Tensor, key: Any, value: Any) -> None:
    """`input[key] = value`."""
    value = _as_value(value, input)
    if simple := _simple(key, input._array.shape):
        _overwrite(input, value, simple[0], "CopySlices")
        return
    if is_tensor(key) and not value._array.ndim and value._history() is None and _masks(key, input):
        _assign(input, value, (basics.copy(key, "C"),), "IndexPutBackward0")  # with no need to count the positions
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


def _masks(key: Tensor, input: Tensor) -> bool:
    return _is_mask(key) and key.ndim > 0 and key.shape == input.shape[: key.ndim] and key.device is input.device


def delitem(input: Tensor, key: Any) -> NoReturn:
    """`del input[key]`, which a tensor's fixed size rules out."""
    raise TypeError("Cannot delete elements from a tensor. Select those to keep instead, with a slice or a mask.")


def _target(input: Tensor, key: Any) -> tuple[Tensor, Index]:
    """The view of `input` that a key leads to, and the positions that it names in that view."""
    basic, positions, name = _parse(key, input)
    return input if name == "AliasBackward0" else _slice(input, basic), positions


def _overwrite(target: Tensor, value: Tensor, index: Index, name: str) -> Tensor:
    """Write `value` over the part of `target` that integers and slices name."""
    if value._array.ndim:
        part = target if index is EVERYTHING else _slice(target, index)
        if value._writes is target._writes and _extent(value) != _extent(part):
            value = _apart(value, part)
        if value._array.shape != part._array.shape:
            value = _fitted(value, part._array.shape)
    if index is EVERYTHING or target._array.flags.c_contiguous:
        return write(target, value, index, name)
    return write(_slice(target, index), value, EVERYTHING, name)  # part of an expand() may well be writable


def _extent(tensor: Tensor) -> tuple[int, Shape, Shape]:
    return address(tensor._array), tensor._array.shape, tensor._array.strides


def _assign(target: Tensor, value: Tensor, positions: Index, name: str) -> None:
    """Write `value` at positions that have been checked, and whose shape it fits."""
    write(target, _apart(value, target), positions, name)


def _apart(value: Tensor, target: Tensor) -> Tensor:
    """`value`, copied if it shares memory with `target`. As in PyTorch, it may not plainly overlap what is written."""
    if value._writes is not target._writes:
        return value
    if value._array.ndim and blocks_overlap(value._array, target._array):
        raise RuntimeError("Cannot write a tensor into memory that it overlaps. Assign a .clone() of it.")
    return basics.copy(value, "K")


@op
def copy_(input: Tensor, src: Operand, non_blocking: bool = False) -> Tensor:
    """Overwrite every element with `src`, which is broadcast, converted and moved to fit."""
    return _overwrite(input, _as_value(src, input), EVERYTHING, "CopyBackwards")


@op
def fill_(input: Tensor, value: Tensor | Number | str) -> Tensor:
    """Set every element to `value`, in place, and return the tensor.

    Args:
        input: The tensor to overwrite. For a parameter, call this inside `no_grad`.
        value: A number or a 0-d tensor, which is converted to the tensor's dtype. For strings, a string.

    Example:
        >>> torch.zeros(3).fill_(2)
        tensor([2., 2., 2.])
    """
    filling = _as_value(value, input)
    if filling._array.ndim:
        raise RuntimeError(f"fill_() takes one number, but got shape {filling._array.shape}. Use copy_().")
    return write(input, filling, EVERYTHING, "FillBackward2")


@op
def zero_(input: Tensor) -> Tensor:
    """Set every element to zero, in place, and return the tensor.

    Args:
        input: The tensor to overwrite. For a parameter, call this inside `no_grad`.

    Example:
        >>> torch.ones(3).zero_()
        tensor([0., 0., 0.])
    """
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
        raise TypeError(f"Cannot assign a {type(value).__name__} to a tensor.{how_to_convert(value)}")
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


def _only_positions(key: Any, input: Tensor) -> Index:
    """The positions, if the key is nothing but int64 tensors of one shape, as in `x[batch]` and `p[rows, labels]`."""
    parts = key if type(key) is tuple else (key,)
    if len(parts) > input._array.ndim or not all(isinstance(part, TensorState) for part in parts):
        return ()
    for part in parts:
        if part._array.dtype != np.int64 or not part._array.ndim or part._array.shape != parts[0]._array.shape:
            return ()
        if device_of(part._array) is not device_of(input._array):
            return ()
    return tuple([_in_bounds(part, axis, input._array.shape[axis]) for axis, part in enumerate(parts)])


def _in_bounds(positions: Tensor, axis: int, size: int) -> Tensor:
    return checked_positions(positions, -size, size, lambda stray: _out_of_bounds(stray, axis, size))


def _out_of_bounds(stray: int, axis: int, size: int) -> IndexError:
    return IndexError(f"Index {stray} is out of bounds for dimension {axis} with size {size}.")


def _parse(key: Any, input: Tensor) -> tuple[Index, Index, str]:
    """Check a key, and split it into the index of a view, the positions to pick from that, and a name."""
    parts, shape = [_plain(part, input) for part in _parts(key)], input._array.shape
    places = [place for place, part in enumerate(parts) if is_tensor(part)]
    if places and places[-1] - places[0] >= len(places) and any(parts[i].ndim or _is_mask(parts[i]) for i in places):
        # Scattered positions move to the front of the result, and an integer must not count among them.
        parts = [int(part) if is_tensor(part) and not (part.ndim or _is_mask(part)) else part for part in parts]
    spans = [0 if part is None or part is ... else part.ndim if _is_mask(part) else 1 for part in parts]
    if sum(spans) > len(shape):
        remedy = " Use .item() for the number in a 0-d tensor." if not shape else ""
        raise IndexError(f"Too many indices ({sum(spans)}) for a tensor of shape {shape}.{remedy}")
    basic: list[Any] = []
    positions: list[Any] = []
    name, axis, skipped, picks = "AliasBackward0", 0, len(shape) - sum(spans), False
    for part, span in zip(parts, spans):
        if type(part) is int:
            if not -shape[axis] <= part < shape[axis]:
                raise _out_of_bounds(part, axis, shape[axis])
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
            positions.append(ALL if part is None else _nonzero(_reshape(part, (1,)))[0])
            name, picks = "UnsqueezeBackward0", picks or part is not None
        else:
            basic += [ALL] * span
            positions += _positions(part, axis, shape)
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


def _plain(part: Any, input: Tensor) -> Any:
    """One part of a key as an int, a slice of ints, None, `...`, or a tensor on the device of `input`."""
    if type(part) is int or part is None or part is ...:
        return part
    if type(part) is slice:
        bounds = [None if end is None else integer(end, "A slice bound") for end in (part.start, part.stop, part.step)]
        if bounds[2] is not None and bounds[2] < 1:
            raise ValueError(f"A slice's step must be greater than zero, but got {bounds[2]}. To reverse, use flip().")
        return slice(*[end and max(-(2**62), min(end, 2**62)) for end in bounds])
    if is_tensor(part):
        if on_host(input._array) and not on_host(part._array):
            raise RuntimeError(f"Cannot index a tensor on cpu with positions on {part.device}.")
        index = part
    elif isinstance(part, bool | list | tuple | range | np.ndarray | np.generic):
        array = to_array(part)
        if not array.ndim and array.dtype.kind in "iu":
            return int(array)
        index = basics.constant(array if array.size else array.astype(np.int64))
    elif hasattr(part, "__index__"):
        return operator.index(part)
    elif isinstance(part, Structured):
        raise IndexError(f"A {type(part).__name__} can only read from the first dimension. Index with its .values.")
    else:
        error = TypeError if isinstance(part, str) else IndexError
        raise error(f"A tensor is indexed by integers, slices, None, ... and tensors, but got {part!r}.")
    if index._array.dtype.kind not in "biu":
        raise IndexError(
            f"Positions must be integers or a bool mask, but got {index.dtype}. Convert them with .long()."
        )
    if index._array.dtype == np.uint8:
        index = index.bool()
    if not index._array.ndim and not _is_mask(index) and has_values(index._array):
        return int(index)  # which gives a view. Under vmap or on meta there is no one number, and it picks a copy
    return index if device_of(index._array) is device_of(input._array) else index.to(input.device)


def _is_mask(part: Any) -> bool:
    return is_tensor(part) and part._array.dtype.kind == "b"


def _positions(part: Tensor, axis: int, shape: Shape) -> tuple[Tensor, ...]:
    """Positions for each axis, from `axis` on, that `part` indexes."""
    if not _is_mask(part):
        return (_in_bounds(part, axis, shape[axis]),)
    if part._array.shape != shape[axis : axis + part.ndim]:
        raise IndexError(f"A mask of shape {part._array.shape} does not match shape {shape} from dimension {axis} on.")
    return _nonzero.several(part)


def _picked_shape(shape: Shape, positions: Index) -> Shape:
    """The shape of `x[positions]`. Arrays side by side keep their place, and scattered ones go first."""
    axes = [axis for axis, part in enumerate(positions) if part is not ALL]
    shapes = [positions[axis]._array.shape for axis in axes]
    try:
        picked = shapes[0] if len(set(shapes)) == 1 else np.broadcast_shapes(*shapes)
    except ValueError:
        raise IndexError(f"Index tensors of shapes {', '.join(map(str, shapes))} do not broadcast together.") from None
    rest = [size for axis, size in enumerate(shape) if axis not in axes]
    place = axes[0] if axes[-1] - axes[0] < len(axes) else 0
    return (*rest[:place], *picked, *rest[place:])
