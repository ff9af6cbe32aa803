"""Operations whose gradient the user writes."""

from __future__ import annotations

import functools
import inspect
import weakref
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any, ClassVar

from .._tensor.gradients import values_of
from ..backend.devices import device_of
from ..backend.errors import changed_error, released_error
from ..backend.namespaces import publish
from ..core import basics
from ..core.backward import own_copy
from ..core.graph import Gradient, InputGradients, Leaf, Node, Options, is_differentiable
from ..core.mode import mode
from ..core.mutation import credit_write
from ..core.op_nodes import JointNode
from ..core.primitive import Primitive, Trait
from ..core.state import is_tensor, wrap
from ..core.views import View
from ..ops.api import Structured
from .grad_mode import no_grad

if TYPE_CHECKING:
    from .._tensor import Tensor

__all__ = ["Function", "FunctionCtx", "once_differentiable"]


class FunctionCtx:
    """What a Function's `forward` leaves for its `backward`. Set any attribute on it for things other than tensors.

    `needs_input_grad` tells, for each argument, whether it requires a gradient.
    """

    def __init__(self, name: str, needs_input_grad: tuple[bool, ...]) -> None:
        self.needs_input_grad = needs_input_grad
        self._name = name
        self._to_save: tuple[Tensor | None, ...] = ()
        self._for_forward: tuple[Tensor | None, ...] = ()
        self._is_in_jvp = False
        self._saved: list[_Saved | None] | None = []
        self._dirty: tuple[Tensor, ...] = ()
        self._constant: tuple[Tensor, ...] = ()
        self._materialize = True

    if TYPE_CHECKING:

        def __getattr__(self, name: str) -> Any: ...
        def __setattr__(self, name: str, value: object) -> None: ...

    def save_for_backward(self, *tensors: Tensor | None) -> None:
        """Keep tensors for `backward`. They are checked for later writes, and freed once it has run."""
        for place, tensor in enumerate(tensors):
            if tensor is not None and not is_tensor(tensor):
                raise TypeError(
                    f"save_for_backward() takes tensors, but argument {place} is {type(tensor).__name__}. "
                    "Keep other things as attributes: ctx.name = value."
                )
        self._to_save = tensors

    def save_for_forward(self, *tensors: Tensor | None) -> None:
        """Keep tensors for `jvp`."""
        self._for_forward = tensors

    @property
    def saved_tensors(self) -> tuple[Any, ...]:
        """What was given to `save_for_backward`, or inside `jvp` to `save_for_forward`."""
        if self._is_in_jvp:
            return self._for_forward
        if self._saved is None:
            raise released_error(self._name)
        return tuple(saved and saved.restore(self._name, place) for place, saved in enumerate(self._saved))

    saved_variables = saved_tensors

    def mark_dirty(self, *tensors: Tensor) -> None:
        """Declare the inputs that `forward` changed in place. It must return them too."""
        self._dirty = tensors

    def mark_non_differentiable(self, *tensors: Tensor) -> None:
        """Declare the outputs that need no gradient."""
        self._constant = tensors

    def set_materialize_grads(self, value: bool) -> None:
        """Choose whether `backward` gets zeros for an output that was never used, or else None."""
        self._materialize = value


class Function:
    """An operation with a gradient of your own. Subclass it, and call it through `apply`.

        class Cube(Function):
            @staticmethod
            def forward(ctx, x):
                ctx.save_for_backward(3 * x**2)
                return x**3

            @staticmethod
            def backward(ctx, grad):
                return grad * ctx.saved_tensors[0]

    `forward` is not recorded. `backward` gets a gradient for each output and returns one, or None, for each
    argument. If you define `setup_context(ctx, inputs, output)`, then `forward` takes no `ctx`.

    Forward mode uses `jvp(ctx, *tangents)` if there is one, and else differentiates `backward`. `func.vmap` uses
    `vmap(info, in_dims, *args)`, which returns (outputs, out_dims), or your methods if `generate_vmap_rule` is set.
    """

    forward: ClassVar[Callable[..., Any]]
    backward: ClassVar[Callable[..., Any]]
    vjp: ClassVar[Callable[..., Any]]  # another name for backward
    setup_context: ClassVar[Callable[..., object]]
    jvp: ClassVar[Callable[..., Any]]
    vmap: ClassVar[Callable[..., Any]]
    generate_vmap_rule: ClassVar[bool] = False

    _forward: ClassVar[UserCode]
    _backward: ClassVar[UserCode]

    def __init_subclass__(cls, **options: Any) -> None:
        super().__init_subclass__(**options)
        cls._forward, cls._backward = UserCode(cls, "apply", _forward), UserCode(cls, "backward", _backward)

    def __call__(self, *args: object, **kwargs: object) -> None:
        raise RuntimeError(f"A Function is not called through an instance. Write {type(self).__name__}.apply(...).")

    @classmethod
    def apply(cls, *args: Any, **kwargs: Any) -> Any:
        """Run `forward`, and record `backward` as its gradient."""
        if not hasattr(cls, "forward"):
            raise NotImplementedError(f"{cls.__name__} needs a static method forward(ctx, ...).")
        if hasattr(cls, "setup_context"):
            bound = inspect.signature(cls.forward).bind(*args, **kwargs)
            bound.apply_defaults()
            args, kwargs = bound.args, bound.kwargs
        returned, _ = cls._forward.several(kwargs, *args)
        return returned


class UserCode(Primitive):
    """A primitive for a method of `function`, which a trace keeps whole and a profiler looks into."""

    def __init__(self, function: type[Function], method: str, run: Callable[..., Any]) -> None:
        def implementation(*args: Any) -> Any:
            outside = mode.interpreters
            mode.interpreters = tuple(each for each in mode.entered if each.passive or each.inlines)
            try:
                return run(function, *args)
            finally:
                mode.interpreters = outside

        name = function.__name__
        super().__init__(f"{name}.{method}", implementation, Trait.EFFECT | Trait.CUSTOM, grad_fn=f"{name}Backward")
        self.function, self.run = function, functools.partial(run, function)


def _forward(function: type[Function], kwargs: dict[str, Any], *args: Any) -> tuple[Any, FunctionCtx]:
    parents = [arg._history() if is_tensor(arg) else None for arg in args]
    ctx = FunctionCtx(f"{function.__name__}Backward", tuple(parent is not None for parent in parents))
    for name, value in kwargs.items():
        if is_tensor(value) and value.requires_grad and mode.recording:
            raise TypeError(f"{function.__name__}.apply() differentiates only positional arguments, not {name}=.")
    for arg in (*args, *kwargs.values()):
        if isinstance(arg, Structured) and _would_lose_gradient(arg):
            raise TypeError(f"{function.__name__}.apply() cannot differentiate a {type(arg).__name__}.{arg._remedy}")
    with no_grad():
        if hasattr(function, "setup_context"):
            returned = function.forward(*args, **kwargs)
            function.setup_context(ctx, args, returned)
        else:
            returned = function.forward(ctx, *args, **kwargs)
    outputs = returned if isinstance(returned, tuple) else (returned,)
    if not all(_among(tensor, outputs) for tensor in ctx._dirty):
        raise RuntimeError(f"{function.__name__}.forward() must return every tensor that it passes to mark_dirty().")
    if mode.recording and any(parents):
        results = _FunctionNode(function, ctx, args, parents, outputs).adopt(args, outputs)
    else:
        for tensor in ctx._dirty:
            tensor._writes.bump()
        results = [basics.detach(x) if is_tensor(x) and not _among(x, ctx._dirty) else x for x in outputs]
    ctx._to_save = ctx._dirty = ctx._constant = ()
    # A second derivative needs the outputs as they are returned. Only forward mode will ask for any of these.
    returning = {id(output): result for output, result in zip(outputs, results) if not _among(output, args)}
    is_wanted = any(each.transforms for each in mode.entered)
    ctx._for_forward = tuple([returning.get(id(x), x) for x in ctx._for_forward if is_wanted])
    return getattr(returned, "_make", tuple)(results) if isinstance(returned, tuple) else results[0], ctx


def _backward(function: type[Function], ctx: FunctionCtx, *grads: Tensor | None) -> tuple[Any, ...]:
    vjp = getattr(function, "backward", None) or getattr(function, "vjp", None)
    if vjp is None:
        raise NotImplementedError(f"{function.__name__} needs a static method backward(ctx, ...).")
    returned = vjp(ctx, *grads)
    return returned if isinstance(returned, tuple) else (returned,)


def _would_lose_gradient(structure: Structured) -> bool:
    """Whether it is a ragged tensor whose values expect one."""
    return mode.recording and is_tensor(values := values_of(structure)) and values.requires_grad


def _among(tensor: object, others: Sequence[object]) -> bool:
    return any(tensor is other for other in others)


class _Saved:
    """A saved tensor. If it is an output, its node is held weakly, since that node holds this."""

    def __init__(self, tensor: Tensor, owner: _FunctionNode, number: int | None) -> None:
        self.count = tensor._writes.count
        self.owner, self.number = weakref.ref(owner), number
        node = tensor._history() if number is None else None
        self.tensor = tensor if isinstance(node, Leaf) else wrap(tensor._array, type(tensor), node, tensor._writes)

    def restore(self, name: str, place: int) -> Tensor:
        tensor, owner = self.tensor, self.owner()
        if tensor._writes.count != self.count:
            raise changed_error(name, f"its saved tensor number {place + 1}", tensor._writes)
        if self.number is None or owner is None:
            return tensor
        return wrap(tensor._array, type(tensor), owner.node_of_output(self.number, tensor._array), tensor._writes)


class _FunctionNode(JointNode):
    """A node whose vjp is the user's `backward`, and whose saved values are on `ctx`."""

    def __init__(
        self,
        function: type[Function],
        ctx: FunctionCtx,
        args: Sequence[object],
        parents: Sequence[Node | None],
        outputs: Sequence[Any],
    ) -> None:
        alone = len(outputs) == 1 and is_tensor(outputs[0])
        Node.__init__(self, ctx._name, parents, outputs[0]._array if alone else None)
        self.function, self.ctx = function, ctx
        self.saved, self.outputs = (), {}
        self.versions = [arg._writes if is_tensor(arg) else None for arg in args]
        self.output_count = len(outputs)
        self.devices = [device_of(arg._array) if is_tensor(arg) else None for arg in args]
        self.layouts = [(x._array.shape, x._array.dtype, x.device) if is_tensor(x) else None for x in outputs]

    def adopt(self, args: Sequence[object], outputs: Sequence[Any]) -> list[Any]:
        """What `apply` returns for each of `forward`'s outputs."""
        ctx, results, numbers = self.ctx, list(outputs), {}
        for number, output in enumerate(outputs):
            if not is_tensor(output):
                continue
            node = None if _among(output, ctx._constant) else self.node_of_output(number, output._array)
            if _among(output, ctx._dirty):
                credit_write(output, node)
            else:
                results[number] = result = basics.detach(output)
                result._node = node
                if node is not None and any(output._writes is version for version in self.versions):
                    # A write to this would change an input behind the back of that input's history.
                    result._view = View(output, basics.alias, ())
                    result._view.cut_off = True
            if node is not None and (_among(output, ctx._dirty) or not _among(output, args)):
                numbers[id(output)] = number
        saved = [(results[numbers[id(x)]], numbers[id(x)]) if id(x) in numbers else (x, None) for x in ctx._to_save]
        ctx._saved = [None if x is None else _Saved(x, self, number) for x, number in saved]
        return results

    def apply_vjp(self, grad: Gradient, needs: list[bool], values: Sequence[Any], on_tensors: bool) -> Sequence[Any]:
        grads = grad if isinstance(grad, tuple) else (grad,)
        gradients = self.function._backward.several(self.ctx, *(self.incoming(*each) for each in enumerate(grads)))
        count = len(self.parents)
        if len(gradients) < count or any(gradient is not None for gradient in gradients[count:]):
            raise RuntimeError(
                f"{self.name} returned {len(gradients)} gradients, but forward() took {count} arguments. "
                "Return one for each, with None for those that need none."
            )
        return [self.outgoing(place, gradient) for place, gradient in enumerate(gradients[:count])]

    def incoming(self, number: int, grad: Gradient) -> Tensor | None:
        """An output's gradient, in memory that the user's code is free to change."""
        if grad is not None:
            return own_copy(grad)
        layout = self.layouts[number]
        return basics.full(layout[0], 0, *layout[1:]) if layout and self.ctx._materialize else None

    def outgoing(self, place: int, gradient: object) -> Gradient:
        """An argument's gradient, checked."""
        parent = self.parents[place]
        if gradient is not None and self.versions[place] is None:
            raise RuntimeError(f"{self.name} returned a gradient for argument {place}, which is not a tensor.")
        if gradient is None or parent is None:
            return None
        if not is_tensor(gradient):
            raise TypeError(
                f"{self.name} must return tensors or None, but gradient {place} is {type(gradient).__name__}."
            )
        wanted, found = parent.shape or (), gradient._array.shape
        fits = len(found) >= len(wanted) and all(size in (1, other) for size, other in zip(wanted[::-1], found[::-1]))
        if not fits or gradient.device is not self.devices[place]:
            raise RuntimeError(
                f"{self.name} returned a gradient of shape {found} on {gradient.device} for argument {place}, which "
                f"has shape {wanted} on {self.devices[place]}."
            )
        return gradient

    def saves_tensors(self) -> bool:
        return bool(self.ctx._saved)

    def release(self) -> None:
        self.ctx._saved = None


class _DeadEnd(Node):
    """A gradient that was computed without recording, and so must not pass for a constant."""

    def backward(self, grad: Gradient, options: Options) -> InputGradients:
        if not any(map(options.wants, self.parents)):
            return ()
        raise RuntimeError("Cannot differentiate twice through a backward() that is marked @once_differentiable.")


def once_differentiable(fn: Callable[..., Any]) -> Callable[..., Any]:
    """Mark a Function's `backward` as not differentiable itself, so that a second derivative raises an error."""

    @functools.wraps(fn)
    def backward(ctx: FunctionCtx, *grads: Tensor | None) -> Any:
        with no_grad():
            returned = fn(ctx, *grads)
        if not mode.recording:
            return returned
        parents = [x._history() for x in (*grads, *ctx.saved_tensors) if x is not None]
        return tuple(
            wrap(gradient._array, None, _DeadEnd("Error", parents, gradient._array), gradient._writes)
            if any(parents) and is_tensor(gradient) and is_differentiable(gradient._array)
            else gradient
            for gradient in (returned if isinstance(returned, tuple) else (returned,))
        )

    return backward


publish(__name__)
