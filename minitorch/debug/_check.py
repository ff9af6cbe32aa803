"""`check`: listening to a program, and telling the watchers what it does."""

from __future__ import annotations

import contextlib
import threading
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any

from ..autograd.evidence import computes, tensors_in, written_by
from ..backend.placeholders import Placeholder
from ..core.graph import Gradient, InputGradients, Node
from ..core.mode import Interpreter, mode
from ..core.primitive import Primitive
from ..core.state import unwrap
from ..nn.modules.module import Module, register_module_forward_hook, register_module_forward_pre_hook
from ..optim.optimizer import Optimizer, register_optimizer_step_post_hook, register_optimizer_step_pre_hook
from ._broadcasting import Broadcast
from ._calls import Call, intercepted
from ._evaluation import NeverTrainingMode, TrainingMode
from ._gradients import NoGradient, NoUpdate, StaleGradient
from ._losses import LossInput, Softmax, SoftmaxDimension
from ._nan import FirstNaN
from ._portability import Portability
from ._registration import LayerInForward, UnregisteredLayer
from ._watcher import Marks, Watcher

_WATCHERS = (
    FirstNaN, StaleGradient, NoGradient, NoUpdate, Softmax, SoftmaxDimension, LossInput, Broadcast, TrainingMode,
    NeverTrainingMode, UnregisteredLayer, LayerInForward, Portability,
)  # fmt: skip


@contextlib.contextmanager
def check() -> Iterator[None]:
    """A `with` block that warns about mistakes which raise no error: each kind once, at its line, with the remedy.

    Put the whole of training and evaluation inside. Some verdicts, such as that a parameter never got a gradient,
    come when the block ends. The program runs more slowly, with the same results. Only this thread is watched.
    """
    if any(isinstance(interpreter, _Listener) for interpreter in mode.entered):
        yield  # an outer block is watching already
        return
    listener = _Listener()
    with (
        listener,
        intercepted(listener.spelled),
        register_module_forward_pre_hook(listener.before_module),
        register_module_forward_hook(listener.after_module, always_call=True),
        register_optimizer_step_pre_hook(listener.before_step),
        register_optimizer_step_post_hook(listener.after_step),
    ):
        try:
            yield
        except (SystemExit, KeyboardInterrupt):  # ways to end a run. After an error, verdicts would be premature.
            listener.finish()
            raise
        listener.finish()


def _have_values(values: Iterable[Gradient]) -> bool:
    """Watchers read values, which meta tensors lack, and so do those that stand for a batch under `vmap`."""
    return not any(isinstance(unwrap(value), Placeholder) for value in values)


class _Listener(Interpreter):
    """Turns primitives, and the hooks of modules and of optimizers, into the watchers' events."""

    passive = True

    def __init__(self) -> None:
        self.thread = threading.get_ident()
        self.running: list[Module] = []
        self.watchers = [kind(self.running) for kind in _WATCHERS]

    def audience(self) -> list[Watcher]:
        here = threading.get_ident() == self.thread
        return [watcher for watcher in self.watchers if not watcher.has_warned] if here else []

    def spelled(self, call: Call, result: object) -> None:
        for watcher in self.audience():
            watcher.spelled(call, result)

    def call(self, primitive: Primitive, args: Sequence[Any]) -> Any:
        accumulates = primitive.name == "accumulate_grad"
        for watcher in self.audience() if accumulates else ():
            watcher.accumulating(args[0])
        returned = primitive(*args)
        results = tensors_in(returned)
        if primitive.name in ("detach", "get_data"):
            Marks.share(args[0], returned)
            return returned
        if not _have_values([*args, *results]):
            return returned
        written, is_computed = written_by(primitive, args), results and computes(primitive)
        for watcher in self.audience():
            watcher.called(primitive, args, results)
            if accumulates:
                watcher.accumulated(args[0])
            for version in written:
                watcher.written(version)
            if is_computed:
                watcher.computed(primitive.title, args, results)
        return returned

    def backward(self, node: Node, grad: Gradient, run: Callable[[], InputGradients]) -> InputGradients:
        gradients = run()
        for watcher in self.audience() if _have_values([grad, *(each for _, each in gradients)]) else ():
            watcher.differentiated(node, gradients)
        return gradients

    def before_module(self, module: Module, args: tuple[object, ...]) -> None:
        if threading.get_ident() == self.thread:
            self.running.append(module)
            inputs = tensors_in(args)
            for watcher in self.audience():
                watcher.entered(module, inputs)

    def after_module(self, module: Module, args: tuple[object, ...], output: object) -> None:
        if threading.get_ident() == self.thread and self.running and self.running[-1] is module:
            outputs = tensors_in(output)
            try:
                for watcher in self.audience():
                    watcher.left(module, outputs)
            finally:
                self.running.pop()

    def before_step(self, optimizer: Optimizer, *arguments: object) -> None:
        for watcher in self.audience():
            watcher.stepping(optimizer)

    def after_step(self, optimizer: Optimizer, *arguments: object) -> None:
        for watcher in self.audience():
            watcher.stepped(optimizer)

    def finish(self) -> None:
        for watcher in self.audience():
            watcher.finished()
