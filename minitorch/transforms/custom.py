"""A custom Function under `vmap` and forward mode, which use its `vmap` and `jvp` methods."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, NamedTuple, cast

from ..autograd.function import Function, FunctionCtx, UserCode
from ..backend.nests import leaves, map_leaves
from ..core import basics
from ..core.graph import is_differentiable
from ..core.mutation import EVERYTHING
from ..core.primitive import Primitive
from ..core.state import is_tensor
from ..core.views import base_of
from ..ops.creation.factories import zeros_like

if TYPE_CHECKING:
    from .._tensor import Tensor
    from .batching import Batching
    from .forward import Forward, Tangents


class VmapInfo(NamedTuple):
    """What a Function's `vmap` is told about the batch."""

    batch_size: int
    randomness: str


def _listed(returned: Any) -> tuple[Any, ...]:
    return returned if isinstance(returned, tuple) else (returned,)


def pushed_forward(level: Forward, primitive: Primitive, args: Sequence[Any], tangents: Tangents) -> Any:
    """`primitive(*args)`, for a Function's `apply` or `backward`, with tangents for the results."""
    code = cast("UserCode", primitive)
    function = code.function
    if code is function._backward:  # what it has saved may have tangents, so every step counts
        return level.inline(code.run, *args)
    if all(tangent is None for tangent in tangents):
        return code(*args)
    if not hasattr(function, "jvp"):
        return level.by_transposing(code, args, tangents)
    inputs = args[1:]
    wholes = [level.tangent(base_of(x)) if is_tensor(x) else None for x in inputs]
    returned, ctx = code.several(*args)
    outputs, pushed = _listed(returned), _jvp(function, cast("FunctionCtx", ctx), inputs, tangents[1:])
    if len(pushed) != len(outputs):
        raise RuntimeError(f"{function.__name__}.jvp() returned {len(pushed)} tangents for {len(outputs)} outputs.")
    for output, tangent in zip(outputs, pushed):
        if written := [whole for x, whole in zip(inputs, wholes) if x is output and is_tensor(x)]:
            level.overwrite(output, written[0], tangent, EVERYTHING)
        elif tangent is not None and is_tensor(output) and is_differentiable(output._array):
            if tangent.shape != output.shape:
                raise RuntimeError(
                    f"{function.__name__}.jvp() returned a tangent of shape {tuple(tangent.shape)} for an output of "
                    f"shape {tuple(output.shape)}."
                )
            level.set(output, tangent)
    return returned, ctx


def _jvp(function: type[Function], ctx: FunctionCtx, inputs: Sequence[Any], tangents: Tangents) -> tuple[Any, ...]:
    """The user's `jvp`. It gets tangents that it is free to change, and finds what was saved for it."""

    def given(x: object, tangent: Tensor | None) -> Tensor | None:
        if tangent is not None:
            return basics.copy(tangent, "C")
        return zeros_like(x) if is_tensor(x) and is_differentiable(x._array) and ctx._materialize else None

    ctx._is_in_jvp = True
    try:
        return _listed(function.jvp(ctx, *map(given, inputs, tangents)))
    finally:
        ctx._is_in_jvp = False


def batched(batch: Batching, primitive: Primitive, args: Sequence[Any]) -> Any:
    """`primitive(*args)`, for a Function's `apply` or `backward`, on every slice."""
    code = cast("UserCode", primitive)
    function, inputs = code.function, args[1:]
    if code is function._backward:
        return batch.inline(code.run, *args)
    reason = f"{function.__name__} has no rule for vmap().", "Give it a vmap(), or set generate_vmap_rule = True."
    is_batched = any(map(batch.owns, leaves(args)))
    if is_batched and hasattr(function, "vmap"):
        return _by_own_rule(batch, function, args)
    if is_batched and not function.generate_vmap_rule:
        batch.give_up(*reason)
    returned, ctx = batch.inline(code.run, *args) if is_batched else code.several(*args)
    outputs = [y for y in _listed(returned) if is_tensor(y)]
    if any(map(batch.owns, outputs)):
        if not (is_batched and function.generate_vmap_rule) or any(y is x for y in outputs for x in inputs):
            batch.give_up(*reason)
        call = _Applied(batch, function, cast("FunctionCtx", ctx), inputs, _listed(returned))
        stacks = _Stacks.apply(call, *[batch.stack(x) if batch.owns(x) else x for x in inputs])
        for output, stack in zip(outputs, stacks):
            batch.rest_on(output, stack)
    return returned, ctx


def _by_own_rule(batch: Batching, function: type[Function], args: Sequence[Any]) -> Any:
    """The user's `vmap` computes the stacks. For a backward pass inside the batch, the slices get the usual node."""
    kwargs, *inputs = args
    in_dims = tuple(map_leaves(lambda x: 0 if batch.owns(x) else None, inputs))
    operands = map_leaves(lambda x: batch.stack(x) if batch.owns(x) else x, inputs)
    found, out_dims = function.vmap(VmapInfo(batch.size, batch.randomness), in_dims, *operands, **kwargs)
    dims = out_dims if isinstance(out_dims, tuple) else (out_dims,) * len(_listed(found))
    stacks = [
        y if not is_tensor(y) else batch.stack(y) if dim is None else y.movedim(dim, 0)
        for y, dim in zip(_listed(found), dims, strict=True)
    ]
    slices = tuple([batch.slice_of(basics.detach(y)) if is_tensor(y) else y for y in stacks])
    forward = staticmethod(lambda *args, **kwargs: slices if isinstance(found, tuple) else slices[0])
    computed = cast("type[Function]", type(function.__name__, (function,), {"forward": forward}))
    returned, ctx = batch.inline(computed._forward.run, *args)
    for output, stack in zip(_listed(returned), stacks):
        if is_tensor(output):
            batch.rest_on(output, stack)
    return returned, ctx


class _Applied(NamedTuple):
    """A Function that has run on the slices of a batch."""

    batch: Batching
    function: type[Function]
    ctx: FunctionCtx
    inputs: Sequence[Any]
    outputs: Sequence[Any]


class _Stacks(Function):
    """The same call as the stacks see it, for derivatives that are taken from outside the batch."""

    generate_vmap_rule = True

    @staticmethod
    def forward(ctx: FunctionCtx, call: _Applied, *operands: Any) -> tuple[Tensor, ...]:
        ctx.call = call
        return tuple([call.batch.stack(y) for y in call.outputs if is_tensor(y)])

    @staticmethod
    def backward(ctx: FunctionCtx, *grads: Tensor) -> tuple[Tensor | None, ...]:
        batch, function, inner, inputs, outputs = ctx.call
        slices = iter([batch.slice_of(grad) for grad in grads])
        with batch.reopened():
            found = function._backward(inner, *[next(slices) if is_tensor(y) else None for y in outputs])
            fitted = [None if grad is None else grad.sum_to_size(x.shape) for x, grad in zip(inputs, found)]
        return None, *[None if grad is None else batch.stack(grad) for grad in fitted]

    @staticmethod
    def jvp(ctx: FunctionCtx, _: None, *tangents: Tensor | None) -> tuple[Tensor | None, ...]:
        batch, function, inner, inputs, outputs = ctx.call
        if not hasattr(function, "jvp"):
            batch.give_up(f"{function.__name__} has no jvp().", "Give it one.")
        slices = [batch.slice_of(t) if t is not None and batch.owns(x) else t for x, t in zip(inputs, tangents)]
        with batch.reopened():
            found = _jvp(function, inner, inputs, slices)
        return tuple([None if t is None else batch.stack(t) for y, t in zip(outputs, found) if is_tensor(y)])
