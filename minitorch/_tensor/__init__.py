"""The Tensor class. What it is stands here, and what it can compute in the tables of `_methods`."""

from __future__ import annotations

import itertools
from collections.abc import Callable, Iterator
from typing import Any, Self, TypeVar, cast

import numpy as np

from .._size import Size
from ..backend import devices, dtypes, formats
from ..backend.arrays import Array
from ..backend.spelling import PublicClass
from ..core import basics
from ..core.mode import mode, read
from ..core.state import TensorState
from ..ops.api import OPERANDS
from ..ops.checks import axis_of
from ..ops.creation import factories
from ..ops.elementwise import compare
from ..ops.operands import Operand
from . import copying, legacy, printing
from .methods.algebra import AlgebraMethods
from .methods.arranging import ArrangingMethods
from .methods.elementwise import ElementwiseMethods
from .methods.graph import GraphMethods
from .methods.making import MakingMethods
from .methods.reducing import ReducingMethods

T = TypeVar("T", bound="Tensor")
N = TypeVar("N")


class Tensor(
    GraphMethods,
    ElementwiseMethods,
    ArrangingMethods,
    ReducingMethods,
    AlgebraMethods,
    MakingMethods,
    metaclass=PublicClass,
):
    """An array of numbers or strings that can record how it was computed.

    Make one with `minitorch.tensor(data)` or a factory such as `zeros`. The results of operations on a
    subclass have that subclass. Most methods are also functions: `x.sum()` is `minitorch.sum(x)`, with `x` as `input`.

    Args:
        args: Data, as in `Tensor([1, 2])`, which gets the default float dtype. Or sizes, as in `Tensor(2, 3)`, for an
            unfilled tensor.
        named: `data` or `size` by name, and `device`.

    Example:
        >>> x = torch.tensor([[1.0, 2.0], [3.0, 4.0]])
        >>> isinstance(x, torch.Tensor)
        True
        >>> 10 * x[0] + x[:, 1]
        tensor([12., 24.])
    """

    __array_priority__ = 1000  # so that `np.float64(2) * tensor` is the tensor's to compute
    __hash__ = object.__hash__

    layout = formats.strided
    is_sparse = is_sparse_csr = is_nested = False
    is_mps = is_xpu = False

    def __new__(cls, *args: Any, **named: Any) -> Self:
        """`Tensor(data)` is a tensor of the default float dtype, and `Tensor(2, 3)` an unfilled one."""
        if cls.__new__ is Tensor.__new__ and cls.__init__ is not object.__init__:
            # The arguments are meant for the subclass's `__init__`. Those that open the list may be data too.
            sizes = tuple(itertools.takewhile(lambda arg: isinstance(arg, int), args))
            has_data = args and isinstance(args[0], TensorState | np.ndarray | list | tuple)
            args, named = args[:1] if has_data else sizes, {}
        return legacy.construct(None, *args, **named)._as_class(cls)

    def __init_subclass__(cls, **options: Any) -> None:
        super().__init_subclass__(**options)
        if Tensor in cls.__bases__ and "_survives_ops" not in vars(cls):
            cls._survives_ops = True

    def _as_class(self, cls: type[T]) -> T:
        """What takes the place of this tensor, which was only just made, as an instance of `cls`."""
        return cast("T", copying.as_class(self, cls))

    def as_subclass(self, cls: type[T]) -> T:
        """A view of this tensor, with its history, that is an instance of `cls`."""
        if not (isinstance(cls, type) and issubclass(cls, Tensor)):
            raise TypeError(f"Expected a subclass of Tensor, but got {cls!r}.")
        return basics.alias(self)._as_class(cls)

    @staticmethod
    def _make_subclass(cls: type[T], data: Tensor, require_grad: bool = False) -> T:
        """A leaf of the class `cls` that shares the memory of `data`, for use in a subclass's `__new__`."""
        return data.detach()._as_class(cls).requires_grad_(require_grad)

    @property
    def shape(self) -> Size:
        """The size of each dimension, as a `Size`, which is a tuple.

        Example:
            >>> rows, columns = torch.zeros(2, 3).shape
            >>> rows, columns
            (2, 3)
        """
        return tuple.__new__(Size, self._array.shape)  # skips checking that the sizes are integers

    @property
    def ndim(self) -> int:
        """The number of dimensions."""
        return self._array.ndim

    @property
    def dtype(self) -> dtypes.dtype:
        """The type of the elements. `to` converts to another.

        Example:
            >>> torch.tensor([1.5]).dtype == torch.float32
            True
            >>> torch.tensor([1]).dtype == torch.int64
            True
        """
        return dtypes.from_storage(self._array.dtype)

    @property
    def device(self) -> devices.device:
        """Where the elements are. `to` copies them elsewhere.

        Example:
            >>> torch.zeros(2).device
            device(type='cpu')
        """
        return devices.device_of(self._array)

    @property
    def is_cuda(self) -> bool:
        """Whether the tensor is on a GPU."""
        return self.device.type == "cuda"

    @property
    def is_meta(self) -> bool:
        """Whether the tensor has only a shape, and no values."""
        return self.device is devices.META

    @property
    def is_cpu(self) -> bool:
        """Whether the tensor is on the CPU."""
        return devices.on_host(self._array)

    @property
    def is_quantized(self) -> bool:
        """Whether the tensor came from `quantize_per_tensor`."""
        return self._array.dtype.names is not None

    @property
    def itemsize(self) -> int:
        """The bytes that one element takes."""
        return self._array.itemsize

    @property
    def nbytes(self) -> int:
        """The bytes that all the elements take."""
        return self._array.nbytes

    def get_device(self) -> int:
        """The index of the tensor's GPU, or -1 on the CPU."""
        index = self.device.index
        return -1 if index is None else index

    def size(self, dim: int | None = None) -> Any:
        """The shape, or the size of one dimension.

        Args:
            dim: The dimension, where -1 is the last. Without it, the result is `shape`.

        Example:
            >>> x = torch.zeros(2, 3)
            >>> tuple(x.size()), x.size(-1)
            ((2, 3), 3)
        """
        if dim is not None and not self.ndim:
            raise IndexError(f"A 0-d tensor has no dimension {dim}.")
        return self.shape if dim is None else self._array.shape[axis_of(dim, self.ndim)]

    def dim(self) -> int:
        """The number of dimensions."""
        return self._array.ndim

    ndimension = dim

    def item(self) -> Any:
        """The only element, as a Python number or string. It has no history, so use it to log a loss.

        Shape:
            Any with one element, such as () or (1, 1)

        Example:
            >>> torch.tensor([1.0, 2.0]).sum().item()
            3.0
        """
        array = read(self, "item()")
        if array.size != 1:
            raise RuntimeError(
                f"item() needs a tensor with one element, but this one has shape {array.shape}. "
                "Use .tolist(), or reduce it first with .sum() or .mean()."
            )
        return array.item() if array.dtype.names is None else self.dequantize().item()

    def tolist(self) -> Any:
        """The elements as nested Python lists.

        Shape:
            (N, M) -> N lists of M values, and () -> one value

        Example:
            >>> torch.tensor([[1, 2], [3, 4]]).tolist()
            [[1, 2], [3, 4]]
        """
        if self.is_quantized:
            raise RuntimeError("A quantized tensor has no tolist(). Use .dequantize() or .int_repr() first.")
        return read(self, "tolist()").tolist()

    def numpy(self, *, force: bool = False) -> Array:
        """The tensor's memory as a NumPy array of the same shape, so that a write to one shows in the other.

        Args:
            force: Whether to accept a tensor whatever its device and history. One on a GPU is copied.

        Example:
            >>> torch.ones(2, requires_grad=True).detach().numpy()
            array([1., 1.], dtype=float32)
        """
        if not force and mode.recording and self.requires_grad:
            raise RuntimeError("Can't call numpy() on a tensor that requires grad. Use .detach().numpy().")
        if not force and self.is_cuda:
            raise TypeError(f"NumPy cannot read a tensor on {self.device}. Use .cpu().numpy().")
        if self._array.dtype.kind == "V":
            remedy = "dequantize" if self.is_quantized else "float"
            raise TypeError(f"NumPy has no {self.dtype}. Use .{remedy}().numpy().")
        return devices.move(read(self, "numpy()"), devices.CPU).view()

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Array:
        return np.array(self.numpy(), dtype, copy=copy)

    def __array_wrap__(self, array: Array, context: object = None, return_scalar: bool = False) -> Tensor:
        """Makes `np.sin(tensor)` a tensor. Truth values come back as uint8, as they do in PyTorch."""
        return factories.as_tensor(array.astype(np.uint8) if array.dtype.kind == "b" else array, device=devices.CPU)

    @property
    def __cuda_array_interface__(self) -> dict[str, Any]:
        if not self.is_cuda:
            raise AttributeError("Only a tensor on a GPU has a __cuda_array_interface__.")
        if self.requires_grad:
            raise RuntimeError("Cannot export a tensor that requires grad. Export its .detach().")
        return dict(read(self, "Exporting a tensor").__cuda_array_interface__)  # type: ignore[attr-defined]

    def __len__(self) -> int:
        if not self._array.ndim:
            raise TypeError("A 0-d tensor has no len(). Use .item() for its number.")
        return len(self._array)

    def __iter__(self) -> Iterator[Tensor]:
        if not self.ndim:
            raise TypeError("Cannot iterate over a 0-d tensor. Use .item() for its number.")
        return (self[row] for row in range(len(self)))

    def __reversed__(self) -> Tensor:
        return self.flip(0) if self.ndim else self

    def __contains__(self, element: Operand) -> bool:
        if not isinstance(element, OPERANDS) or (isinstance(element, str) and self.dtype is not dtypes.string):
            raise RuntimeError(f"Cannot look for a {type(element).__name__} in a {self.dtype} tensor.")
        return bool(compare.eq(self, element).any())

    def __bool__(self) -> bool:
        if self._array.size != 1:
            raise RuntimeError(
                f"The truth of a tensor of shape {self._array.shape} is ambiguous. Use .any() or .all()."
            )
        read(self, "Testing a tensor with `if`, `while` or bool()")
        return bool(self.item())

    def _as_number(self, kind: Callable[[Any], N]) -> N:
        if self._array.size != 1:
            raise ValueError(
                f"Only a tensor with one element converts to a Python number, but this one has shape "
                f"{self._array.shape}. Use .tolist(), or reduce it first."
            )
        read(self, f"{kind.__name__}()")
        value = self.item()
        if isinstance(value, complex) and kind is not complex:
            if value.imag:
                raise RuntimeError(f"{value} is not a real number. Use .real or .abs().")
            value = value.real
        return kind(value)

    def __int__(self) -> int:
        return self._as_number(int)

    def __float__(self) -> float:
        return self._as_number(float)

    def __complex__(self) -> complex:
        return self._as_number(complex)

    def __index__(self) -> int:
        if self._array.size != 1 or self._array.dtype.kind not in "biu":
            raise TypeError("Only an integer tensor with one element can serve as an index.")
        read(self, "Using a tensor as a Python integer")
        return int(self.item())

    def __format__(self, spec: str) -> str:
        if not self.ndim and (spec or (type(self) is Tensor and not self.is_meta)):
            return format(self.item(), spec)
        if spec:
            raise TypeError(f"The format {spec!r} needs a 0-d tensor, but got shape {self._array.shape}. Use .item().")
        return str(self)

    def __repr__(self) -> str:
        default = dtypes.get_default_dtype()
        unsaid = (default, default.to_complex(), dtypes.int64, dtypes.bool_, dtypes.string)
        notes = [f"device='{self.device}'"] if not self.is_cpu else []
        shown = self.dequantize() if self.is_quantized else self
        array = None if self.is_meta else devices.move(read(shown, "Printing a tensor"), devices.CPU)
        if array is None or self.is_quantized or printing.needs_size_suffix(array):
            notes.append(f"size={self._array.shape}")
        if self.dtype not in (unsaid if array is not None and array.size else unsaid[:1]):
            notes.append(f"dtype={self.dtype}")
        if self.is_quantized:
            notes.append(f"quantization_scheme={self.qscheme()}")
            notes += [f"scale={self.q_scale()}", f"zero_point={self.q_zero_point()}"]
        if self.grad_fn is not None:
            notes.append(f"grad_fn=<{type(self.grad_fn).__name__}>")
        elif self.requires_grad:
            notes.append("requires_grad=True")
        opening = f"{type(self).__name__ if self._survives_ops else 'tensor'}("
        return f"{opening}..., {', '.join(notes)})" if array is None else printing.render(array, opening, notes)

    def __copy__(self) -> Self:
        return cast("Self", copying.shallow_copy(self))

    def __deepcopy__(self, memo: dict[int, Any]) -> Self:
        return cast("Self", copying.deep_copy(self, memo))

    def __reduce__(self) -> tuple[Any, ...]:
        return copying.pickled(self)


TensorState._plain = Tensor
