"""Averaging a model's weights over training: stochastic weight averaging, and exponential moving averages."""

from __future__ import annotations

import copy
from collections.abc import Callable, Iterable, Sequence
from typing import Any, TypeAlias

from minitorch._tensor import Tensor
from minitorch.autograd.grad_mode import no_grad
from minitorch.backend.devices import DeviceLike
from minitorch.backend.namespaces import publish
from minitorch.nn.modules.batchnorm import _BatchNorm
from minitorch.nn.modules.module import Module
from minitorch.ops.creation.factories import tensor

from ._groups import Group
from .lr_scheduler.base import GroupwiseScheduler
from .lr_scheduler.cosine import along_cosine
from .optimizer import Optimizer

__all__ = ["SWALR", "AveragedModel", "get_ema_avg_fn", "get_ema_multi_avg_fn", "get_swa_avg_fn", "update_bn"]

Average: TypeAlias = Callable[[Tensor, Tensor, Tensor], Tensor]
MultiAverage: TypeAlias = Callable[[Sequence[Tensor], Sequence[Tensor], Tensor], None]


def get_swa_avg_fn() -> Average:
    """The rule that weights all the models seen equally."""
    return lambda average, new, count: average + (new - average) / (count + 1)


def get_ema_avg_fn(decay: float = 0.999) -> Average:
    """The rule `decay * average + (1 - decay) * new`."""
    if not 0 <= decay <= 1:
        raise ValueError(f"decay must lie in [0, 1], but got {decay}.")
    return lambda average, new, count: decay * average + (1 - decay) * new


def get_ema_multi_avg_fn(decay: float = 0.999) -> MultiAverage:
    """`get_ema_avg_fn` for lists of tensors, which it updates in place."""
    return _for_each(get_ema_avg_fn(decay))


def _for_each(rule: Average) -> MultiAverage:
    def update(averages: Sequence[Tensor], news: Sequence[Tensor], count: Tensor) -> None:
        for average, new in zip(averages, news, strict=True):
            average.copy_(rule(average, new, count.to(average.device)))

    return update


class AveragedModel(Module):
    """A copy of `model`, as `.module`, whose parameters are an average of those shown to `update_parameters`.

    The buffers are averaged too if `use_buffers`, and otherwise copied.
    """

    n_averaged: Tensor

    def __init__(
        self,
        model: Module,
        device: DeviceLike | None = None,
        avg_fn: Average | None = None,
        multi_avg_fn: MultiAverage | None = None,
        use_buffers: bool = False,
    ) -> None:
        super().__init__()
        if avg_fn is not None and multi_avg_fn is not None:
            raise AssertionError("Pass either avg_fn or multi_avg_fn, but not both.")
        self.module = copy.deepcopy(model).to(device)
        self.register_buffer("n_averaged", tensor(0, device=device))
        self.avg_fn, self.multi_avg_fn, self.use_buffers = avg_fn, multi_avg_fn, use_buffers

    def forward(self, *args: Any, **kwargs: Any) -> Any:
        return self.module(*args, **kwargs)

    @no_grad()
    def update_parameters(self, model: Module) -> None:
        """Take the present state of `model` into the average."""
        ours, theirs = ([*each.parameters(), *each.buffers()] for each in (self.module, model))
        theirs = [new.to(own.device) for own, new in zip(ours, theirs, strict=True)]
        averaged = len(ours if self.use_buffers else list(model.parameters())) if self.n_averaged else 0
        update = self.multi_avg_fn or _for_each(self.avg_fn or get_swa_avg_fn())
        if averaged:
            update(ours[:averaged], theirs[:averaged], self.n_averaged)
        for own, new in zip(ours[averaged:], theirs[averaged:]):
            own.copy_(new)
        self.n_averaged += 1


class SWALR(GroupwiseScheduler):
    """Takes each rate to `swa_lr` in `anneal_epochs` epochs, along a "cos" or a "linear" path, and keeps it there."""

    def __init__(
        self,
        optimizer: Optimizer,
        swa_lr: float | Sequence[float],
        anneal_epochs: int = 10,
        anneal_strategy: str = "cos",
        last_epoch: int = -1,
    ) -> None:
        groups = optimizer.param_groups
        targets = swa_lr if isinstance(swa_lr, Sequence) else [swa_lr] * len(groups)
        if len(targets) != len(groups):
            raise ValueError(f"swa_lr needs a rate for each of the {len(groups)} groups, but has {len(targets)}.")
        if anneal_strategy not in ("cos", "linear"):
            raise ValueError(f"anneal_strategy must be 'cos' or 'linear', but got {anneal_strategy!r}.")
        if not isinstance(anneal_epochs, int) or anneal_epochs < 0:
            raise ValueError(f"anneal_epochs must be an integer of at least 0, but got {anneal_epochs!r}.")
        for group, target in zip(groups, targets):
            group["swa_lr"] = target
        self.anneal_epochs, self._anneal_strategy = anneal_epochs, anneal_strategy
        super().__init__(optimizer, last_epoch)

    def _gap_left(self, steps: int) -> float:
        """The share of the way that is still to go after that many steps."""
        progress = min(max(steps, 0) / self.anneal_epochs, 1) if self.anneal_epochs else 1
        return along_cosine(1, 0, progress) if self._anneal_strategy == "cos" else 1 - progress

    def _rate(self, number: int, group: Group) -> Any:
        before, now = self._gap_left(self._step_count - 2), self._gap_left(self._step_count - 1)
        return group["swa_lr"] + (group["lr"] - group["swa_lr"]) * (now / before if before else 0)


@no_grad()
def update_bn(loader: Iterable[Any], model: Module, device: DeviceLike | None = None) -> None:
    """Measure the statistics of the batch norms afresh, on each batch of `loader` or on its first item."""
    momenta = {layer: layer.momentum for layer in model.modules() if isinstance(layer, _BatchNorm)}
    if not momenta:
        return
    was_training = model.training
    model.train()
    for layer in momenta:
        layer.reset_running_stats()
        layer.momentum = None
    for batch in loader:
        model((batch[0] if isinstance(batch, list | tuple) else batch).to(device=device))
    for layer, momentum in momenta.items():
        layer.momentum = momentum
    model.train(was_training)


publish(__name__)
