"""The primitive, and the one entry point through which everything that happens to a tensor passes."""

from __future__ import annotations

import copy
import enum
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any, ClassVar, TypeVar, cast

from numpy import ndarray

from ..backend import errors, strides
from ..backend.arrays import QUIET, Array, as_array, same_buffer
from ..backend.devices import CPU, device_of, move, on_host, run_beside
from ..backend.domains import Domain
from ..backend.placeholders import Placeholder
from .graph import is_differentiable
from .mode import mode
from .op_nodes import JointNode, OpNode
from .state import TensorState, Value, bump_all, is_tensor, unwrap, unwrap_each, wrap
from .views import View, ViewChain
from .vjp import FIRST_SHAPE, OUT, Vjp, parameters

if TYPE_CHECKING:
    from .._tensor import Tensor

Function = TypeVar("Function", bound=Callable[..., Any])

_LONGEST_CHAIN = 8  # a longer view chain is replaced by one link, so that `x = x[1:]` can go on for ever


class Trait(enum.Flag):
    """What the entry point and the interpreters may know about a primitive."""

    NONE = 0
    ELEMENTWISE = enum.auto()  # its operands broadcast, and its result keeps their layout
    LINEAR = enum.auto()  # in its differentiable operands, taken together
    BILINEAR = enum.auto()  # linear in each of its first two operands. A third, if it is differentiable, is added
    STACKS = enum.auto()  # it takes a stack of calls along a new first axis, once its axes and `shape` allow for that
    VIEW = enum.auto()  # its result shares the memory and the history of its first operand
    MAY_COPY = enum.auto()  # with VIEW: unless the strides forbid it
    ALIAS = enum.auto()  # its result shares the memory of its first operand, but has a history of its own
    KEEPS_LAYOUT = enum.auto()  # its result need not be contiguous
    FACTORY = enum.auto()  # it makes a tensor, even when it is given none
    RANDOM = enum.auto()  # it draws from a generator
    CHECK = enum.auto()  # it may refuse its operands' values, and so must run even if its result is not used
    DYNAMIC_SHAPE = enum.auto()  # its result's shape depends on its operands' values
    NESTED = enum.auto()  # an argument may be a tuple with tensors in it, such as an index
    RESIDUALS = enum.auto()  # it returns its result, and what its vjp reads as `residuals`
    EFFECT = enum.auto()  # its implementation takes the tensors themselves, to reach their history or `.grad`
    CUSTOM = enum.auto()  # with EFFECT: it runs the user's code, whose primitives only passive interpreters see


class Primitive:
    """A function of arrays, with a vjp for each differentiable parameter, under that parameter's name.

        _mul = Primitive("mul", np.multiply, Trait.ELEMENTWISE, x=lambda grad, y: grad * y, y=lambda grad, x: grad * x)

    Called on arrays it is just its `implementation`. Called on tensors it gives a tensor, and records a node if a
    gradient may be wanted. Pass every argument, by position. Whatever is not a tensor is a static parameter.

    The implementation returns new memory: an array, or a tuple of them. It changes only the arguments named in
    `writes`. A vjp may return a gradient of broadcast shape or wider dtype, which the engine fits to the input. It is
    written as for real numbers, unless the function is not `holomorphic`. One joint `vjp(grad, needs, ...)` may instead
    give a gradient, or None, for each argument in turn, and then does its own conjugating. On bare arrays, a
    `bilinear_vjp(grad, x, y, has_third)` stands in for all the vjps of a product whose factors both want a gradient.

    `domain` has the dtypes that the first argument may have, `grad_fn` is PyTorch's name for the node, and a fused
    primitive's `decomposition` computes the same from other primitives.
    """

    infer: ClassVar[Callable[[Primitive, list[Any]], Any]]  # the output for placeholders: `transforms.meta.infer`

    def __init__(
        self,
        name: str,
        implementation: Callable[..., Any],
        traits: Trait = Trait.NONE,
        *,
        domain: Domain | None = None,
        grad_fn: str | None = None,
        writes: Sequence[str] = (),
        holomorphic: bool = True,
        decomposition: Callable[..., Any] | None = None,
        vjp: Callable[..., Sequence[Any]] | None = None,
        bilinear_vjp: Callable[[Array, Array, Array, bool], Sequence[Array]] | None = None,
        **vjps: Callable[..., Any],
    ) -> None:
        self.name, self.implementation, self.traits, self.domain = name, implementation, traits, domain
        self.holomorphic, self.decomposition, self.bilinear_vjp = holomorphic, decomposition, bilinear_vjp
        self.grad_fn = grad_fn or name.title().replace("_", "") + "Backward0"
        self.title = self.grad_fn.partition("Backward")[0]  # for errors and profiles
        self.joint_node = JointNode
        self.shown_order: Sequence[int] = ()  # of the inputs in `next_functions`, where PyTorch's differs
        self.arguments = arguments = parameters(implementation)
        if unknown := vjps.keys() - arguments:
            raise TypeError(f"{name} has vjps for {sorted(unknown)}, but its parameters are {arguments}.")
        self.vjps = [Vjp(vjps[each], arguments) if each in vjps else None for each in arguments]
        self.joint_vjp = None if vjp is None else Vjp(vjp, arguments, joint=True)
        self.writes = [arguments.index(each) for each in writes]
        # What every call would otherwise have to work out again.
        reads = {place for each in (*self.vjps, self.joint_vjp) if each for place in each.reads}
        self.differentiable = bool(vjp or vjps)
        self.saves_tensors = any(place == OUT or (place >= 0 and self.vjps[place]) for place in reads)
        self.shapes_read = max(FIRST_SHAPE - min(reads, default=0) + 1, 0)
        self.is_effect, self.is_factory = Trait.EFFECT in traits, Trait.FACTORY in traits
        self.is_view, self.may_copy = Trait.VIEW in traits, Trait.MAY_COPY in traits
        self.is_nested, self.has_residuals = Trait.NESTED in traits, Trait.RESIDUALS in traits
        self.shares_memory = bool(traits & (Trait.VIEW | Trait.ALIAS))
        self.keeps_layout = self.shares_memory or bool(traits & (Trait.ELEMENTWISE | Trait.KEEPS_LAYOUT))
        self.checks_dtype = domain is not None and Trait.ELEMENTWISE not in traits  # those are checked as they promote
        self.needs_preparing = bool(self.is_nested or self.checks_dtype or writes)
        self._variants: dict[str, Primitive] = {}

    def named(self, grad_fn: str) -> Primitive:
        """The same primitive, for an operation whose node PyTorch calls by another name."""
        if grad_fn not in self._variants:
            variant = copy.copy(self)
            variant.grad_fn = grad_fn
            self._variants[grad_fn] = variant
        return self._variants[grad_fn]

    def __call__(self, *args: Any) -> Value:
        """The entry point. The innermost interpreter takes the call, and is off the stack while it does."""
        stack = mode.interpreters
        if not stack:
            return self.implementation(*args) if self.is_effect else self.evaluate(args)  # type: ignore[no-any-return]
        mode.interpreters = stack[:-1]
        try:
            return stack[-1].call(self, args)  # type: ignore[no-any-return]
        finally:
            mode.interpreters = stack

    def several(self, *args: Any) -> tuple[Value, ...]:
        """Call a primitive that has several outputs."""
        return tuple(self(*args))

    def evaluate(self, args: Sequence[Any], known: Any = None) -> Any:
        """Unwrap the tensors, run the implementation on their device, and wrap and record the result.

        A transform that has worked out the implementation's output in its own way passes that as `known`.
        """
        values = []
        kind = foreign = None  # the class of the result, and the first array that is not NumPy's
        tracked = False
        for arg in _flattened(args) if self.is_nested else args:
            if not isinstance(arg, TensorState):
                values.append(arg)
                continue
            values.append(array := arg._array)
            if arg._view is not None:
                arg._view.refresh(arg)
            if arg._node is not None:
                tracked = True
            if type(array) is not ndarray and foreign is None:
                foreign = array
            if arg._survives_ops:
                kind = arg.__class__
            elif kind is None:
                kind = arg._plain
        if kind is None and not self.is_factory:
            return self.implementation(*args)
        if foreign is not None and known is None and (moved := self._beside(foreign, args)) is not args:
            return self.evaluate(moved)
        if self.needs_preparing:
            values = self._prepared(args, values)
        try:
            if foreign is None:
                output = QUIET.copy().run(self.implementation, *values)
            elif known is not None or isinstance(foreign, Placeholder):
                output = self.infer(values) if known is None else known
            else:
                output = QUIET.copy().run(run_beside, foreign, self.implementation, *values)
        except ValueError:
            if Trait.ELEMENTWISE in self.traits:
                errors.require_broadcastable(self.title, [arg._array.shape for arg in args if is_tensor(arg)])
            raise
        except MemoryError as error:
            raise errors.memory_error(self.title, error) from None
        if output is None:
            return None
        record = tracked and self.differentiable and mode.recording
        if self.joint_vjp is not None or type(output) is tuple:
            return self._results(args, values, output, kind, record)
        return self._result(args, values, output, kind, record)

    def _prepared(self, args: Sequence[Any], values: list[Any]) -> list[Any]:
        """The implementation's arguments, once their dtype is checked and the coming writes are counted."""
        if self.is_nested:
            values = [unwrap_each(arg) if type(arg) is tuple else unwrap(arg) for arg in args]
        if self.checks_dtype and self.domain is not None:
            self.domain.require(values[0].dtype, self.title)
        for place in self.writes:
            if type(target := args[place]) is tuple:
                all_writable(target)
            elif target is not None:
                writable(target)
        return values

    def _result(self, args: Sequence[Any], values: list[Any], output: Any, kind: Any, record: bool) -> Tensor:
        if self.shares_memory and (not self.may_copy or same_buffer(output, values[0]) or not output.size):
            result = wrap(output, kind, None, args[0]._writes)
            if self.is_view:
                result._view = view = View(args[0], self, args[1:])
                if view.chain.length > _LONGEST_CHAIN and (placement := strides.place(output, view.base._array)):
                    view.chain = ViewChain(None, _restride, (placement,))
        elif type(output) is ndarray and (self.keeps_layout or output.flags.c_contiguous):
            result = wrap(output, kind)
        else:
            result = wrap(output := as_array(output, self.keeps_layout), kind)
        if record and is_differentiable(output):
            node = OpNode(self, args, self.readable(values, None, output), result)
            if node.saved:
                result._node = node
        return result

    def _results(self, args: Sequence[Any], values: list[Any], output: Any, kind: Any, record: bool) -> Any:
        output, residuals = output if self.has_residuals else (output, None)
        returned: Any
        results: tuple[Any, ...]
        if type(output) is tuple:
            output = tuple([x if x is None else as_array(x, self.keeps_layout) for x in output])
            returned = results = tuple([x if x is None else wrap(x, kind) for x in output])
        else:
            results = (returned := wrap(output := as_array(output, self.keeps_layout), kind),)
        if record and self.joint_vjp is not None:
            self.joint_node(self, self.joint_vjp, args, self.readable(values, residuals, output), results)
        return (returned, residuals) if self.has_residuals else returned

    def readable(self, values: list[Any], residuals: object, output: object) -> list[Any]:
        """The arguments, followed by the other things that a vjp can read."""
        if self.shapes_read:
            for value in values[self.shapes_read - 1 :: -1]:
                values.append(getattr(value, "shape", ()))
        values += (residuals, output)
        return values

    def _beside(self, array: Array, args: Sequence[Any]) -> Sequence[Any]:
        """`args` itself if its tensors share a device. A 0-d CPU tensor counts as a number, and is brought along."""
        place, moved = device_of(array), {}
        for arg in args:
            if isinstance(arg, TensorState) and device_of(arg._array) is not place:
                if arg._array.ndim or not on_host(arg._array):
                    raise errors.device_error(self.title, place, device_of(arg._array))
                if not self.writes:  # an update reads its rate and step count where they are, with no transfer
                    moved[id(arg)] = transfer(arg, place, CPU)
        return [moved.get(id(arg), arg) for arg in args] if moved else args


def _flattened(args: Sequence[Any]) -> list[Any]:
    return [part for arg in args for part in (arg if type(arg) is tuple else (arg,))]


def effect(function: Function) -> Function:
    """Make a function that changes or looks up the state of tensors a primitive, so that interpreters see it.

    If it overwrites a tensor, that is its parameter `target`.
    """
    writes = [name for name in parameters(function) if name == "target"]
    return cast("Function", Primitive(function.__name__.strip("_"), function, Trait.EFFECT, writes=writes))


def writable(tensor: Tensor) -> Array:
    """The array of a tensor that an implementation is about to overwrite."""
    array = tensor._array
    if type(array) is not ndarray or not array.flags.carray:  # which is contiguous and writeable
        errors.require_writable(array)
    tensor._writes.bump()
    return array


def all_writable(tensors: Sequence[Tensor]) -> None:
    """`writable` for each of many tensors, as one event."""
    for tensor in tensors:
        if type(array := tensor._array) is not ndarray or not array.flags.carray:
            errors.require_writable(array)
    bump_all(*tensors)


transfer: Primitive = Primitive(
    "transfer",
    lambda x, to, source: move(x, to),
    Trait.ELEMENTWISE | Trait.LINEAR,
    grad_fn="ToCopyBackward0",
    x=lambda grad, to, source: transfer(grad, source, to),
)
_restride: Primitive = Primitive(
    "restride",
    strides.restride,
    Trait.VIEW | Trait.LINEAR,
    grad_fn="AsStridedBackward0",
    holomorphic=False,
    x=lambda grad, placement: _unstride(grad, placement),
)
_unstride: Primitive = Primitive(
    "unstride", strides.unstride, Trait.LINEAR, holomorphic=False, x=lambda grad, placement: _restride(grad, placement)
)
