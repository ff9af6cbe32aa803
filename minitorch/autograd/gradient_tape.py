"""TensorFlow's way of asking for gradients, on the same graph as `backward`.

Every node carries the time at which it was made. So a tape needs no list of operations: it is the stretches of
time during which it was recording, and its backward pass goes only through the nodes made in them.
"""

from __future__ import annotations

import bisect
import contextlib
import threading
import warnings
from collections.abc import Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, Self

from .._tensor.gradients import arranged_like, published, values_of
from ..backend.errors import how_to_convert
from ..backend.nests import Nest, leaves, map_leaves
from ..core.backward import run_backward
from ..core.graph import Node, is_differentiable
from ..core.indexed import SparseRows
from ..core.mode import mode
from ..core.state import is_tensor, tick
from ..ops.creation.factories import ones_like, tensor, zeros_like
from ..ops.shape.join import stack
from .grad_mode import set_grad_enabled
from .gradients import as_dense, unit_seeds
from .watching import VariablesUsed, is_variable, lend_node, recall_node

if TYPE_CHECKING:
    from .._tensor import Tensor

"""A tensor, dense or ragged, or lists, tuples and dicts of them to any depth."""


class _Recording(threading.local):
    def __init__(self) -> None:
        self.tapes: list[GradientTape] = []
        self.mode_outside = True


_recording = _Recording()


def is_taping() -> bool:
    """Whether some tape is recording in this thread."""
    return bool(_recording.tapes)


class GradientTape:
    """Records the operations in a `with` block, so that they can be differentiated afterwards.

        with GradientTape() as tape:
            loss = (w * x).sum()
        gradient = tape.gradient(loss, w)

    Tensors that require gradients are watched without asking, unless `watch_accessed_variables` is off. Work
    done outside the block is constant to the tape. It answers one question, or any number if `persistent`.
    Gradients taken while another tape is recording can be differentiated by that one. No `.grad` changes.
    """

    def __init__(self, persistent: bool = False, watch_accessed_variables: bool = True) -> None:
        self._persistent = persistent
        self._automatic = watch_accessed_variables
        self._forget()

    def __enter__(self) -> Self:
        if self._is_recording:
            raise ValueError("This tape is already recording. Use a second GradientTape for a nested block.")
        if self._spent:
            self._forget()
        self._start()
        return self

    def __exit__(self, *exception: object) -> None:
        if self._is_recording:
            self._stop()

    def watch(self, tensor: Nest) -> None:
        """Follow these tensors from now on, whether or not they require gradients."""
        for item in _flatten(tensor):
            if not is_tensor(item):
                raise ValueError(f"watch() takes tensors, but got {type(item).__name__}.{how_to_convert(item)}")
            if not is_differentiable(item._array):
                warnings.warn(f"A watched {item.dtype} tensor has no gradient. Convert it to a float.", stacklevel=2)
                continue
            is_new = self._node_of(item) is None
            node = lend_node(item, self)
            if is_new:
                self._watched_since[node] = tick()
            self._watched[node] = item
            self._variables.note(node, item)
            if not self._is_recording:
                recall_node(item, node, self)

    def watched_variables(self) -> tuple[Tensor, ...]:
        """The leaves requiring gradients that this tape has watched, oldest first."""
        found = self._variables.found
        return tuple(found[node] for node in sorted(found, key=lambda node: node.order))

    @contextlib.contextmanager
    def stop_recording(self) -> Iterator[None]:
        """A block that this tape does not record. Other tapes still do."""
        if not self._is_recording:
            raise RuntimeError("stop_recording() needs a tape that is recording. Call it inside the tape's block.")
        self._stop()
        try:
            with set_grad_enabled(mode.recording and is_taping()):
                yield
        finally:
            self._start()

    def reset(self) -> None:
        """Forget everything recorded and watched so far, and go on recording."""
        if not self._is_recording:
            raise ValueError("reset() needs a tape that is recording. Call it inside the tape's block.")
        self._stop()
        self._forget()
        self._start()

    def gradient(
        self, target: Nest, sources: Nest, output_gradients: Nest = None, unconnected_gradients: str = "none"
    ) -> Nest:
        """The gradient of the sum of `target`, weighted by `output_gradients`, in the structure of `sources`.

        A source that the tape cannot connect to the target gets None, or zeros if `unconnected_gradients` is "zero".
        """
        targets = _tensors(target, "target")
        if isinstance(target, Mapping) and isinstance(output_gradients, Mapping):  # they pair up by key
            output_gradients = [output_gradients[key] for key in target if key in output_gradients]
        weights = [None] * len(targets) if output_gradients is None else _flatten(output_gradients)
        if len(weights) != len(targets):
            raise ValueError(f"Got {len(weights)} output_gradients for {len(targets)} targets.")
        with self._question(sources, unconnected_gradients) as (inputs, nodes, zeros):
            found = self._backward(targets, weights, nodes)
            for place, input in enumerate(inputs):
                if nodes[place] is None and is_differentiable(input._array):  # unwatched, but it may be a target too
                    own = [_seed(x, weight) for x, weight in zip(targets, weights) if x is input]
                    found[place] = stack(own).sum(0) if own else None
            answers = [zeros_like(x) if g is None and zeros else published(g) for x, g in zip(inputs, found)]
        return _like(sources, iter(answers))

    def jacobian(
        self,
        target: Tensor,
        sources: Nest,
        unconnected_gradients: str = "none",
        parallel_iterations: int | None = None,
        experimental_use_pfor: bool = True,
    ) -> Nest:
        """The derivative of each element of `target` by each of a source: shape `target.shape + source.shape`.

        Rows are computed one at a time, which the last two arguments, a limit and a hint for speed, both permit.
        """
        if not is_tensor(target):
            raise TypeError(f"jacobian() takes one tensor as its target, but got {type(target).__name__}.")
        with self._question(sources, unconnected_gradients) as (inputs, nodes, zeros):
            blocks = self._rows(target, list(unit_seeds(target)), inputs, nodes, zeros)
            answers = [b if b is None else b.reshape((*target.shape, *x.shape)) for x, b in zip(inputs, blocks)]
        return _like(sources, iter(answers))

    def batch_jacobian(
        self,
        target: Tensor,
        source: Tensor,
        unconnected_gradients: str = "none",
        parallel_iterations: int | None = None,
        experimental_use_pfor: bool = True,
    ) -> Tensor:
        """The Jacobian of each `target[i]` by `source[i]`, where the examples of a batch do not affect each other."""
        if min(target.ndim, source.ndim) < 2 or len(target) != len(source) or not len(target):
            raise ValueError(
                "batch_jacobian() needs two or more dimensions and the same batch size, of 1 or more, but got "
                f"shapes {tuple(target.shape)} and {tuple(source.shape)}."
            )
        with self._question(source, unconnected_gradients) as (inputs, nodes, _):
            seeds = [seed.expand(target.shape) for seed in unit_seeds(target.detach()[0])]
            (block,) = self._rows(target, seeds, inputs, nodes, zeros=True)
            assert block is not None
            return block.transpose(0, 1).reshape((*target.shape, *source.shape[1:]))

    @property
    def _is_recording(self) -> bool:
        return len(self._times) % 2 == 1

    def _forget(self) -> None:
        self._times: list[int] = []  # start, stop, start, stop...
        self._watched: dict[Node, Tensor] = {}
        self._watched_since: dict[Node, int] = {}
        self._variables = VariablesUsed()
        self._spent = False

    def _start(self) -> None:
        if not _recording.tapes:
            _recording.mode_outside = mode.recording
        _recording.tapes.append(self)
        self._mode_before, mode.recording = mode.recording, not mode.inference
        self._times.append(tick())
        self._watched |= {lend_node(item, self): item for item in self._watched.values()}
        if self._automatic:
            self._variables.__enter__()

    def _stop(self) -> None:
        if self._automatic:
            self._variables.__exit__()
        for node, item in self._watched.items():
            recall_node(item, node, self)
        self._times.append(tick())
        if _recording.tapes[-1] is self:  # an outer tape can stop first, and then the inner one still records
            mode.recording = self._mode_before if len(_recording.tapes) > 1 else _recording.mode_outside
        _recording.tapes.remove(self)

    def _recorded(self, node: Node) -> bool:
        return bool(node.parents) and bisect.bisect(self._times, node.dated or node.order) % 2 == 1

    def _follows(self, node: Node, parent: Node) -> bool:
        """Whether this tape saw `parent` being used to compute `node`."""
        return self._recorded(node) and self._watched_since.get(parent, 0) < (node.dated or node.order)

    def _node_of(self, item: Tensor) -> Node | None:
        """The node of a tensor that is watched, or was computed on this tape from one that is."""
        own = item._leaf if item._leaf in self._watched else item._history()
        pending, seen = [own], set()
        while pending:
            node = pending.pop()
            if node is None or node in seen:
                continue
            seen.add(node)
            if node in self._watched:
                return own
            if self._recorded(node):
                pending += [parent for parent in node.parents if parent and self._follows(node, parent)]
            elif self._automatic and is_variable(node):
                return own
        return None

    @contextlib.contextmanager
    def _question(self, sources: Nest, unconnected: str) -> Iterator[tuple[list[Tensor], list[Node | None], bool]]:
        """Check a request, and record the work of answering it only if some tape is still running."""
        if self._spent or not self._times:
            raise RuntimeError(
                "This tape has nothing recorded. A tape computes one set of gradients or Jacobians, after its "
                "`with` block has begun. For more, make it with GradientTape(persistent=True)."
            )
        choice = getattr(unconnected, "value", unconnected)
        if choice not in ("none", "zero"):
            raise ValueError(f"unconnected_gradients must be 'none' or 'zero', but got {unconnected!r}.")
        inputs = _tensors(sources, "sources")
        nodes = [self._node_of(item) for item in inputs]
        if not self._persistent:
            self.__exit__()
            self._spent = True
        with set_grad_enabled(mode.recording and is_taping()):
            yield inputs, nodes, choice == "zero"

    def _backward(
        self, targets: Sequence[Tensor], weights: Sequence[object], sources: Sequence[Node | None]
    ) -> list[Tensor | SparseRows | None]:
        seeds = []
        for target, weight in zip(targets, weights):
            if (node := self._node_of(target)) is not None:
                seeds.append((node, _seed(target, weight)))
        # The graph is retained, because another tape may have recorded the same nodes.
        found = run_backward(
            seeds,
            set(filter(None, sources)),
            accumulate=False,
            retain_graph=True,
            create_graph=mode.recording,
            follows=self._follows,
        )
        return [None if node is None else found.get(node) for node in sources]

    def _rows(
        self, target: Tensor, seeds: list[Tensor], inputs: list[Tensor], nodes: list[Node | None], zeros: bool
    ) -> list[Tensor | None]:
        """For each input, its gradients from all the seeds, stacked."""
        rows = [self._backward([target], [seed], nodes) for seed in seeds]
        blocks: list[Tensor | None] = []
        for place, input in enumerate(inputs):
            if parts := [as_dense(part) for row in rows if (part := row[place]) is not None]:
                blocks.append(stack(parts))
            else:
                blocks.append(
                    zeros_like(input).expand(len(seeds), *input.shape).clone() if zeros or not seeds else None
                )
        return blocks


def _seed(target: Tensor, weight: object) -> Tensor:
    if weight is None:
        return ones_like(target)
    seed = weight if is_tensor(weight) else tensor(weight, dtype=target.dtype, device=target.device)
    if seed.shape != target.shape and seed.ndim:
        raise ValueError(f"An output gradient has shape {tuple(seed.shape)}, but its target {tuple(target.shape)}.")
    return seed.to(target.device).expand(target.shape)


def _flatten(nest: Nest) -> list[object]:
    return list(map(values_of, leaves(nest)))


def _tensors(nest: Nest, role: str) -> list[Tensor]:
    items = _flatten(nest)
    for item in items:
        if not is_tensor(item):
            raise TypeError(f"'{role}' must be tensors, or lists, tuples or dicts of them: got {type(item).__name__}.")
    return list(filter(is_tensor, items))


def _like(nest: Nest, items: Iterator[Tensor | None]) -> Nest:
    """The inverse of `_flatten`."""
    return map_leaves(lambda leaf: arranged_like(leaf, next(items)), nest)
