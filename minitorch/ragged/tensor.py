"""The RaggedTensor class: what it is, and a table of what it can compute."""

from __future__ import annotations

import functools
import inspect
import itertools
from collections.abc import Callable, Iterator, Sequence
from typing import Any, Self, TypeVar, overload

from .._tensor import Tensor
from ..backend import devices, dtypes, formats
from ..backend.arrays import Array
from ..core.basics import constant
from ..ops.api import ELEMENTWISE
from ..ops.checks import axes_of, axis_of
from ..ops.creation import factories
from . import along, assignment, axes, indexing, join, padding, printing, products, reduce, reshape, sparse_form
from .broadcast import broadcasting, map_flat_values, values_under, with_values
from .factories import Factories
from .operators import Operators
from .state import AnyTensor, RaggedState, UsuallyDense, UsuallyRagged, layers, nest, peel, ragged, rank

Function = TypeVar("Function", bound=Callable[..., Any])

_IMPLEMENTATIONS: dict[Callable[..., Any], Callable[..., Any]] = {}


class RaggedTensor(Factories, Operators, RaggedState):
    """Rows of unequal length, stored end to end in `values` and cut apart by `row_splits`.

    Make one with `ragged.constant` or one of the `from_` methods. The values may be a ragged tensor themselves,
    and gradients flow through them. The pointwise methods of `Tensor`, such as `exp`, are methods here too.
    """

    is_nested = True
    layout = formats.jagged

    def __init__(self) -> None:
        raise TypeError("Make a RaggedTensor with ragged.constant(), or with a method such as from_row_lengths().")

    @property
    def values(self) -> UsuallyDense:
        """The rows, end to end. This is ragged itself if there are several ragged dimensions."""
        return peel(self)[1]

    @property
    def flat_values(self) -> Tensor:
        """The innermost values, as a dense tensor."""
        return self._flat

    @property
    def row_splits(self) -> Tensor:
        """Where each row starts in `values`, and where the last one stops."""
        return constant(self._partition.splits.copy())

    @property
    def nested_row_splits(self) -> tuple[Tensor, ...]:
        """The row splits of every ragged dimension, outermost first."""
        return tuple(constant(partition.splits.copy()) for partition in self._partitions)

    @property
    def shape(self) -> tuple[int | None, ...]:
        """The size of each dimension, with None for the ragged ones."""
        return (len(self), *[partition.width for partition in self._partitions], *self._flat.shape[1:])

    @property
    def ndim(self) -> int:
        """The number of dimensions."""
        return len(self._partitions) + self._flat.ndim

    @property
    def ragged_rank(self) -> int:
        """How many times the flat values are cut into rows."""
        return len(self._partitions)

    @property
    def uniform_row_length(self) -> int | None:
        """The size of the second dimension, or None if it is ragged."""
        return self._partition.width

    @property
    def dtype(self) -> dtypes.dtype:
        """The type of the elements."""
        return self._flat.dtype

    @property
    def device(self) -> devices.device:
        """Where the values and the row splits are."""
        return self._flat.device

    @property
    def is_cuda(self) -> bool:
        """Whether the values are on a GPU."""
        return self._flat.is_cuda

    @property
    def is_leaf(self) -> bool:
        """Whether the flat values have no history, so that `grad` collects their gradient."""
        return self._flat.is_leaf

    @property
    def requires_grad(self) -> bool:
        """Whether gradients flow to the values."""
        return self._flat.requires_grad

    @property
    def grad(self) -> RaggedTensor | None:
        """The gradient that has collected in the flat values, cut into the same rows."""
        return None if self._flat.grad is None else self.with_flat_values(self._flat.grad)

    @grad.setter
    def grad(self, gradient: RaggedTensor | None) -> None:
        self._flat.grad = None if gradient is None else self._values_of(gradient)

    def _values_of(self, gradient: AnyTensor) -> Tensor:
        return values_under(self, gradient, "A gradient needs the rows of its tensor")

    @property
    def grad_fn(self) -> Any:
        """The node that computed the flat values, or None for a leaf."""
        return self._flat.grad_fn

    def retain_grad(self) -> None:
        """Keep the gradient in `grad`, although the flat values are not a leaf."""
        self._flat.retain_grad()

    def backward(self, gradient: RaggedTensor | None = None, *args: Any, **options: Any) -> None:
        """As `Tensor.backward`, from a gradient with the same rows."""
        self._flat.backward(None if gradient is None else self._values_of(gradient), *args, **options)

    def requires_grad_(self, requires_grad: bool = True) -> Self:
        """Start or stop recording gradients for the flat values."""
        self._flat.requires_grad_(requires_grad)
        return self

    def __len__(self) -> int:
        return len(self._partitions[0])

    def nrows(self) -> int:
        """The size of the first dimension."""
        return len(self)

    def dim(self) -> int:
        """The number of dimensions."""
        return self.ndim

    def size(self, dim: int | None = None) -> Any:
        """The shape, or the size of one dimension, which is None if it is ragged."""
        return self.shape if dim is None else self.shape[axis_of(dim, self.ndim)]

    def numel(self) -> int:
        """The number of elements."""
        return self._flat.numel()

    def bounding_shape(self, axis: int | Sequence[int] | None = None) -> Tensor:
        """The shape of the smallest dense tensor that has room for every row, or its entries at `axis`."""
        sizes = factories.tensor(padding.bounds(self), device=self.device)
        return sizes if axis is None else sizes[list(axis) if isinstance(axis, tuple) else axis]

    def row_lengths(self, axis: int = 1) -> UsuallyDense:
        """The length of each row along `axis`, in the shape of the dimensions before it."""
        if not (axis := axis_of(axis, self.ndim)):
            return factories.tensor(len(self), device=self.device)
        partitions = layers(self, axis)[0]
        return nest(partitions[: axis - 1], constant(partitions[axis - 1].lengths))

    def nested_row_lengths(self) -> tuple[Tensor, ...]:
        """The row lengths of every ragged dimension, outermost first."""
        return tuple(constant(partition.lengths) for partition in self._partitions)

    def row_starts(self) -> Tensor:
        """Where each row starts in `values`."""
        return self.row_splits[:-1]

    def offsets(self) -> Tensor:
        """`row_splits`, under PyTorch's name."""
        return self.row_splits

    def row_limits(self) -> Tensor:
        """Where each row stops in `values`."""
        return self.row_splits[1:]

    def value_rowids(self) -> Tensor:
        """The row that each of `values` is in."""
        return constant(self._partition.rows())

    def nested_value_rowids(self) -> tuple[Tensor, ...]:
        """The row of each value in every ragged dimension, outermost first."""
        return tuple(constant(partition.rows()) for partition in self._partitions)

    def with_values(self, new_values: AnyTensor) -> RaggedTensor:
        """The same outermost rows, holding other values."""
        return with_values(self._partitions[:1], new_values)

    def with_flat_values(self, new_values: AnyTensor) -> RaggedTensor:
        """The same rows in every ragged dimension, holding other values."""
        return with_values(self._partitions, new_values)

    def to(self, *args: Any, **kwargs: Any) -> RaggedTensor:
        """On another device or in another dtype, as `Tensor.to`."""
        flat = self._flat.to(*args, **kwargs)
        return self if flat is self._flat else self.with_flat_values(flat)

    def detach(self) -> RaggedTensor:
        """The same values without their history, so that no gradient flows through them."""
        return ragged(self._partitions, self._flat.detach())

    def to_list(self) -> list[Any]:
        """The rows as nested Python lists."""
        rows: list[Any] = self._flat.tolist()
        for partition in reversed(self._partitions):
            rows = [rows[start:stop] for start, stop in itertools.pairwise(partition.splits.tolist())]
        return rows

    def __iter__(self) -> Iterator[UsuallyDense]:
        return (self[row] for row in range(len(self)))

    @overload
    def __getitem__(self, key: slice | Tensor | RaggedTensor | list[int]) -> UsuallyRagged: ...
    @overload
    def __getitem__(self, key: tuple[slice, *tuple[Any, ...]]) -> UsuallyRagged: ...
    @overload
    def __getitem__(self, key: object) -> UsuallyDense: ...
    def __getitem__(self, key: object) -> Any:
        return indexing.getitem(self, key)

    def __matmul__(self, other: AnyTensor) -> UsuallyRagged:
        return products.matmul(self, other) if isinstance(other, Tensor | RaggedTensor) else NotImplemented

    def __rmatmul__(self, other: Tensor) -> UsuallyRagged:
        return products.matmul(other, self) if isinstance(other, Tensor) else NotImplemented

    @property
    def mT(self) -> UsuallyRagged:
        """The tensor with its last two dimensions swapped."""
        return axes.transpose(self, -2, -1)

    def __contains__(self, element: Any) -> bool:
        return element in self._flat

    def __bool__(self) -> bool:
        raise TypeError("The truth of a ragged tensor is ambiguous. Use .any(), .all() or len().")

    def __array__(self, dtype: object = None, copy: bool | None = None) -> Array:
        raise ValueError("NumPy has no ragged arrays. Pad with .to_tensor(), or use .to_list() or .flat_values.")

    __setitem__ = assignment.setitem
    __repr__ = printing.describe
    tolist = to_list
    to_tensor = padding.to_tensor
    to_padded_tensor = padding.to_padded_tensor
    to_sparse = sparse_form.to_sparse
    from_sparse = staticmethod(sparse_form.from_sparse)
    tile = join.tile
    merge_dims = reshape.merge_dims
    positions = along.positions

    sum = reduce.sum
    prod = reduce.prod
    mean = reduce.mean
    var = reduce.var
    std = reduce.std
    amax = reduce.amax
    amin = reduce.amin
    max = reduce.max
    min = reduce.min
    argmax = reduce.argmax
    argmin = reduce.argmin
    any = reduce.any
    all = reduce.all
    logsumexp = reduce.logsumexp
    softmax = along.softmax
    log_softmax = along.log_softmax
    cumsum = along.cumsum

    def __getattr__(self, name: str) -> Callable[..., UsuallyRagged]:
        """Any other method of `Tensor` whose operation takes ragged tensors."""
        if name in ("_array", "_view", "_history"):  # which a function that is written for dense tensors asks for first
            raise TypeError(f"This operation does not take a RaggedTensor.{self._remedy}")
        if name.startswith("_") or (function := _implementation(getattr(Tensor, name, None))) is None:
            remedy = (
                " A dense tensor has: use .values, ragged.map_flat_values() or .to_tensor()."
                if hasattr(Tensor, name)
                else ""
            )
            raise AttributeError(f"A RaggedTensor has no attribute {name!r}.{remedy}")
        return functools.partial(function, self)

    def __dir__(self) -> list[str]:
        return sorted(
            {*super().__dir__(), *(name for name in dir(Tensor) if _implementation(getattr(Tensor, name, None)))}
        )

    @classmethod
    def _dispatch(cls, operation: Callable[..., Any], args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
        function = _implementation(operation)
        return NotImplemented if function is None else function(*args, **kwargs)


RaggedState._plain = RaggedTensor


def _implementation(operation: Any) -> Callable[..., Any] | None:
    if not callable(operation):
        return None
    if operation in _IMPLEMENTATIONS:
        return _IMPLEMENTATIONS[operation]
    return functools.partial(broadcasting, operation) if operation in ELEMENTWISE else None


def implements(operation: Callable[..., Any]) -> Callable[[Function], Function]:
    """Register the function that `operation` calls when it is given a ragged tensor."""

    def register(function: Function) -> Function:
        _IMPLEMENTATIONS[operation] = function
        return function

    return register


def applies_to_flat_values(operation: Callable[..., Any], trailing: int | str = 0) -> None:
    """Declare that `operation` takes a ragged tensor by working on its flat values.

        applies_to_flat_values(dropout)
        applies_to_flat_values(linear, trailing=1)
        applies_to_flat_values(layer_norm, trailing="normalized_shape")

    `trailing` is how many of the last dimensions the operation mixes, which therefore must not be ragged. It is a
    number, or the name of the parameter that lists their sizes.
    """

    signature = inspect.signature(operation)

    @implements(operation)
    def on_flat_values(*args: Any, **kwargs: Any) -> Any:
        count = trailing
        if isinstance(count, str):
            sizes = signature.bind(*args, **kwargs).arguments[count]
            count = len(sizes) if isinstance(sizes, Sequence) else 1
        for arg in (*args, *kwargs.values()):
            if isinstance(arg, RaggedTensor) and arg._flat.ndim <= count:
                raise ValueError(
                    f"{operation.__name__}() needs the last {count} dimension(s) of its input to be uniform, but got "
                    f"shape {arg.shape}. State the ragged_rank when making the tensor, or use .unsqueeze(-1)."
                )
        return map_flat_values(operation, *args, **kwargs)


def applies_along_values(operation: Callable[..., Any], otherwise: Callable[..., Any] | None = None) -> None:
    """Declare that `operation(input, ..., dim)` takes a ragged tensor where `dim` is a dimension of its flat values.

    Along the other dimensions, `otherwise` takes the call.
    """

    @implements(operation)
    def on_flat_values(*args: Any, **kwargs: Any) -> Any:
        call = inspect.signature(operation).bind(*args, **kwargs)
        call.apply_defaults()
        input, dim = call.args[0], call.arguments["dim"]
        inner = [axis - rank(input) for axis in axes_of(dim, input.ndim)]
        if min(inner) >= 1 and rank(input):
            call.arguments["dim"] = inner[0] if len(inner) == 1 else inner
            return map_flat_values(operation, *call.args, **call.kwargs)
        if otherwise is None:
            raise ValueError(
                f"{operation.__name__}() works only along the dimensions after the ragged ones, but got dim={dim} "
                f"for shape {input.shape}.{input._remedy}"
            )
        return otherwise(*args, **kwargs)


def applies_as_written(operation: Callable[..., Any]) -> None:
    """Declare that `operation` is made only of operations that take ragged tensors."""
    implements(operation)(inspect.unwrap(operation))
