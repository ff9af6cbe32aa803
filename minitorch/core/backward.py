"""The backward pass: the chain rule, applied from the outputs to the leaves.

A node is always newer than its parents. So if the newest waiting node always goes next, each node has
received all of its gradient by the time its turn comes, and runs once.

Gradients are bare NumPy arrays when nothing needs to see the work. They are tensors, so that each step passes the entry
point, under `create_graph`, under an interpreter, and on a GPU.
"""

from __future__ import annotations

import functools
import threading
from collections.abc import Callable, Collection, Sequence
from heapq import heappop, heappush
from typing import TYPE_CHECKING, Any, TypeAlias

import numpy as np
from numpy import ndarray

from ..backend import errors
from ..backend.devices import on_host, run_beside
from ..kernels.elementwise.arithmetic import add, add_into
from . import basics
from .graph import Gradient, InputGradients, Leaf, Node, Options
from .indexed import IndexedGradient, SealedRows, SparseRows
from .mode import GradMode, is_composing, mode
from .primitive import Primitive, effect, writable
from .state import TensorState, is_tensor, unwrap, wrap

if TYPE_CHECKING:
    from .._tensor import Tensor

Edges: TypeAlias = Callable[[Node, Node], bool]

_accumulating = threading.RLock()  # passes on several threads may end at the same leaf


@errors.allocating("The backward pass")
def run_backward(
    seeds: Sequence[tuple[Node, Tensor]],
    targets: Collection[Node] | None = None,
    *,
    accumulate: bool,
    retain_graph: bool,
    create_graph: bool,
    follows: Edges | None = None,
) -> dict[Node, Tensor | SparseRows]:
    """Carry each seed gradient back from its node, as far as `targets` or else to every leaf.

    With `accumulate`, gradients are added to `.grad`. Without, those of the targets are returned. With `follows`,
    gradient goes from a node to a parent only if `follows(node, parent)`.
    """
    wanted = None if targets is None else _leading_to(targets, [node for node, _ in seeds], follows)
    options = Options(wanted, retain_graph, create_graph)
    plain = follows is None and not mode.interpreters
    totals = _Totals(on_tensors=create_graph or not all(each.passive for each in mode.interpreters))
    queue, waiting = totals.queue, totals.waiting
    found = {}
    with GradMode(create_graph), np.errstate(all="ignore"):
        totals.add([(node, totals.in_kind(seed)) for node, seed in seeds if options.wants(node)], None)
        while queue:
            node = heappop(queue)[1]
            grad, owned = waiting.pop(node)
            if isinstance(grad, IndexedGradient) and (node.hooks or node.parents or not isinstance(grad, SparseRows)):
                grad, owned = totals.in_kind(grad.dense()), True
            if node.hooks:
                grad, owned = totals.in_kind(_through_hooks(node, grad)), False
            if not accumulate:
                if targets is not None and node in targets:
                    found[node] = _as_result(grad, owned)
            elif node.holder is not None and options.wants(node):
                _hand_over(node, node.holder(), grad, owned)
            if node.parents:
                totals.add(node.backward(grad, options) if plain else _step(node, grad, options, follows), grad)
    return found


def _step(node: Node, grad: Gradient, options: Options, follows: Edges | None) -> InputGradients:
    """`node.backward`, in view of the interpreters, and along only the edges that `follows` allows."""
    if follows is not None:
        wanted = {parent for parent in node.parents if parent and options.wants(parent) and follows(node, parent)}
        options = options._replace(wanted=wanted)
    run = functools.partial(node.backward, grad, options)
    for interpreter in mode.interpreters:
        run = functools.partial(interpreter.backward, node, grad, run)
    return run()


def _leading_to(targets: Collection[Node], roots: Sequence[Node], follows: Edges | None) -> set[Node]:
    """The targets, and the nodes through which gradient may flow from the roots to them."""
    oldest = min((target.order for target in targets), default=0)
    seen, stack = set(roots), list(roots)
    while stack:
        node = stack.pop()
        for parent in node.parents:
            if parent and parent.order > oldest and parent not in seen and (not follows or follows(node, parent)):
                seen.add(parent)
                stack.append(parent)
    wanted = set(targets)
    for node in sorted(seen, key=lambda node: node.order):
        if not wanted.isdisjoint(node.parents):
            wanted.add(node)
    return wanted


class _Totals:
    """The gradient that each node has received so far, and whether the engine owns it and may add into it."""

    def __init__(self, on_tensors: bool) -> None:
        self.on_tensors = on_tensors
        self.waiting: dict[Node, tuple[Gradient, bool]] = {}
        self.queue: list[tuple[int, Node]] = []

    def add(self, gradients: InputGradients, source: Gradient) -> None:
        """Take in the input gradients that a node made from its own gradient, `source`."""
        waiting = self.waiting
        for node, grad in gradients:
            if type(grad) is not ndarray or grad.shape != node.shape or grad.dtype is not node.dtype or self.on_tensors:
                grad = self.fitted(grad, node)
            if (earlier := waiting.get(node)) is None:
                waiting[node] = grad, type(grad) is ndarray and grad.base is None and grad is not source
                heappush(self.queue, (-node.order, node))
            elif earlier[1] and type(earlier[0]) is ndarray is type(grad):
                add_into(earlier[0], grad)
            else:
                waiting[node] = self.sum(*earlier, grad), True

    def in_kind(self, grad: Gradient) -> Gradient:
        """A dense gradient as a tensor or as an array, whichever this pass uses on its device."""
        if self.on_tensors or not on_host(unwrap(grad)):
            return grad if is_tensor(grad) else wrap(grad)
        return grad._array.view() if is_tensor(grad) else np.asarray(grad)

    def fitted(self, grad: Gradient, node: Node) -> Gradient:
        """`grad` summed over the axes along which the node's tensor was broadcast, and cast to its dtype."""
        if node.shape is None:
            return grad
        if isinstance(grad, IndexedGradient):
            if not is_composing() and grad.dtype == node.dtype:
                return grad
            grad = grad.dense()
        grad = self.in_kind(grad)
        if unwrap(grad).shape != node.shape:
            grad = self.in_kind(basics.sum_to(grad, node.shape))
        return grad if unwrap(grad).dtype == node.dtype else basics.cast(grad, node.dtype)

    def sum(self, total: Gradient, owned: bool, grad: Gradient) -> Gradient:
        """`total + grad`, in memory that the engine owns."""
        if type(total) is ndarray is type(grad):
            return add(total, grad) if total.ndim else np.asarray(total + grad)
        if isinstance(total, dict):
            return total | grad
        if isinstance(total, SparseRows) and isinstance(grad, SparseRows):
            return total + grad
        if isinstance(total, IndexedGradient):
            return self.sum(self.in_kind(total.dense()), True, grad)
        if not isinstance(grad, IndexedGradient):
            return total + grad
        total = total if owned else basics.copy(total, "C")
        grad.add_to(total)
        return total


def _through_hooks(node: Node, grad: Gradient) -> Tensor:
    """`grad` as the node's hooks leave it. They get a copy, which they may change in place."""
    seen: Tensor = grad if mode.recording else own_copy(grad)
    for hook in list((node.hooks or {}).values()):
        if (changed := hook(seen)) is not None:
            if not isinstance(changed, TensorState):
                raise TypeError(f"A gradient hook must return a tensor or None, but got {type(changed).__name__}.")
            errors.require_alike("A gradient hook must keep the shape, dtype and device", seen._array, changed._array)
            seen = changed
    return seen


def own_copy(grad: Gradient) -> Tensor:
    """A dense gradient as a tensor in contiguous memory of its own."""
    return basics.copy(grad, "C") if is_tensor(grad) else wrap(grad.copy(order="C"))


def _as_result(grad: Gradient, owned: bool) -> Any:
    """A gradient as the user gets it."""
    if type(grad) is ndarray and owned and grad.flags.c_contiguous:
        return wrap(grad)
    if isinstance(grad, SparseRows):
        if owned or grad.distinct or isinstance(grad, SealedRows):  # it shares no memory
            return grad
        values, rows = (run_beside(x, x.copy) for x in (grad.values, grad.rows))
        return SparseRows(values, rows, grad.shape)
    return grad if mode.recording else own_copy(grad)


def _hand_over(node: Node, tensor: Tensor | None, grad: Gradient, owned: bool) -> None:
    """Give `grad` to the tensor that keeps this node's gradient, if it is still there and still wants one."""
    if tensor is None or tensor._node is None:
        return
    accumulate_grad(tensor, grad, owned)
    if isinstance(node, Leaf) and node.after_accumulating:
        for hook in list(node.after_accumulating.values()):
            if hook(tensor) is not None:
                raise RuntimeError("A post-accumulate hook must return None. Change the tensor or its .grad in place.")


@effect
def accumulate_grad(tensor: Tensor, grad: Gradient, owned: bool) -> None:
    """`tensor.grad += grad`."""
    with _accumulating:
        held = tensor._grad
        if held is None:
            tensor._grad = own_copy(grad) if mode.recording else _as_result(grad, owned)
        elif isinstance(held, SparseRows) and isinstance(grad, SparseRows):
            tensor._grad = held + grad
        else:
            in_place = tensor._node is tensor._leaf and not mode.recording
            total = wrap(held.dense()) if isinstance(held, SparseRows) else held
            if mode.recording:
                tensor._grad = grad + total
                return
            tensor._grad = total = total if in_place else own_copy(total)
            if isinstance(grad, SparseRows):
                run_beside(total._array, grad.add_to, writable(total))
            else:
                _add_into(total, grad)


_add_into = Primitive("add_into", add_into, writes=["total"])
