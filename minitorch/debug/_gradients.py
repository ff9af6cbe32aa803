"""Gradients that pile up across updates, that never come, or that nothing uses."""

from __future__ import annotations

import re
import weakref
import zlib
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from weakref import WeakKeyDictionary, WeakSet

from .._tensor import Tensor
from ..autograd.evidence import Line, array_of, called_by, users_line
from ..backend.devices import CPU, move
from ..core.graph import Gradient, InputGradients, Leaf, Node
from ..core.mode import mode
from ..core.primitive import Primitive
from ..nn import Module, utils
from ..optim import Optimizer
from ._warnings import NoGradientWarning, NoUpdateWarning, StaleGradientWarning
from ._watcher import Marks, Watcher, parameters_of


def _checksum(value: Gradient) -> int:
    return zlib.crc32(move(array_of(value), CPU).tobytes())


@dataclass
class _Sum:
    """What has happened to one `.grad` since it was last cleared."""

    owner: weakref.ref[Tensor]
    grad: weakref.ref[Gradient] | None = None
    stale: bool = False  # new gradient was added to one that an update had used
    used: int | None = None  # the checksum of `.grad` when it was last read
    stepped: bool = False  # by an optimizer, since the last backward pass
    first_read: tuple[int, Line] | None = None  # the owner's checksum then, which an update by hand changes

    def is_current(self, tensor: Tensor) -> bool:
        """False once the gradient was dropped, replaced or zeroed, by whatever means."""
        grad = tensor._grad
        return grad is not None and self.grad is not None and self.grad() is grad and bool(array_of(grad).any())


class StaleGradient(Watcher):
    """The mistake is the sequence: update, backward, update, with no clearing in between.

    Several backward passes before one update are accumulation. A backward pass after an update is harmless if the
    sum is cleared before the next, as a GAN's discriminator's is. A gradient that the user scaled is deliberate.
    """

    category = StaleGradientWarning

    def __init__(self, running: Sequence[Module]) -> None:
        super().__init__(running)
        self.sums: WeakKeyDictionary[Node, _Sum] = WeakKeyDictionary()
        self.gradients: Marks[_Sum] = Marks()

    def accumulating(self, tensor: Tensor) -> None:
        if tensor._leaf is None:
            return
        past, now = self.sums.get(tensor._leaf), _Sum(weakref.ref(tensor))
        self.sums[tensor._leaf] = now
        if past is None or not past.is_current(tensor):
            return
        updated = past.stepped or (past.first_read is not None and past.first_read[0] != _checksum(tensor))
        now.stale = past.used == _checksum(tensor._grad) if updated else past.stale
        if now.stale and past.stale and updated and past.first_read is not None:
            self.complain("Set each .grad to None, or call .grad.zero_(), after every update.", past.first_read[1])

    def accumulated(self, tensor: Tensor) -> None:
        if tensor._leaf is not None and tensor._grad is not None and (total := self.sums.get(tensor._leaf)):
            total.grad = weakref.ref(tensor._grad)
            if isinstance(tensor._grad, Tensor):
                self.gradients.put([tensor._grad], total)

    def computed(self, operation: str, args: Sequence[object], results: Sequence[Tensor]) -> None:
        for total in self.gradients.among(args):
            if (owner := total.owner()) is not None and owner._grad is not None:
                total.used = _checksum(owner._grad)
                total.first_read = total.first_read or (_checksum(owner), users_line())

    def stepped(self, optimizer: Optimizer) -> None:
        for parameter in parameters_of(optimizer):
            total = None if parameter._leaf is None else self.sums.get(parameter._leaf)
            if total is not None and total.is_current(parameter):
                total.stepped, total.used = True, _checksum(parameter._grad)
                if total.stale:
                    self.complain("Call optimizer.zero_grad() once for every optimizer.step().")

    def complain(self, remedy: str, line: Line | None = None) -> None:
        self.warn(
            "Gradients are piling up: backward() adds to .grad, so this update also uses the gradient of the "
            f"previous one. {remedy}",
            line,
        )


class NoGradient(Watcher):
    """The mistake is a parameter that had no gradient at any of its optimizer's steps.

    A rare branch may get its first at the last step, so the verdict waits for the end. Parameters that require no
    gradient, or whose layer only ever runs under `no_grad`, were frozen on purpose.
    """

    category = NoGradientWarning

    def __init__(self, running: Sequence[Module]) -> None:
        super().__init__(running)
        # Keyed by the number of a parameter's node, because the model may be gone by the end.
        self.missed: dict[int, tuple[str, Line]] = {}
        self.reached: set[int] = set()
        self.recorded: dict[int, bool] = {}  # for a parameter that was used: whether ever while recording
        self.names: WeakKeyDictionary[Node, str] = WeakKeyDictionary()
        self.models: WeakSet[Module] = WeakSet()

    def entered(self, module: Module, inputs: Sequence[Tensor]) -> None:
        if len(self.running) == 1 and module not in self.models:
            self.models.add(module)
            self.names.update({p._leaf: name for name, p in module.named_parameters() if p._leaf is not None})

    def computed(self, operation: str, args: Sequence[object], results: Sequence[Tensor]) -> None:
        for arg in args if self.running else ():
            if isinstance(arg, Tensor) and arg._leaf in self.names and (leaf := arg._leaf) is not None:
                self.recorded[leaf.order] = self.recorded.get(leaf.order, False) or mode.recording

    def stepping(self, optimizer: Optimizer) -> None:
        line = users_line()
        for parameter in parameters_of(optimizer):
            if (leaf := parameter._node) is None:
                continue
            if parameter._grad is not None:
                self.reached.add(leaf.order)
            elif leaf.order not in self.reached:
                name = f"'{self.names[leaf]}'" if leaf in self.names else f"a parameter of shape {leaf.shape}"
                self.missed[leaf.order] = name, line

    stepped = stepping  # a closure computes its gradients during the step

    def finished(self) -> None:
        missed = [
            found for key, found in self.missed.items() if key not in self.reached and self.recorded.get(key, True)
        ]
        if missed:
            names = ", ".join(name for name, _ in missed[:4])
            others = f" and {len(missed) - 4} more" if len(missed) > 4 else ""
            self.warn(
                f"No step of this optimizer found a gradient for {names}{others}, which therefore did not learn. "
                "Look for a layer that forward() leaves out, for .detach(), .item() or tensor() on the way to the "
                "loss, or for zero_grad() between backward() and step(). To freeze a layer, call "
                ".requires_grad_(False).",
                missed[0][1],
            )


@dataclass(eq=False)
class _Passes:
    """The backward passes that one line has run from a loss."""

    gradients: Counter[int] = field(default_factory=Counter)  # how many each leaf got, by the number of its node
    have_a_use: bool = False


class NoUpdate(Watcher):
    """The mistake is a line that runs backward from a loss again and again, for gradients that nothing uses.

    A use is an optimizer's step, or a look at any of the gradients through `.grad` or a hook.
    """

    category = NoUpdateWarning

    def __init__(self, running: Sequence[Module]) -> None:
        super().__init__(running)
        self.lines: dict[Line, _Passes] = {}
        self.sources: WeakKeyDictionary[Node, set[_Passes]] = WeakKeyDictionary()
        self.has_hooks = False  # whether a module that ran has a backward hook

    def entered(self, module: Module, inputs: Sequence[Tensor]) -> None:
        self.has_hooks |= bool(module._backward_hooks or module._backward_pre_hooks)

    def differentiated(self, node: Node, gradients: InputGradients) -> None:
        if _IN_A_LOSS.search(node.name):
            self.lines.setdefault(users_line(), _Passes())
        is_retained = node.holder is not None and not isinstance(node, Leaf)
        is_watched = is_retained or self.has_hooks or any(each and each.hooks for each in (node, *node.parents))
        if is_watched and (passes := self.lines.get(users_line())):
            passes.have_a_use = True

    def accumulated(self, tensor: Tensor) -> None:
        if (leaf := tensor._leaf) is not None and (passes := self.lines.get(users_line())):
            passes.gradients[leaf.order] += 1
            passes.have_a_use |= bool(getattr(leaf, "after_accumulating", None))
            self.sources.setdefault(leaf, set()).add(passes)

    def called(self, primitive: Primitive, args: Sequence[object], results: Sequence[Tensor]) -> None:
        if primitive.name == "get_grad" and isinstance(args[0], Tensor) and not called_by(*_HOUSEKEEPING):
            self.used(args[0])

    def stepped(self, optimizer: Optimizer) -> None:
        for parameter in parameters_of(optimizer):
            self.used(parameter)

    def used(self, tensor: Tensor) -> None:
        for passes in self.sources.get(tensor._leaf, ()) if tensor._leaf else ():
            passes.have_a_use = True

    def finished(self) -> None:
        for line, passes in self.lines.items():
            if not passes.have_a_use and (count := max(passes.gradients.values(), default=0)) >= 3:
                self.warn(
                    f"This backward() ran {count} times, but no update ever followed, so the model did not learn. "
                    "Call optimizer.step() after it, on an optimizer that was given this model's parameters.",
                    line,
                )


_IN_A_LOSS = re.compile("Loss|CrossEntropy|Log|Mean|Sub")
_HOUSEKEEPING = Optimizer.zero_grad, Module.zero_grad, utils.clip_grad_norm_, utils.clip_grad_value_
