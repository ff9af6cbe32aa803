"""Trading time for memory: running part of a model again during the backward pass."""

from __future__ import annotations

import contextlib
import functools
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any, TypeVar

from .._tensor import Tensor
from ..autograd.evidence import tensors_in
from ..autograd.grad_mode import enable_grad
from ..backend.errors import changed_error, released_error
from ..backend.namespaces import publish
from ..backend.nests import map_leaves
from ..core.backward import run_backward
from ..core.graph import Gradient, InputGradients, Leaf, Node, Options, OutputNode
from ..core.mode import mode
from ..core.state import is_tensor, tick, wrap
from ..ops.random.generator import bookmark
from ..random import fork_rng

__all__ = ["checkpoint", "checkpoint_sequential"]

R = TypeVar("R")
_Context = contextlib.AbstractContextManager[Any]


def checkpoint(
    function: Callable[..., R],
    *args: Any,
    use_reentrant: bool | None = None,
    preserve_rng_state: bool = True,
    context_fn: Callable[[], tuple[_Context, _Context]] | None = None,
    determinism_check: str = "default",
    debug: bool = False,
    early_stop: bool = True,
    **kwargs: Any,
) -> R:
    """`function(*args, **kwargs)`, keeping none of its intermediate results. `backward` calls it again for them.

    That call draws the same random numbers, if `preserve_rng_state`. `context_fn` gives a context for each of the
    two calls. `use_reentrant`, `determinism_check` and `early_stop` choose among PyTorch's implementations, and
    change nothing here.
    """
    if debug:
        raise NotImplementedError("checkpoint(debug=True) is not supported. Use autograd.detect_anomaly().")
    first, second = context_fn() if context_fn else (contextlib.nullcontext(), contextlib.nullcontext())
    inputs = tensors_in((args, kwargs))
    for tensor in inputs:
        tensor._history()  # a stale view gets its new node now, so that it does not count as made inside
    rewind = bookmark() if preserve_rng_state and mode.recording else None
    start = tick()
    with first:
        result = function(*args, **kwargs)
    outputs = [tensor._history() for tensor in tensors_in(result)]
    inner, sources = _walk(outputs, start)
    if not sources:
        return result

    def again() -> R:
        with fork_rng(enabled=rewind is not None), enable_grad(), second:
            if rewind is not None:
                rewind()
            return function(*args, **kwargs)

    recomputation = _Recomputation(again, inputs, sources, start)
    numbered = enumerate(outputs)

    def detached_from_the_inside(tensor: Tensor) -> Tensor:
        number, node = next(numbered)
        if node not in inner:
            return tensor
        return wrap(tensor._array, type(tensor), OutputNode(recomputation, number, tensor._array), tensor._writes)

    replaced: R = map_leaves(lambda leaf: detached_from_the_inside(leaf) if is_tensor(leaf) else leaf, result)
    return replaced


def checkpoint_sequential(
    functions: Iterable[Callable[[Any], Any]],
    segments: int,
    input: Any,
    use_reentrant: bool | None = None,
    *,
    preserve_rng_state: bool = True,
) -> Any:
    """Run layers in turn, as `segments` equal stretches. Each is a `checkpoint` but the last, which is needed first."""
    layers = list(functions)
    if not 1 <= segments <= len(layers):
        raise ValueError(f"segments must be from 1 to the number of layers, {len(layers)}, but got {segments}.")
    size = len(layers) // segments
    for start in range(0, size * (segments - 1), size):
        input = checkpoint(_in_turn, layers[start : start + size], input, preserve_rng_state=preserve_rng_state)
    return _in_turn(layers[size * (segments - 1) :], input)


def _in_turn(layers: Sequence[Callable[[Any], Any]], input: Any) -> Any:
    return functools.reduce(lambda value, layer: layer(value), layers, input)


class _Recomputation(Node):
    """Stands for a whole piece of the graph. Its parents are everything that the piece read, parameters included."""

    parents: Sequence[Node]

    def __init__(self, again: Callable[[], object], inputs: list[Tensor], sources: list[Node], start: int) -> None:
        super().__init__("CheckpointBackward", sources, None)
        self.again: Callable[[], object] | None = again
        self.versions = [tensor._writes for tensor in inputs]
        self.start = start

    def backward(self, grad: Gradient, options: Options) -> InputGradients:
        if self.again is None:
            raise released_error(self.name)
        for version in self.versions:
            if version.written_at > self.start:
                raise changed_error(self.name, "an input", version)
        start = tick()
        outputs = dict(enumerate(tensor._history() for tensor in tensors_in(self.again())))
        inner, sources = _walk(outputs.values(), start)
        seeds = [
            (node, seed if is_tensor(seed) else wrap(seed))
            for number, seed in grad.items()
            if (node := outputs.get(number)) is not None and node in inner
        ]
        if len(seeds) < len(grad) or any(source.order < start for source in set(sources) - set(self.parents)):
            raise RuntimeError(
                "A checkpointed function used other tensors when it ran again. It must do the same twice."
            )
        wanted, graph = set(filter(options.wants, self.parents)), options.create_graph
        with _hooks_lifted(wanted):
            found = run_backward(
                seeds,
                wanted,
                accumulate=False,
                retain_graph=graph,
                create_graph=graph,
                follows=lambda node, _: node in inner,
            )
        if not options.retain_graph:
            self.again = None
        return list(found.items())


@contextlib.contextmanager
def _hooks_lifted(nodes: Iterable[Node]) -> Iterator[None]:
    """A hook must see the whole gradient once, which is in the outer pass."""
    lifted = {node: node.hooks for node in nodes if node.hooks}
    for node in lifted:
        node.hooks = None
    try:
        yield
    finally:
        for node, hooks in lifted.items():
            node.hooks = hooks


def _walk(outputs: Iterable[Node | None], start: int) -> tuple[set[Node], list[Node]]:
    """The nodes made since the time `start` that lead to `outputs`, and the older ones that they read."""

    def is_new(node: Node) -> bool:
        return (node.dated or node.order) > start

    stack = [node for node in outputs if node and is_new(node) and not isinstance(node, Leaf)]
    inner, sources = set(stack), {}
    while stack:
        for parent in filter(None, stack.pop().parents):
            if not is_new(parent) or isinstance(parent, Leaf):  # a lazy layer makes its parameters as it runs
                sources[parent] = True
            elif parent not in inner:
                inner.add(parent)
                stack.append(parent)
    return inner, list(sources)


publish(__name__)
