"""TensorFlow's dense tensor and variable."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any, NoReturn, Self, cast

import numpy as np

import minitorch as mt

from ..autograd.gradient_tape import is_taping
from ..backend.devices import CPU, move
from ..backend.nests import map_leaves
from ..core import basics
from ..core.mode import read
from ..core.mutation import set_data
from ..core.primitive import effect
from ..core.state import wrap
from ._convert import Face, native_dtype, to_dense_native, unwrapped
from ._operators import Operators
from ._selecting import tensor_scatter_nd_update
from ._shape import TensorShape
from ._spelling import spelled
from .dtypes import DType, as_dtype


class _Text(str):
    """A single string from `numpy()`. Programs expect bytes there, and go on to decode them."""

    def decode(self, encoding: str = "utf-8", errors: str = "strict") -> str:
        return self.encode().decode(encoding, errors)


def as_printed(tensor: mt.Tensor) -> Any:
    """The NumPy value that TensorFlow shows, in which strings are bytes."""
    array = move(read(tensor, "Printing"), CPU)
    if array.dtype.kind == "O":
        array = np.array([text.encode() for text in array.flat], object).reshape(array.shape)
    return (array.view(array.dtype[0]) if array.dtype.names else array)[()]


def _key(key: Any) -> tuple[Any, ...]:
    """The parts of an index, with Python's integers for those that were 0-d tensors. A list counts as a tuple."""
    parts = unwrapped(tuple(key) if isinstance(key, tuple | list) else (key,))
    return tuple(map_leaves(lambda part: part.item() if isinstance(part, mt.Tensor) and not part.ndim else part, parts))


def _sliced(input: mt.Tensor, key: Any) -> mt.Tensor:
    """`input[key]`, where a slice with a negative step runs forward over the flipped axis."""
    parts, axis = list(_key(key)), 0
    for place, part in enumerate(parts):
        if part is Ellipsis:
            axis = input.ndim - sum(later is not None for later in parts[place + 1 :])
        elif part is not None:
            if isinstance(part, slice) and part.step is not None and part.step < 0 and axis < input.ndim:
                start, stop, step = part.indices(size := input.shape[axis])
                input, parts[place] = input.flip(axis), slice(size - 1 - start, size - 1 - stop, -step)
            axis += 1
    return input[tuple(parts)]


@effect
def _in_class(tensor: mt.Tensor, kind: type[mt.Tensor] | None) -> mt.Tensor:
    """The same memory and history, in a tensor of another class."""
    return wrap(tensor._array, kind, tensor._history(), tensor._writes)


class Tensor(Face, Operators, mt.Tensor, of=mt.Tensor):
    """A minitorch tensor that prints, indexes and does arithmetic as TensorFlow's does. It never changes."""

    @classmethod
    def _around(cls, native: mt.Tensor) -> Self:
        return cast("Self", _in_class(native, cls))

    def _native(self) -> mt.Tensor:
        return _in_class(self, None)

    @property
    def shape(self) -> TensorShape:  # type: ignore[override]
        """The size of each dimension."""
        return TensorShape(self._array.shape)

    @property
    def dtype(self) -> DType:
        """The type of the elements."""
        return as_dtype(super().dtype)

    def get_shape(self) -> TensorShape:
        """The size of each dimension."""
        return self.shape

    def set_shape(self, shape: Iterable[int | None]) -> None:
        """Check that the tensor has this shape, in which None fits any size."""
        if not self.shape.is_compatible_with(shape):
            raise ValueError(f"A tensor of shape {self.shape} does not fit the shape {shape}. Use tf.reshape.")

    def numpy(self, *, force: bool = True) -> Any:
        """A NumPy copy of the elements, or a scalar if there are no dimensions, whatever the device and history."""
        value = np.array(move(read(self, "numpy()"), CPU))[()]
        return _Text(value) if isinstance(value, str) else value

    def eval(self, *args: object, **kwargs: object) -> NoReturn:
        """There is no graph to run."""
        raise NotImplementedError("A tensor here has its value already, so there is no eval(). Use .numpy().")

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Any:
        return np.array(move(read(self, "numpy()"), CPU), dtype)

    def __array_wrap__(self, array: Any, context: object = None, return_scalar: bool = False) -> Any:
        return array[()] if return_scalar else array

    def __getitem__(self, key: Any) -> Any:
        return _getitem(self, key)

    def __setitem__(self, key: Any, value: Any) -> NoReturn:
        raise TypeError("A tensor does not support item assignment. Use a Variable: v[key].assign(value).")

    def __format__(self, spec: str) -> str:
        value = as_printed(self)
        return format(value.item() if isinstance(value, np.generic) else value, spec)

    def __str__(self) -> str:
        return f"tf.Tensor({_own_line(str(as_printed(self)))}, shape={self.shape}, dtype={self.dtype.name})"

    def __repr__(self) -> str:
        return f"<tf.Tensor: shape={self.shape}, dtype={self.dtype.name}, numpy={_shown(self)}>"


_getitem = spelled(_sliced, "Dense", "Given")


def _own_line(text: str) -> str:
    return f"\n{text}" if "\n" in text else text


def _shown(tensor: Tensor) -> str:
    value = as_printed(tensor)
    return repr(value.item()) if isinstance(value, np.generic) else _own_line(repr(value))


def _refuse_update(variable: Variable, other: object) -> NoReturn:
    raise RuntimeError("An operator such as += would replace the variable. Use assign_add, assign_sub or assign.")


class Variable(Tensor):
    """A tensor that can be given new values, and that a `GradientTape` watches by itself if it is `trainable`."""

    _survives_ops = False

    def __new__(cls, *args: Any, **kwargs: Any) -> Self:
        return object.__new__(cls)

    def __init__(
        self,
        initial_value: Any,
        trainable: object = None,
        *,
        name: str | None = None,
        dtype: Any = None,
        shape: Iterable[int | None] | None = None,
    ) -> None:
        value = initial_value() if callable(initial_value) else initial_value
        start = to_dense_native(value, None if dtype is None else native_dtype(dtype)).detach().clone()
        vars(self).update(vars(start))
        self.name = f"{name or 'Variable'}:0"
        self.trainable = trainable is None or bool(trainable)
        self.requires_grad = self.trainable and (start.is_floating_point() or start.is_complex())
        if shape is not None:
            self.set_shape(shape)

    def _native(self) -> mt.Tensor:
        """Each read is a step of its own, so that a tape sees it. With no tape recording it gives a constant."""
        return _in_class(basics.alias(self) if is_taping() else basics.detach(self), None)

    def value(self) -> Tensor:
        """The present value, as a tensor that later assignments leave alone."""
        return Tensor._around(self._native())

    read_value = value

    def assign(self, value: Any, use_locking: bool = False, name: str | None = None) -> Self:
        """Take a new value of the same shape and dtype. Tensors computed earlier keep theirs."""
        set_data(self, self._fitting(value).to(self.device, copy=True))
        return self

    def assign_add(self, delta: Any, use_locking: bool = False, name: str | None = None) -> Self:
        """Add `delta` to the value."""
        return self.assign(self._native().detach() + self._fitting(delta))

    def assign_sub(self, delta: Any, use_locking: bool = False, name: str | None = None) -> Self:
        """Subtract `delta` from the value."""
        return self.assign(self._native().detach() - self._fitting(delta))

    def scatter_nd_update(self, indices: Any, updates: Any, name: str | None = None) -> Self:
        """Take `updates` at the positions that lie along the last dimension of `indices`."""
        return self.assign(tensor_scatter_nd_update(self, indices, updates))

    def _fitting(self, value: Any) -> mt.Tensor:
        found = to_dense_native(value, native_dtype(self.dtype))
        if self.shape != found.shape:
            raise ValueError(f"Variable {self.name!r} has shape {self.shape}, but got a value of {tuple(found.shape)}.")
        return found.detach()

    def __getitem__(self, key: Any) -> Any:
        """A part of the present value, whose `assign` writes to that part of the variable."""

        def assign(value: Any, name: str | None = None) -> Variable:
            whole = self._native().detach().flatten().clone()
            places = _sliced(mt.arange(len(whole), device=self.device).reshape(self.shape), key)
            whole[places] = to_dense_native(value, whole.dtype).detach()
            return self.assign(whole.reshape(self.shape))

        part = super().__getitem__(key)
        part.assign = assign
        return part

    __iadd__ = __isub__ = __imul__ = __itruediv__ = __ipow__ = _refuse_update

    def __format__(self, spec: str) -> str:
        return super().__format__(spec) if spec else repr(self)

    def __repr__(self) -> str:
        return f"<tf.Variable {self.name!r} shape={self.shape} dtype={self.dtype.name}, numpy={_shown(self)}>"

    __str__ = __repr__
