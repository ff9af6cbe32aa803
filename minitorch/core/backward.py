"""The backward pass.

A node is always newer than its parents. So if the newest waiting node always goes next, each node has
received all of its gradient by the time its turn comes, and runs once.
"""

from __future__ import annotations

import contextlib
import threading
from collections.abc import Callable, Collection, Sequence
from heapq import heappop, heappush
from typing import TYPE_CHECKING, TypeAlias

import numpy as np
from numpy import ndarray

from ..backend import devices
from ..backend.devices import device_of
from ..kernels.elementwise.arithmetic import add, add_into
from . import basics
from .graph import Gradient, Leaf, Node, Pass, Shares
from .indexed import Compact, SparseRows
from .mode import enable_grad, no_grad
from .observers import observed_backward, observers
from .state import TensorState, is_tensor, wrap

if TYPE_CHECKING:
    from .._tensor import Tensor

Edges: TypeAlias = Callable[[Node, Node], bool]

_RECORDING, _NOT_RECORDING = enable_grad(), no_grad()
_NOTHING = contextlib.nullcontext()
_depositing = threading.RLock()  # passes on several threads may end at the same leaf


def run_backward(
    seeds: Sequence[tuple[Node, Tensor]],
    targets: Collection[Node] | None = None,
    *,
    deposit: bool,
    retain_graph: bool,
    create_graph: bool,
    follows: Edges | None = None,
) -> dict[Node, Tensor | SparseRows]:
    """Carry each seed gradient back from its node, as far as `targets` or else to every leaf.

    With `deposit`, gradients are added to `.grad`. Without, those of the targets are returned. With `follows`,
    gradient goes from a node to a parent only if `follows(node, parent)`.
    """
    wanted = None if targets is None else leading_to(targets, [node for node, _ in seeds], follows)
    terms = Pass(wanted, retain_graph, create_graph)
    totals = _Totals()
    found = {}
    plain = follows is None and not observers  # the usual case, which skips the `_observed` functions
    same_gpu = devices.cupy().cuda.Device() if devices.several_gpus else _NOTHING  # undoes `_use_gpu_of` at the end
    with _RECORDING if create_graph else _NOT_RECORDING, np.errstate(all="ignore"), same_gpu:
        starts = [(node, seed if create_graph else seed._array.view()) for node, seed in seeds if terms.wants(node)]
        totals.add(starts, None)
        while totals.queue:
            node = heappop(totals.queue)[1]
            grad, owned = totals.waiting.pop(node)
            if type(grad) is not ndarray:
                _use_gpu_of(grad)
                if _must_be_dense(grad, node):
                    grad, owned = grad.dense(), True
            if node.hooks:
                grad, owned = _through_hooks(node, grad), False
            if not deposit:
                if targets is not None and node in targets:
                    found[node] = _as_result(grad, owned)
            elif node.holder is not None and terms.wants(node):
                (_deposit if plain else _observed_deposit)(node, grad, owned)
            if node.parents:
                totals.add(node.backward(grad, terms) if plain else _observed_step(node, grad, terms, follows), grad)
    return found


def _use_gpu_of(grad: Gradient) -> None:
    """Have CuPy work on the GPU that holds `grad`."""
    if not devices.several_gpus:
        return
    if isinstance(grad, dict):
        grad = next(iter(grad.values()))
    if isinstance(grad, TensorState | Compact):
        grad = grad._array if isinstance(grad, TensorState) else grad.values
    if hasattr(grad, "__cuda_array_interface__"):
        grad.device.use()


def _must_be_dense(grad: Gradient, node: Node) -> bool:
    """Only sparse rows that arrive at a leaf without hooks may stay compact."""
    return isinstance(grad, Compact) and bool(node.hooks or node.parents or not isinstance(grad, SparseRows))


def _observed_step(node: Node, grad: Gradient, terms: Pass, follows: Edges | None) -> Shares:
    """`node.backward`, in view of any observers, and along only the edges that `follows` allows."""
    if follows is not None:
        wanted = {parent for parent in node.parents if parent and terms.wants(parent) and follows(node, parent)}
        terms = Pass(wanted, terms.retain_graph, terms.create_graph)
    return observed_backward(node, grad, terms)


def leading_to(targets: Collection[Node], roots: Sequence[Node], follows: Edges | None) -> set[Node]:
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
    """The gradient that each node has received so far, and whether the engine may add into it in place."""

    def __init__(self) -> None:
        self.waiting: dict[Node, tuple[Gradient, bool]] = {}
        self.queue: list[tuple[int, Node]] = []

    def add(self, shares: Shares, source: Gradient) -> None:
        """Take in the shares that a node made from its gradient `source`."""
        waiting = self.waiting
        for node, share in shares:
            if type(share) is not ndarray or share.shape != node.shape or share.dtype is not node.dtype:
                _use_gpu_of(share)
                share = _fitted(share, node)
            if node in waiting:
                waiting[node] = _sum(*waiting[node], share), True
            else:
                waiting[node] = share, share is not source and getattr(share, "base", share) is None
                heappush(self.queue, (-node.order, node))


def _fitted(share: Gradient, node: Node) -> Gradient:
    """`share` summed over the axes along which the node's tensor was broadcast, and cast to its dtype."""
    if node.shape is None:
        return share
    array = share._array if isinstance(share, TensorState) else share
    if array.shape != node.shape:
        share = basics.sum_to(share, node.shape)
    if isinstance(share, np.generic):
        share = np.array(share)
    if array.dtype != node.dtype:
        return basics.cast(share.dense() if isinstance(share, Compact) else share, node.dtype)
    return share


def _sum(total: Gradient, owned: bool, share: Gradient) -> Gradient:
    """`total + share`, in memory that the engine owns."""
    if owned and type(total) is ndarray is type(share):  # a short cut for the usual case
        add_into(total, share)
        return total
    if isinstance(total, dict):
        return total | share
    if isinstance(total, TensorState) or (isinstance(total, SparseRows) and isinstance(share, SparseRows)):
        return total + share
    if isinstance(total, Compact):
        total = total.dense()
    elif not owned:
        if total.ndim and not isinstance(share, Compact):
            return add(total, share)
        total = total.copy()
    if isinstance(share, Compact):
        share.add_to(total)
    else:
        add_into(total, share)
    return total


def _through_hooks(node: Node, grad: Gradient) -> Gradient:
    """`grad` as the node's hooks leave it. They get a copy, which they may change in place."""
    seen = grad if is_tensor(grad) else wrap(grad.copy())
    for hook in list((node.hooks or {}).values()):
        changed = hook(seen)
        if changed is None:
            continue
        if not isinstance(changed, TensorState):
            raise TypeError(f"A gradient hook must return a tensor or None, but got {type(changed).__name__}.")
        before, after = ((x.shape, str(x.dtype), str(device_of(x))) for x in (seen._array, changed._array))
        if before != after:
            raise RuntimeError(f"A gradient hook must keep the shape, dtype and device {before}, but returned {after}.")
        seen = changed
    return seen if is_tensor(grad) else seen._array


def _as_result(grad: Gradient, owned: bool) -> Tensor | SparseRows:
    """A gradient as the user gets it: in contiguous memory of its own."""
    if isinstance(grad, SparseRows):
        return grad if owned else SparseRows(grad.values.copy(), grad.rows.copy(), grad.shape, grad.distinct)
    if is_tensor(grad):
        return grad
    return wrap(grad if owned and grad.flags.c_contiguous else grad.copy(order="C"))


def _deposit(node: Node, grad: Gradient, owned: bool) -> None:
    """Add `grad` to the `.grad` of the tensor that keeps this node's gradient."""
    tensor = node.holder() if node.holder else None
    if tensor is None or tensor._node is None:
        return
    with _depositing:
        tensor._grad = _accumulated(tensor._grad, grad, owned, node is tensor._leaf)
    if isinstance(node, Leaf) and node.after_deposit:
        for hook in list(node.after_deposit.values()):
            if hook(tensor) is not None:
                raise RuntimeError("A post-accumulate hook must return None. Change the tensor or its .grad in place.")


def _observed_deposit(node: Node, grad: Gradient, owned: bool) -> None:
    if node.holder is None or (tensor := node.holder()) is None:
        return
    for observer in observers[:]:
        observer.deposit(tensor, done=False)
    _deposit(node, grad, owned)
    for observer in observers[:]:
        observer.deposit(tensor, done=True)


def _accumulated(held: Tensor | SparseRows | None, grad: Gradient, owned: bool, in_place: bool) -> Tensor | SparseRows:
    """The next `.grad`: `held`, the present one, plus `grad`."""
    if held is None and owned and type(grad) is ndarray and grad.flags.c_contiguous:  # as in most training steps
        return wrap(grad)
    if held is None:
        return basics.copy(grad, "C") if is_tensor(grad) else _as_result(grad, owned)
    if is_tensor(grad):
        return grad + (wrap(held.dense()) if isinstance(held, SparseRows) else held)
    if isinstance(held, SparseRows):
        return _as_result(_sum(held, True, grad), True)
    if not in_place:
        return _as_result(_sum(held._array, False, grad), True)
    _sum(held._array, True, grad)
    held._writes.bump()
    return held
