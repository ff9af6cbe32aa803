"""Starting a backward pass from the tensors that the user names."""

from __future__ import annotations

import weakref
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextvars import ContextVar
from typing import TYPE_CHECKING, Any, TypeAlias, cast

from ..backend.devices import device_of
from ..backend.namespaces import load_package
from ..core import basics
from ..core.backward import run_backward
from ..core.graph import Node
from ..core.indexed import SparseRows
from ..core.state import TensorState
from ..ops.api import Structured

if TYPE_CHECKING:
    from . import Tensor

Tensors: TypeAlias = "Tensor | Iterable[Tensor]"
Seeds: TypeAlias = "Tensor | Sequence[Tensor | None] | None"

_finishers: ContextVar[list[Callable[[], object]] | None] = ContextVar("finishers", default=None)


def backward(
    tensors: Tensors,
    grad_tensors: Seeds = None,
    retain_graph: bool | None = None,
    create_graph: bool = False,
    grad_variables: Seeds = None,
    inputs: Tensors | None = None,
) -> None:
    """Add the gradient of `tensors` to the `.grad` of every leaf that they depend on, or only of `inputs`.

    `grad_tensors`, once called `grad_variables`, are the gradients to start from. One number needs none.
    """
    if grad_variables is not None:
        if grad_tensors is not None:
            raise RuntimeError("backward() got both grad_tensors and its old name grad_variables. Pass only one.")
        grad_tensors = grad_variables
    seeds, targets = seeds_of(tensors, grad_tensors), None
    if inputs is not None:
        keepers = listed(inputs)
        targets = dict(zip(nodes_of(keepers), keepers))
        for node, tensor in targets.items():
            node.holder = weakref.ref(tensor)
    retain_graph = create_graph if retain_graph is None else retain_graph
    finishers: list[Callable[[], object]] = []
    outer = _finishers.get()
    _finishers.set(finishers if outer is None else outer)
    try:
        run_backward(seeds, targets, accumulate=True, retain_graph=retain_graph, create_graph=create_graph)
    finally:
        _finishers.set(outer)
    for finish in finishers:
        finish()


def after_backward(finish: Callable[[], object]) -> None:
    """From a hook: call `finish` once, when the outermost `backward` has filled every `.grad`. Outside one, never."""
    finishers = _finishers.get()
    if finishers is not None and finish not in finishers:
        finishers.append(finish)


def published(grad: Tensor | SparseRows | None) -> Tensor | None:
    """A gradient as the user sees it. Rows become a sparse tensor, which answers to a tensor's methods."""
    if not isinstance(grad, SparseRows):
        return grad
    load_package("sparse")
    return cast("Tensor", SparseRows.publish(grad))


def values_of(tensor: Any) -> Any:
    """What a gradient is taken of: the flat values of a ragged tensor, and any other tensor itself."""
    return getattr(tensor, "flat_values", tensor)


def arranged_like(tensor: Any, gradient: Tensor | None) -> Any:
    """The gradient of `values_of(tensor)` as that of `tensor`."""
    return gradient if gradient is None or values_of(tensor) is tensor else tensor.with_flat_values(gradient)


def members(tensors: Any) -> list[Any]:
    """One tensor of any kind, or a collection of them, as a list."""
    if isinstance(tensors, TensorState | Structured) or not isinstance(tensors, Iterable):
        return [tensors]
    return list(tensors.values() if isinstance(tensors, Mapping) else tensors)


def listed(tensors: Any) -> list[Tensor]:
    """The `values_of` the `members`, checked."""
    found = list(map(values_of, members(tensors)))
    for tensor in found:
        if not isinstance(tensor, TensorState):
            raise TypeError(f"Only tensors can be differentiated, but got {type(tensor).__name__}.")
    if not found:
        raise RuntimeError("The list of tensors to differentiate is empty.")
    return found


def nodes_of(inputs: Sequence[Tensor]) -> list[Node]:
    """The node of each input, which must have one."""
    nodes = [tensor._history() for tensor in inputs]
    if None in nodes:
        raise RuntimeError(
            f"Input {nodes.index(None)} does not require grad. Call .requires_grad_() on it before using it."
        )
    return cast("list[Node]", nodes)


def seeds_of(outputs: Tensors, given: Seeds) -> list[tuple[Node, Tensor]]:
    """Each output's node, with the gradient to start from."""
    if given is None and isinstance(outputs, TensorState):
        return [_seed(outputs, None)]
    tensors = members(outputs)
    seeds = [None] * len(tensors) if given is None else list(given) if isinstance(given, Sequence) else [given]
    if len(seeds) != len(tensors):
        raise RuntimeError(f"Got {len(seeds)} starting gradients for {len(tensors)} outputs.")
    return [
        _seed(values, seed if seed is None or values is output else output._values_of(seed))
        for output, values, seed in zip(tensors, listed(tensors), seeds)
    ]


def _seed(output: Tensor, seed: Tensor | None) -> tuple[Node, Tensor]:
    node, shape, storage = output._history(), output._array.shape, output._array.dtype
    if node is None:
        raise RuntimeError(
            "This tensor does not require grad and has no grad_fn, so there is nothing to differentiate. It "
            "was computed under no_grad, through .detach(), .item(), .numpy() or argmax, or from tensors "
            "without requires_grad=True."
        )
    if seed is None:
        if output._array.size != 1 or storage.kind == "c":
            raise RuntimeError(
                f"A gradient can be implicitly created only for one real number, but the output is "
                f"{output.dtype} of shape {shape}. Reduce it with .sum() or .mean(), or pass a gradient."
            )
        return node, basics.full(shape, 1, storage, device_of(output._array))
    if not isinstance(seed, TensorState):
        raise TypeError(f"The starting gradient must be a tensor, but got {type(seed).__name__}.")
    if seed._array.shape != shape or seed.device != output.device:
        raise RuntimeError(
            f"The starting gradient has shape {seed._array.shape} on {seed.device}, but the output has "
            f"shape {shape} on {output.device}."
        )
    if (seed._array.dtype.kind == "c") != (storage.kind == "c"):
        raise RuntimeError(f"The starting gradient is {seed.dtype} and the output {output.dtype}: only one is complex.")
    return node, seed
