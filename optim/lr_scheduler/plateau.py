"""A schedule that follows a measurement."""

from __future__ import annotations

import math
import warnings
from collections.abc import Sequence
from typing import SupportsFloat

from ..optimizer import Optimizer
from .base import LRScheduler, for_each_group, require_choice

__all__ = ["ReduceLROnPlateau"]


class ReduceLROnPlateau(LRScheduler):
    """Multiplies the rate by `factor` once a metric has gone more than `patience` epochs without improving.

    To count, a value must beat the best by `threshold`, which is a share of it ("rel") or an amount ("abs"). For
    `cooldown` epochs after a cut, none counts as bad. A cut stops at `min_lr`, and one below `eps` is not made.
    """

    def __init__(
        self,
        optimizer: Optimizer,
        mode: str = "min",
        factor: float = 0.1,
        patience: int = 10,
        threshold: float = 1e-4,
        threshold_mode: str = "rel",
        cooldown: int = 0,
        min_lr: float | Sequence[float] = 0,
        eps: float = 1e-8,
    ) -> None:
        if factor >= 1:
            raise ValueError(f"factor must be below 1, so that it lowers the rate, but got {factor}.")
        self.optimizer = optimizer
        self.factor = factor
        self.default_min_lr = None if isinstance(min_lr, Sequence) else min_lr
        self.min_lrs: list[float] = for_each_group(optimizer, "min_lr", min_lr)
        self.patience = patience
        self.cooldown = cooldown
        self.eps = eps
        self.last_epoch = 0
        self._last_lr = self._column("lr")
        self.mode_worse = math.inf if mode == "min" else -math.inf
        self.mode = require_choice("mode", mode, "min", "max")
        self.threshold = threshold
        self.threshold_mode = require_choice("threshold_mode", threshold_mode, "rel", "abs")
        self.best = self.mode_worse
        self.cooldown_counter = 0
        self.num_bad_epochs = 0

    @property
    def in_cooldown(self) -> bool:
        """Whether the rate was cut too recently for this epoch to count as bad."""
        return self.cooldown_counter > 0

    def step(self, metrics: SupportsFloat, epoch: int | None = None) -> None:  # type: ignore[override]
        """Take note of this epoch's value of the metric, and cut the rates if it is time to."""
        value = float(metrics)
        if epoch is not None:
            warnings.warn("Passing an epoch to a scheduler's step() is deprecated. Leave it out.", stacklevel=2)
        self.last_epoch = self.last_epoch + 1 if epoch is None else epoch
        if self._improves(value):
            self.best, self.num_bad_epochs = value, 0
        else:
            self.num_bad_epochs += 1
        if self.in_cooldown:
            self.cooldown_counter -= 1
            self.num_bad_epochs = 0
        if self.num_bad_epochs > self.patience:
            self._cut()
            self.cooldown_counter, self.num_bad_epochs = self.cooldown, 0
        self._last_lr = self._column("lr")

    def _improves(self, value: float) -> bool:
        margin = -self.threshold if self.mode == "min" else self.threshold
        bar = self.best * (1 + margin) if self.threshold_mode == "rel" else self.best + margin
        return value < bar if self.mode == "min" else value > bar

    def _cut(self) -> None:
        if len(self.min_lrs) != len(self.optimizer.param_groups):
            if self.default_min_lr is None:
                raise RuntimeError("The optimizer has gained a parameter group. Add its floor to `scheduler.min_lrs`.")
            self.min_lrs = for_each_group(self.optimizer, "min_lr", self.default_min_lr)
        rates = [float(rate) for rate in self._column("lr")]
        cuts = [max(rate * self.factor, floor) for rate, floor in zip(rates, self.min_lrs)]
        self._set_rates([cut if rate - cut > self.eps else rate for rate, cut in zip(rates, cuts)])
