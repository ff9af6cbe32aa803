"""Schedules that lower the rate along a cosine."""

from __future__ import annotations

import math
from typing import Any

from .._groups import Group
from ..optimizer import Optimizer
from .base import GroupwiseScheduler, replayed

__all__ = ["CosineAnnealingLR", "CosineAnnealingWarmRestarts"]


def along_cosine(start: float, end: float, progress: float) -> float:
    """Half a wave from `start` to `end`, as `progress` goes from 0 to 1."""
    return end + (start - end) * (1 + math.cos(math.pi * progress)) / 2


class CosineAnnealingLR(GroupwiseScheduler):
    """Lowers the rate to `eta_min` along half a cosine wave in `T_max` epochs, after which it rises again."""

    def __init__(self, optimizer: Optimizer, T_max: int, eta_min: float = 0.0, last_epoch: int = -1) -> None:
        self.T_max = T_max
        self.eta_min = eta_min
        super().__init__(optimizer, last_epoch)

    def _rate(self, number: int, group: Group) -> Any:
        if self._is_initial:
            return group["lr"]
        before, now = (along_cosine(1, 0, epoch / self.T_max) for epoch in (self.last_epoch - 1, self.last_epoch))
        if not before:  # at the bottom there is no height left to scale
            return group["lr"] + (self.base_lrs[number] - self.eta_min) * now
        return self.eta_min + (group["lr"] - self.eta_min) * (now / before)

    def _get_closed_form_lr(self) -> list[Any]:
        return [along_cosine(base, self.eta_min, self.last_epoch / self.T_max) for base in self.base_lrs]


class CosineAnnealingWarmRestarts(GroupwiseScheduler):
    """Cosine descents to `eta_min`. The first takes `T_0` epochs, and each later one `T_mult` times as long."""

    def __init__(
        self, optimizer: Optimizer, T_0: int, T_mult: int = 1, eta_min: float = 0.0, last_epoch: int = -1
    ) -> None:
        if not all(isinstance(value, int) and value >= 1 for value in (T_0, T_mult)):
            raise ValueError(f"T_0 and T_mult must be positive integers, but got {T_0} and {T_mult}.")
        self.T_0 = T_0
        self.T_i = T_0  # the length of this descent
        self.T_mult = T_mult
        self.eta_min = eta_min
        self.T_cur: float = last_epoch  # the place within it
        super().__init__(optimizer, last_epoch)

    @replayed
    def step(self, epoch: float | None = None) -> None:
        """Set the rates for the next epoch, or for `epoch`, which may be a fraction."""
        if epoch is None and self.last_epoch < 0:
            epoch = 0
        if epoch is None:
            epoch = self.last_epoch + 1
            self.T_cur += 1
        elif epoch < 0:
            raise ValueError(f"epoch must not be negative, but got {epoch}.")
        else:
            self.T_cur, self.T_i = epoch, self.T_0
        if self.T_mult == 1:
            self.T_cur %= self.T_i
        while self.T_cur >= self.T_i:
            self.T_cur -= self.T_i
            self.T_i *= self.T_mult
        self._move_to(math.floor(epoch), jump=False)

    def _rate(self, number: int, group: Group) -> Any:
        return along_cosine(self.base_lrs[number], self.eta_min, self.T_cur / self.T_i)
