"""Schedules made of other schedules."""

from __future__ import annotations

import bisect
from collections.abc import Sequence

from ..optimizer import Optimizer, StateDict
from .base import LRScheduler, replayed
from .plateau import ReduceLROnPlateau

__all__ = ["ChainedScheduler", "SequentialLR"]


class _Combination(LRScheduler):
    def __init__(self, schedulers: Sequence[LRScheduler], optimizer: Optimizer | None) -> None:
        name = type(self).__name__
        if not schedulers:
            raise ValueError(f"{name} needs at least one scheduler.")
        for number, scheduler in enumerate(schedulers):
            if not isinstance(scheduler, LRScheduler):
                raise TypeError(f"{name} takes schedulers, but item {number} is a {type(scheduler).__name__}.")
            if isinstance(scheduler, ReduceLROnPlateau):
                raise ValueError(f"{name} has no metric to give ReduceLROnPlateau. Step that one by itself.")
            if scheduler.optimizer is not (optimizer or schedulers[0].optimizer):
                raise ValueError(
                    f"The schedulers of a {name} must share its optimizer, but number {number} has another."
                )
        self.optimizer = schedulers[0].optimizer
        self._schedulers = list(schedulers)
        self._last_lr = self._column("lr")

    def _move_to(self, epoch: int, jump: bool) -> None:
        """Start from the base rates, as a part of a `SequentialLR` whose turn has come."""
        self._set_rates(self._column("initial_lr"))
        self._initial_step()

    def state_dict(self) -> StateDict:
        """This scheduler's own state, and that of its parts."""
        return super().state_dict() | {"_schedulers": [scheduler.state_dict() for scheduler in self._schedulers]}

    def load_state_dict(self, state_dict: StateDict) -> None:
        """Take over what `state_dict` returned."""
        if len(saved := state_dict["_schedulers"]) != len(self._schedulers):
            raise ValueError(f"The state is that of {len(saved)} schedulers, but there are {len(self._schedulers)}.")
        super().load_state_dict(state_dict | {"_schedulers": self._schedulers})
        for scheduler, state in zip(self._schedulers, saved):
            scheduler.load_state_dict(state)


class ChainedScheduler(_Combination):
    """Steps all the `schedulers` together, so that their factors multiply."""

    def __init__(self, schedulers: Sequence[LRScheduler], optimizer: Optimizer | None = None) -> None:
        super().__init__(schedulers, optimizer)

    @replayed
    def step(self) -> None:  # type: ignore[override]
        """Step each scheduler."""
        for scheduler in self._schedulers:
            scheduler.step()
        self._last_lr = self._column("lr")

    def _initial_step(self) -> None:
        for scheduler in self._schedulers:
            scheduler._initial_step()
        self._last_lr = self._column("lr")


class SequentialLR(_Combination):
    """Follows one scheduler after another. At each of the `milestones` the next starts, from its own epoch 0."""

    def __init__(
        self, optimizer: Optimizer, schedulers: Sequence[LRScheduler], milestones: Sequence[int], last_epoch: int = -1
    ) -> None:
        super().__init__(schedulers, optimizer)
        if len(milestones) != len(schedulers) - 1:
            raise ValueError(
                f"{len(schedulers)} schedulers need {len(schedulers) - 1} milestones, but got {milestones}."
            )
        self._milestones = list(milestones)
        self.last_epoch = last_epoch + 1
        # Each scheduler set the rates when it was made, but only the first should have.
        self._set_rates(self._column("initial_lr"))
        _take_back_first_step(self)
        self._initial_step()

    @replayed
    def step(self) -> None:  # type: ignore[override]
        """Step the scheduler whose turn it is."""
        self.last_epoch += 1
        scheduler = self._schedulers[bisect.bisect_right(self._milestones, self.last_epoch)]
        if self.last_epoch in self._milestones:
            scheduler._move_to(0, jump=True)
        else:
            scheduler.step()
        self._last_lr = scheduler.get_last_lr()

    def _initial_step(self) -> None:
        self._schedulers[0]._initial_step()
        self._last_lr = self._schedulers[0].get_last_lr()


def _take_back_first_step(scheduler: LRScheduler) -> None:
    if isinstance(scheduler, _Combination):
        for part in scheduler._schedulers:
            _take_back_first_step(part)
    else:
        scheduler.last_epoch -= 1
