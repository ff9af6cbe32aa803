"""A model in the wrong mode: evaluated with its dropout or batch norm still on, or trained with its dropout off."""

from __future__ import annotations

import weakref
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field

from .._tensor import Tensor
from ..autograd.evidence import Line, called_through, users_line
from ..backend.arrays import Array
from ..core.graph import InputGradients, Node
from ..core.mode import mode
from ..nn import Module
from ..nn.functional import dropouts
from ..nn.modules.batchnorm import _BatchNorm
from ..optim import Optimizer
from ._warnings import TrainingModeWarning
from ._watcher import Marks, Watcher, parameters_of

_EVAL = "Call model.eval() before evaluating, and model.train() before training again."
_DROPOUT = f"dropout in training mode, so its results are random and worse than they should be. {_EVAL}"
_BATCH_NORM = f"batch norm in training mode, so it uses this batch's statistics, and learns them too. {_EVAL}"
_FUNCTIONAL = "dropout still on, because F.dropout() does not know about eval(). Pass it training=self.training."


@dataclass(eq=False)
class _Run:
    """One call of a whole model, and what became of its output."""

    line: Line
    recorded: bool
    fault: str = ""  # what was in training mode
    excused: bool = False  # it served training, or was one of several samples
    is_model: bool = False  # it has parameters, and its output is not another model's input
    used: bool = False
    scored: bool = False
    refreshes: bool = False  # it is one of a series over different batches, as refreshing batch norm's statistics is
    output: weakref.ref[Array] | None = None
    nodes: weakref.WeakSet[Node] = field(default_factory=weakref.WeakSet)

    def is_evaluation(self, at_the_end: bool) -> bool:
        if self.excused or self.scored:
            return not self.excused
        only_refreshes = self.refreshes and self.fault == _BATCH_NORM and not self.used
        return at_the_end and self.is_model and not self.recorded and not only_refreshes

    def is_being_collected(self) -> bool:
        return not self.scored and (self.used or (self.output is not None and self.output() is not None))


class TrainingMode(Watcher):
    """The mistake is a run in training mode that does not serve training.

    `no_grad` alone proves nothing: generators, teachers and target networks run under it. So the output is followed.
    The run was an evaluation if it was scored against targets and never trained on, or if it came under `no_grad`
    after all training. Collecting outputs for one input is Monte Carlo dropout, as is switching layers back on.
    """

    category = TrainingModeWarning

    def __init__(self, running: Sequence[Module]) -> None:
        super().__init__(running)
        self.run: _Run | None = None
        self.open: list[_Run] = []
        self.inputs: Marks[_Run] = Marks()
        self.outputs: Marks[_Run] = Marks()  # and all that is computed from them
        self.makers: Marks[weakref.ref[Module]] = Marks()
        self.feeders: weakref.WeakSet[Module] = weakref.WeakSet()
        self.errors: Marks[bool] = Marks()  # differences between outputs and targets

    def entered(self, module: Module, inputs: Sequence[Tensor]) -> None:
        if len(self.running) == 1:
            self.start(module, inputs)
        if isinstance(module, _BatchNorm) and module.training and module.track_running_stats:
            self.note(_BATCH_NORM)

    def start(self, model: Module, inputs: Sequence[Tensor]) -> None:
        previous, run = self.run, _Run(users_line(), mode.recording)
        self.run = run
        if next(model.parameters(), None) is not None:
            run.is_model = model not in self.feeders
            self.feeders.update(maker for ref in self.makers.among(inputs) if (maker := ref()) not in (None, model))
        repeats = self.inputs.among(inputs[:1])
        if repeats and repeats[0].line == run.line and repeats[0].is_being_collected():
            repeats[0].excused = run.excused = True
        elif not repeats and previous is not None and previous.line == run.line:
            previous.refreshes = run.refreshes = True
        self.inputs.put(inputs[:1], run)

    def note(self, fault: str) -> None:
        model, layer = self.running[0], self.running[-1]
        switched_back_on = layer.training and not model.training and layer in model.modules()
        if self.run is not None and self.run.fault in ("", _BATCH_NORM) and not switched_back_on:
            self.run.fault = fault

    def left(self, module: Module, outputs: Sequence[Tensor]) -> None:
        if len(self.running) == 1 and (run := self.run) is not None:
            self.makers.put(outputs, weakref.ref(module))
            if run.fault:
                run.output = weakref.ref(outputs[0]._array) if outputs else None
                run.nodes.update(output._node for output in outputs if output._node is not None)
                self.outputs.put(outputs, run)
                self.open.append(run)

    def computed(self, operation: str, args: Sequence[object], results: Sequence[Tensor]) -> None:
        if self.running and operation == "Mul" and called_through(dropouts.__name__):
            self.note(_DROPOUT if self.running[-1].training else _FUNCTIONAL)
        runs = self.outputs.among(args)
        if not runs:
            return
        self.outputs.put(results, runs[-1])
        against_targets = sum(isinstance(arg, Tensor) and arg.ndim > 0 for arg in args) > len(runs)
        is_error = bool(self.errors.among(args)) and operation in ("Abs", "Mul", "Pow")
        if operation == "Sub" and against_targets and not self.running:
            self.errors.put(results, True)
        is_loss = is_error or (against_targets and ("Loss" in operation or "CrossEntropy" in operation))
        for run in runs:
            run.used = True
            run.scored |= (operation == "Eq" and against_targets) or (is_loss and not run.recorded)
            run.excused |= not run.recorded and results[0]._node is not None

    def differentiated(self, node: Node, gradients: InputGradients) -> None:
        for run in self.open:
            run.excused |= node in run.nodes

    def accumulated(self, tensor: Tensor) -> None:
        """Training goes on, so the runs before now are judged, but for those that may yet be differentiated."""
        self.judge([run for run in self.open if not run.nodes], at_the_end=False)
        self.open = [run for run in self.open if run.nodes and not run.excused]
        self.inputs = Marks()

    def finished(self) -> None:
        self.judge(self.open, at_the_end=True)

    def judge(self, runs: Sequence[_Run], at_the_end: bool) -> None:
        for run in runs:
            if run.is_evaluation(at_the_end):
                self.warn(f"The model is evaluated with {run.fault}", run.line)


class NeverTrainingMode(Watcher):
    """The mistake is a model with dropout whose weights are updated, although it only ever records in eval mode.

    A frozen model in eval mode is no mistake, and neither is a part that stays so while the whole is in training mode.
    """

    category = TrainingModeWarning

    def __init__(self, running: Sequence[Module]) -> None:
        super().__init__(running)
        self.last_run: weakref.WeakKeyDictionary[Module, Line | None] = weakref.WeakKeyDictionary()  # if in eval mode
        self.trained_well: weakref.WeakSet[Module] = weakref.WeakSet()
        self.updates: Counter[tuple[int, Line]] = Counter()  # in eval mode, for each model

    def entered(self, module: Module, inputs: Sequence[Tensor]) -> None:
        if mode.recording and len(self.running) == 1:
            self.last_run[module] = None if any(layer.training for layer in module.modules()) else users_line()

    def stepped(self, optimizer: Optimizer) -> None:
        updated = {id(parameter) for parameter in parameters_of(optimizer) if parameter._grad is not None}
        for model, line in self.last_run.items():
            if model in self.trained_well or updated.isdisjoint(map(id, _before_dropout(model))):
                continue
            if line is None:
                self.trained_well.add(model)
                self.updates = Counter({key: count for key, count in self.updates.items() if key[0] != id(model)})
            else:
                self.updates[id(model), line] += 1

    def finished(self) -> None:
        for (_, line), count in self.updates.items():
            if count > 1:
                self.warn(
                    "This model was trained wholly in eval() mode, so its dropout never acted. "
                    "Call model.train() before training.",
                    line,
                )


def _before_dropout(model: Module) -> list[Tensor]:
    """The parameters up to the model's last layer with dropout. If they are all frozen, only a head is trained."""
    layers = list(model.modules())
    last = max((place for place, layer in enumerate(layers) if _drops_out(layer)), default=-1)
    if last < 0:
        return []
    found = [parameter for layer in layers[:last] for parameter in layer.parameters(recurse=False)]
    return [*found, *layers[last].parameters()] or list(model.parameters())  # the dropout may come first


def _drops_out(layer: Module) -> bool:
    """Attention and recurrent layers keep their rate as `dropout`. A `forward` may also call the function."""
    rate = getattr(layer, "p" if "Dropout" in type(layer).__name__ else "dropout", None)
    if rate is None:
        return {"dropout", "training"} <= set(getattr(getattr(layer.forward, "__code__", None), "co_names", ()))
    return isinstance(rate, float) and rate > 0
