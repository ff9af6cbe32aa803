"""Forward-mode differentiation: beside each tensor travels its *tangent*, the rate at which it changes.

The tangent of a primitive's result is its Jacobian times its operands' tangents: a jvp. No primitive needs a rule for
that, since its traits and its vjp already tell. Tangents are never changed in place, so tensors can share one.
"""

from __future__ import annotations

import functools
import operator
import weakref
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

from ..autograd.evidence import tensors_in
from ..backend.arrays import Index, Shape
from ..backend.nests import map_leaves
from ..core import basics
from ..core.backward import run_backward
from ..core.graph import is_differentiable
from ..core.indexed import SparseRows
from ..core.mode import Interpreter, mode
from ..core.mutation import EVERYTHING, write
from ..core.primitive import Primitive, Trait
from ..core.state import TensorState, is_tensor
from ..core.views import base_of
from ..ops.creation.factories import ones_like, zeros_like
from . import custom

if TYPE_CHECKING:
    from .._tensor import Tensor

Tangents = Sequence["Tensor | None"]


class _Entry(NamedTuple):
    tangent: Tensor
    writes: int  # to the tensor's memory, when this was its tangent
    is_shared: bool  # whether it may be another tensor's too
    array: object  # a weak reference, which drops the entry with the array


class Forward(Interpreter):
    """One level of forward mode. It knows a tensor by its array, since that is what a node saves for backward."""

    transforms = True

    def __init__(self) -> None:
        self.entries: dict[int, _Entry] = {}
        self.has_history = False  # whether a tangent that came from outside requires a gradient

    def call(self, primitive: Primitive, args: Sequence[Any]) -> Any:
        tangents = [self.tangent(arg) for arg in args]
        if primitive.is_effect:
            return self._effect(primitive, args, tangents)
        if all(tangent is None for tangent in tangents) or not (primitive.differentiable or primitive.writes):
            return primitive(*args)
        if primitive.decomposition is not None:
            results = self.inline(primitive.decomposition, *args)
            return (results, None) if primitive.has_residuals else results
        if primitive.writes:
            raise NotImplementedError(f"Forward mode cannot follow {primitive.name}. Pass it a .detach().")
        if primitive.joint_vjp is None:
            tangents = [tangent if vjp else None for tangent, vjp in zip(tangents, primitive.vjps)]
        if all(tangent is None for tangent in tangents):
            return primitive(*args)
        if (rule := rule_of(primitive, args)) is None:
            return self.by_transposing(primitive, args, tangents)
        out = primitive(*args)
        if is_differentiable(out._array):
            self.set(out, rule(primitive, args, tangents, out))
        return out

    def dual(self, primal: Tensor, tangent: Tensor) -> Tensor:
        """A new tensor with the values and the history of `primal`, and with `tangent`."""
        if not is_differentiable(primal._array):
            raise RuntimeError(f"Only floats and complex numbers can have a tangent, but got {primal.dtype}.")
        if not is_tensor(tangent) or (tangent.shape, tangent.device) != (primal.shape, primal.device):
            found = f"{tuple(tangent.shape)} on {tangent.device}" if is_tensor(tangent) else type(tangent).__name__
            raise RuntimeError(f"A tangent must have shape {tuple(primal.shape)} on {primal.device}, but got {found}.")
        x = basics.identity(primal) if primal._history() is None else basics.copy(primal, "K")
        self.has_history |= tangent._history() is not None
        self.set(x, tangent, is_shared=False)
        return x

    def tangent(self, x: object) -> Tensor | None:
        """The tangent of `x`, or None where it would be zero."""
        if not isinstance(x, TensorState):
            return None
        entry = self.entries.get(id(x._array))
        is_current = entry is not None and entry.writes == x._writes.count
        if x._view is not None and not is_current and (whole := self.tangent(x._view.base)) is not None:
            return self.set(x, x._view.chain.replay(whole))  # a view's tangent is that view of its base's
        return None if entry is None else entry.tangent

    def own_tangent(self, x: Tensor) -> Tensor | None:
        """The tangent of `x`, in memory that the user may write to."""
        tangent = self.tangent(x)
        if tangent is not None and self.entries[id(x._array)].is_shared:
            return self.set(x, basics.copy(tangent, "C"), is_shared=False)
        return tangent

    def set(self, x: TensorState, tangent: Tensor, is_shared: bool = True) -> Tensor:
        array, entries, key = x._array, self.entries, id(x._array)
        if tangent._array.dtype != array.dtype:
            tangent = basics.cast(tangent, array.dtype)
        tangent = _expanded(tangent, array.shape)
        entries[key] = _Entry(tangent, x._writes.count, is_shared, weakref.ref(array, lambda _: entries.pop(key, None)))
        return tangent

    def by_transposing(self, primitive: Primitive, args: Sequence[Any], tangents: Tangents) -> Any:
        """The rule for any primitive. Its vjp is u ↦ Jᵀu, which is linear, and so the vjp of that is t ↦ Jt."""
        has_history = mode.recording and any(x._history() for x in tensors_in(args))
        create_graph = has_history or (mode.recording and any(t._history() for t in tensors_in(tangents)))
        was_recording, mode.recording = mode.recording, True  # even under inference_mode
        try:
            xs = [arg if tangent is None else basics.watched(arg) for arg, tangent in zip(args, tangents)]
            for x, tangent in zip(xs, tangents):
                if tangent is not None:  # these are what the node saves, for a backward pass that has tangents too
                    self.set(x, tangent)
            returned = primitive(*xs)
            ys = [y for y in tensors_in(returned) if y._history() is not None]
            us = [ones_like(y, requires_grad=True) for y in ys]
            pulled = _vjp(ys, us, [None if tangent is None else x for x, tangent in zip(xs, tangents)], True)
            if Trait.CUSTOM in primitive.traits and any(g is not None and not g._history() and g.any() for g in pulled):
                raise NotImplementedError(f"Forward mode cannot differentiate {primitive.grad_fn}. Define a jvp().")
            pushed = dict(zip(map(id, ys), _vjp(pulled, tangents, us, create_graph)))
        finally:
            mode.recording = was_recording

        def result(y: Any) -> Any:
            tangent = pushed.get(id(y))
            y = basics.released(y) if is_tensor(y) and not has_history else y
            if tangent is not None:
                self.set(y, tangent)
            return y

        return map_leaves(result, returned)

    def overwrite(self, target: Tensor, whole: Tensor | None, value: Tensor | None, index: Index) -> None:
        """After a write at `index` of `target`: its base, whose tangent was `whole`, gets a new one."""
        base, chain = (target, None) if target._view is None else (target._view.base, target._view.chain)
        if chain is None and index is EVERYTHING:
            self.set(base, zeros_like(base) if value is None else value.to(base.device))
            return
        changed = zeros_like(base)  # which has the base's layout, so that the chain gives a view
        if whole is not None:
            write(changed, whole)
        write(
            changed if chain is None else chain.replay(changed), base.new_zeros(()) if value is None else value, index
        )
        self.set(base, changed)

    def _effect(self, primitive: Primitive, args: Sequence[Any], tangents: Tangents) -> Any:
        name = primitive.name
        if Trait.CUSTOM in primitive.traits:
            return custom.pushed_forward(self, primitive, args, tangents)
        if name == "accumulate_grad":
            tangents = [self.tangent(args[0]._grad), tangents[1]]
        if all(tangent is None for tangent in tangents):
            return primitive(*args)
        target = args[0]
        whole = self.tangent(base_of(target)) if primitive.writes else None
        returned = primitive(*args)
        if name in ("write", "store") and is_differentiable(target._array):
            self.overwrite(target, whole, tangents[1], args[2] if len(args) > 2 else EVERYTHING)
        elif name == "accumulate_grad" and not isinstance(target._grad, SparseRows):
            self.set(target._grad, _total(tangents))
        elif name == "snapshot":
            self.set(returned, _total(tangents))
        elif name == "become":
            self.set(target, args[1](tangents[0], *args[2:]))
        elif name == "forget_history":
            del self.entries[id(target._array)]
        elif name == "resize":
            raise NotImplementedError("Forward mode cannot follow resize_(). Use reshape(), or a slice.")
        return returned


def rule_of(primitive: Primitive, args: Sequence[Any]) -> Callable[..., Tensor] | None:
    """The jvp that a primitive's traits allow, if any."""
    if Trait.LINEAR in primitive.traits:
        return _linear
    if Trait.BILINEAR in primitive.traits:
        return _product_rule
    if Trait.ELEMENTWISE in primitive.traits and primitive.holomorphic:
        return None if any(is_tensor(arg) and arg._array.dtype.kind == "c" for arg in args) else _elementwise
    return None


def _linear(primitive: Primitive, args: Sequence[Any], tangents: Tangents, out: Tensor) -> Tensor:
    """A linear map is its own derivative."""
    vjps = primitive.vjps if primitive.joint_vjp is None else [primitive.joint_vjp] * len(args)
    constants = [
        zeros_like(arg) if t is None and vjp and is_tensor(arg) else arg for arg, t, vjp in zip(args, tangents, vjps)
    ]
    return primitive(*[constant if tangent is None else tangent for constant, tangent in zip(constants, tangents)])


def _product_rule(primitive: Primitive, args: Sequence[Any], tangents: Tangents, out: Tensor) -> Tensor:
    """d(x * y + bias) = dx * y + x * dy + d(bias)."""
    (x, y, *rest), (dx, dy, *_) = args, tangents
    has_bias = bool(rest) and primitive.vjps[2] is not None
    with_bias, without = ([tangents[2], *rest[1:]], [None, *rest[1:]]) if has_bias else (rest, rest)
    if dx is None and dy is None:
        return primitive(zeros_like(x), zeros_like(y), *with_bias)
    if dx is None:
        return primitive(x, dy, *with_bias)
    first = primitive(dx, y, *with_bias)
    return first if dy is None else first + primitive(x, dy, *without)


def _elementwise(primitive: Primitive, args: Sequence[Any], tangents: Tangents, out: Tensor) -> Tensor:
    """The Jacobian is diagonal, and so is its own transpose: the vjps serve as they are."""
    values = primitive.readable(list(args), None, out)
    pairs = [(vjp, t) for vjp, t in zip(primitive.vjps, tangents) if vjp and t is not None]
    return _total([vjp.function(_expanded(t, out._array.shape), *vjp.select(values)) for vjp, t in pairs])


def _expanded(x: Tensor, shape: Shape) -> Tensor:
    return x if x._array.shape == shape else basics.expand(x, shape)


def _total(tangents: Tangents) -> Tensor:
    return functools.reduce(operator.add, [tangent for tangent in tangents if tangent is not None])


def _vjp(ys: Tangents, seeds: Tangents, xs: Tangents, create_graph: bool) -> list[Any]:
    """The gradient of `ys`, weighted by `seeds`, for each of `xs`. None stands for zeros throughout."""
    starts = [
        (node, seed) for y, seed in zip(ys, seeds) if y is not None and seed is not None and (node := y._history())
    ]
    nodes = [None if x is None else x._history() for x in xs]
    found = run_backward(
        starts, set(filter(None, nodes)), accumulate=False, retain_graph=True, create_graph=create_graph
    )
    return [node and found.get(node) for node in nodes]
