"""New tensors: from data, or filled with one value."""

from __future__ import annotations

import cmath
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, TypedDict, Unpack

import numpy as np

from ...backend import dtypes, formats, spelling
from ...backend.arrays import Array, Shape, strided
from ...backend.data import adopt, to_array
from ...backend.devices import CPU, DeviceLike, cupy, device_of, move, resolve, working_on
from ...backend.errors import allocating
from ...backend.promotion import scalar_dtype
from ...core import basics
from ...core.mode import read
from ...core.mutation import set_requires_grad
from ...core.primitive import Primitive, Trait
from ...core.state import TensorState, is_tensor, result_class
from ..api import _store, op
from ..checks import Sizes, integer, integers
from ..elementwise.convert import cast, to
from ..operands import Number

if TYPE_CHECKING:
    from ..._tensor import Tensor

__all__ = [
    "as_tensor", "empty", "empty_like", "empty_strided", "eye", "from_numpy", "full", "full_like", "ones",
    "ones_like", "scalar_tensor", "tensor", "zeros", "zeros_like",
]  # fmt: skip


class Options(TypedDict, total=False):
    """The keyword arguments that every factory takes. `pin_memory` is a hint, and changes no result."""

    dtype: dtypes.dtype | None
    device: DeviceLike | None
    requires_grad: bool
    layout: formats.layout | None
    memory_format: formats.memory_format | None
    pin_memory: bool
    out: Tensor | None


_EVERYDAY = frozenset({"dtype", "device", "requires_grad"})


def dtype_of(options: Options) -> dtypes.dtype | None:
    """The dtype that `options` ask for, by name or through `out`."""
    kind, out = options.get("dtype"), options.get("out")
    if kind is not None:
        return dtypes.as_dtype(kind)
    return out.dtype if is_tensor(out) else None


def storage_of(options: Options, default: dtypes.dtype | None = None) -> dtypes.Storage:
    """The NumPy dtype that `options` ask for: else that of `default`, else that of the default float."""
    return (dtype_of(options) or default or dtypes.get_default_dtype())._storage


def made(array: Array, options: Options) -> Tensor:
    """A new leaf tensor around `array`, on the device and with the `requires_grad` that `options` ask for."""
    return finished(basics.constant(move(array, resolve(options.get("device")))), options)


def finished(result: Tensor, options: Options, kind: type[Tensor] | None = None) -> Tensor:
    """A factory's new tensor, in the class `kind`, with the rest of what `options` ask for."""
    if kind is not None and kind is not type(result):
        result = result._as_class(kind)
    if not options.keys() <= _EVERYDAY:
        result = _with_rare_options(result, options)
    if options.get("requires_grad"):
        set_requires_grad(result, True)
    return result


def _with_rare_options(result: Tensor, options: Options) -> Tensor:
    if unknown := options.keys() - Options.__optional_keys__:
        raise TypeError(f"Unexpected keyword argument {unknown.pop()!r} when making a tensor.")
    if (layout := options.get("layout")) not in (None, formats.strided):
        raise NotImplementedError(f"A factory cannot make layout={layout!r}. Call .to_sparse() on its result.")
    if (wanted := options.get("memory_format")) is not None:
        result = cast(result, result.dtype, wanted)
    if (out := options.get("out")) is None:
        return result
    if is_tensor(out) and out.dtype is not result.dtype:
        raise RuntimeError(f"dtype={result.dtype} does not match the {out.dtype} of out=. Leave one of them out.")
    _store(result, out)
    return out


def like(input: Tensor, options: Options) -> Options:
    """`options`, with the dtype and device of `input` wherever they are silent."""
    device = options.get("device")
    place = device_of(input._array) if device is None else device
    return options | {"dtype": options.get("dtype") or input.dtype, "device": place}


_strided = Primitive("strided", strided, Trait.ALIAS)
_in_order = Primitive("in_order", formats.in_order, Trait.ALIAS)


def laid_out_like(input: Tensor, fresh: Tensor, memory_format: formats.memory_format | None = None) -> Tensor:
    """The memory of a contiguous tensor of the shape of `input`, with the axes in the order that they have there."""
    order = formats.axis_order(input._array, memory_format or formats.preserve_format)
    return fresh if order == sorted(order) else _in_order(fresh, input._array.shape, order)


def made_like(input: Tensor, fresh: Tensor, options: Options) -> Tensor:
    """`fresh` with the class and memory format of `input`, and with what `options` ask for."""
    return finished(laid_out_like(input, fresh, options.pop("memory_format", None)), options, result_class(input))


def shape_from(sizes: Sequence[Sizes], size: Sizes | None = None) -> Shape:
    """The shape given as `f(2, 3)`, `f((2, 3))` or `f(size=(2, 3))`."""
    if bool(sizes) == (size is not None):
        raise TypeError("One size is needed, such as (2, 3), or () for a single number.")
    shape = integers(sizes or (size,), "the size")
    if shape and min(shape) < 0:
        raise RuntimeError(f"Cannot make a tensor with a negative dimension: {shape}.")
    return shape


def tensor(data: Any, **options: Unpack[Options]) -> Tensor:
    """A new tensor holding a copy of `data`.

    Args:
        data: A number, a string, an array, or nested lists of them. Python's floats become float32 and its
            integers int64. An array keeps its dtype.
        options: `dtype` and `device` choose the element type and the place, and `requires_grad=True` asks for
            gradients. The rarer ones are `layout`, `memory_format`, `pin_memory` and `out`.

    Shape:
        A number -> (), and a list of N lists of M numbers -> (N, M)

    Example:
        >>> torch.tensor([[1, 2], [3, 4]])
        tensor([[1, 2],
                [3, 4]])
        >>> torch.tensor(0.5, requires_grad=True)
        tensor(0.5000, requires_grad=True)
    """
    data = _from_gpu_array(data)
    if is_tensor(data):
        options = like(data, options)
        copy = basics.cast(basics.detach(data), storage_of(options))
        return finished(to(copy, options["device"]), options, TensorState._plain)
    return made(to_array(data, dtype_of(options), _only_element), options)


def _from_gpu_array(data: Any) -> Any:
    """Another library's array on a GPU as a tensor that shares its memory. Anything else passes through."""
    if isinstance(data, TensorState) or not hasattr(data, "__cuda_array_interface__"):
        return data
    return basics.constant(cupy().asarray(data))


def _only_element(item: object) -> object:
    """What an item of a list stands for. A tensor stands for its one number."""
    if not is_tensor(item):
        return item
    if item._array.size != 1:
        raise ValueError(
            f"A list given to tensor() may hold only one-element tensors, but one has shape "
            f"{item._array.shape}. Use {spelling.prefix}stack() to join tensors."
        )
    return move(read(item, "A list of tensors given to tensor()"), CPU).reshape(())


def from_numpy(ndarray: Array) -> Tensor:
    """A tensor that shares the memory of a NumPy array, so that a write to one shows in the other.

    Args:
        ndarray: The array. The tensor has its shape and dtype, which is often float64: add `.float()` for a model.

    Example:
        >>> import numpy as np
        >>> array = np.array([1, 2, 3], dtype=np.int64)
        >>> x = torch.from_numpy(array)
        >>> array[0] = 9
        >>> x
        tensor([9, 2, 3])
    """
    if not isinstance(ndarray, np.ndarray):
        raise TypeError(f"from_numpy() expects a NumPy array, but got {type(ndarray).__name__}. Use tensor().")
    if _runs_backward(ndarray):
        raise ValueError("A tensor cannot share an array with a negative stride, such as a[::-1]. Pass its .copy().")
    return basics.constant(adopt(ndarray))


def _runs_backward(array: Array) -> bool:
    return not array.flags.c_contiguous and min(array.strides) < 0


def as_tensor(data: Any, dtype: dtypes.dtype | None = None, device: DeviceLike | None = None) -> Tensor:
    """`data` as a tensor, copied only if it must be. A tensor keeps its history, and an array is shared."""
    if isinstance(data, np.ndarray) and not _runs_backward(data):
        return to(from_numpy(data), resolve(device), dtype)
    data = _from_gpu_array(data)
    return to(data, device=device, dtype=dtype) if is_tensor(data) else tensor(data, dtype=dtype, device=device)


def scalar_tensor(s: Number, **options: Unpack[Options]) -> Tensor:
    """A 0-d tensor holding `s`. Its dtype is the default float unless another is given."""
    return finished(_filled((), s, storage_of(options), options), options)


def _filled(shape: Shape, value: Any, storage: dtypes.Storage, options: Options) -> Tensor:
    """A tensor of `value`, made directly on its device. None stands for zero, or for the empty string."""
    if storage.names:
        raise NotImplementedError("A factory cannot make a quantized tensor. Use quantize_per_tensor().")
    place = resolve(options.get("device"))
    if storage.kind == "O":
        return to(basics.full(shape, "" if value is None else _held(value, dtypes.string), storage, CPU), place)
    return basics.full(
        shape, 0 if value is None else _held(_number(value), dtypes.from_storage(storage)), storage, place
    )


def _held(value: Any, kind: dtypes.dtype) -> Any:
    """`value` as an element of the dtype `kind`, which must reach that far."""
    if value.__class__ in (int, float) and -100 < value < 100 and kind.is_floating_point:
        return value
    held = to_array(value, kind)[()]
    if (kind.is_floating_point or kind.is_complex) and cmath.isinf(complex(held)) and not cmath.isinf(value):
        raise RuntimeError(f"The fill value {value} cannot be converted to {kind} without overflow.")
    return held


def _number(value: Any) -> Any:
    if isinstance(value, bool | int | float | complex | str):
        return value
    if isinstance(value, TensorState | np.generic) and not value.ndim:  # type: ignore[union-attr]
        return value.item()  # type: ignore[union-attr]
    raise TypeError(f"The fill value must be one number, but got {type(value).__name__}.")


def zeros(*sizes: Sizes, size: Sizes | None = None, **options: Unpack[Options]) -> Tensor:
    """A tensor of zeros.

    Args:
        sizes, size: The shape, as `2, 3` or `(2, 3)` or `size=(2, 3)`.
        options: `dtype` (by default float32), `device`, `requires_grad` and the others of `tensor`.

    Example:
        >>> torch.zeros(2, 3)
        tensor([[0., 0., 0.],
                [0., 0., 0.]])
    """
    return finished(_filled(shape_from(sizes, size), None, storage_of(options), options), options)


def empty(*sizes: Sizes, size: Sizes | None = None, **options: Unpack[Options]) -> Tensor:
    """A tensor to be filled later. Do not rely on what it holds.

    Args:
        sizes, size: The shape, as `2, 3` or `(2, 3)` or `size=(2, 3)`.
        options: `dtype` (by default float32), `device`, `requires_grad` and the others of `tensor`.

    Example:
        >>> torch.empty(3).fill_(7)
        tensor([7., 7., 7.])
    """
    return zeros(*sizes, size=size, **options)


def empty_strided(size: Sequence[int], stride: Sequence[int], **options: Unpack[Options]) -> Tensor:
    """A tensor to be filled later, whose neighbours along each dimension lie `stride` elements apart."""
    shape, steps = shape_from((), size), integers((stride,), "the stride")
    if len(shape) != len(steps) or min(steps, default=0) < 0:
        raise RuntimeError(f"The size {shape} needs one non-negative stride for each dimension, but got {steps}.")
    extent = 1 + sum((length - 1) * step for length, step in zip(shape, steps)) if all(shape) else 0
    memory = _filled((extent,), None, storage_of(options), options)
    return finished(_strided(memory, shape, tuple(step * memory.itemsize for step in steps)), options)


def ones(*sizes: Sizes, size: Sizes | None = None, **options: Unpack[Options]) -> Tensor:
    """A tensor of ones.

    Args:
        sizes, size: The shape, as `2, 3` or `(2, 3)` or `size=(2, 3)`.
        options: `dtype` (by default float32), `device`, `requires_grad` and the others of `tensor`.

    Example:
        >>> torch.ones(3, dtype=torch.long)
        tensor([1, 1, 1])
    """
    return finished(_filled(shape_from(sizes, size), 1, storage_of(options), options), options)


def full(size: Sequence[int], fill_value: Tensor | Number | str, **options: Unpack[Options]) -> Tensor:
    """A tensor with every element `fill_value`."""
    storage = storage_of(options, scalar_dtype(_number(fill_value)))
    return finished(_filled(shape_from((), size), fill_value, storage, options), options)


@allocating("eye()")
def eye(n: int, m: int | None = None, **options: Unpack[Options]) -> Tensor:
    """A matrix of `n` rows and `m` columns, square by default, with ones on its diagonal and zeros elsewhere."""
    rows, columns = shape_from((integer(n, "n"), integer(n if m is None else m, "m")))
    with working_on(resolve(options.get("device"))) as library:
        return made(library.eye(rows, columns, dtype=storage_of(options)), options)


def _filled_like(input: Tensor, value: object, options: Options) -> Tensor:
    options = like(input, options)
    return made_like(input, _filled(input._array.shape, value, storage_of(options), options), options)


@op
def zeros_like(input: Tensor, **options: Unpack[Options]) -> Tensor:
    """Zeros with the shape, dtype and device of `input`."""
    return _filled_like(input, None, options)


@op
def empty_like(input: Tensor, **options: Unpack[Options]) -> Tensor:
    """A tensor to be filled later, with the shape, dtype and device of `input`."""
    return _filled_like(input, None, options)


@op
def ones_like(input: Tensor, **options: Unpack[Options]) -> Tensor:
    """Ones with the shape, dtype and device of `input`.

    Args:
        input: The tensor to imitate. Its values are not read.
        options: Another `dtype` or `device`, `requires_grad` and the others of `tensor`.

    Shape:
        (...) -> (...)

    Example:
        >>> torch.ones_like(torch.tensor([4, 5, 6]))
        tensor([1, 1, 1])
    """
    return _filled_like(input, 1, options)


@op
def full_like(input: Tensor, fill_value: Tensor | Number | str, **options: Unpack[Options]) -> Tensor:
    """`fill_value` everywhere, with the shape, dtype and device of `input`."""
    return _filled_like(input, _number(fill_value), options)


def _new(input: Tensor, shape: Shape, value: object, options: Options) -> Tensor:
    options = like(input, options)
    return finished(_filled(shape, value, storage_of(options), options), options, result_class(input))


def new_zeros(input: Tensor, *sizes: Sizes, size: Sizes | None = None, **options: Unpack[Options]) -> Tensor:
    """Zeros of a new size, with this tensor's dtype and device."""
    return _new(input, shape_from(sizes, size), None, options)


def new_empty(input: Tensor, *sizes: Sizes, size: Sizes | None = None, **options: Unpack[Options]) -> Tensor:
    """A tensor of a new size to be filled later, with this tensor's dtype and device."""
    return _new(input, shape_from(sizes, size), None, options)


def new_ones(input: Tensor, *sizes: Sizes, size: Sizes | None = None, **options: Unpack[Options]) -> Tensor:
    """Ones of a new size, with this tensor's dtype and device."""
    return _new(input, shape_from(sizes, size), 1, options)


def new_full(
    input: Tensor, size: Sequence[int], fill_value: Tensor | Number | str, **options: Unpack[Options]
) -> Tensor:
    """`fill_value` everywhere in a new size, with this tensor's dtype and device."""
    return _new(input, shape_from((), size), _number(fill_value), options)


def new_tensor(input: Tensor, data: Any, **options: Unpack[Options]) -> Tensor:
    """A copy of `data`, with this tensor's dtype and device."""
    return tensor(data, **like(input, options))
