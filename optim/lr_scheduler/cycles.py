"""Schedules that raise the rate and lower it again, while the momentum does the opposite."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from typing import Any

from .._groups import Group
from ..optimizer import Optimizer, StateDict
from .base import GroupwiseScheduler, for_each_group, require_choice, set_rate, state_of
from .cosine import along_cosine

__all__ = ["CyclicLR", "OneCycleLR"]


def _line(start: float, end: float, progress: float) -> float:
    return start + (end - start) * progress


class _WithMomentum(GroupwiseScheduler):
    """A schedule that can lower the momentum, or Adam's first beta, while it raises the rate."""

    def _prepare_momentum(
        self,
        optimizer: Optimizer,
        wanted: bool,
        low: float | Sequence[float],
        high: float | Sequence[float],
        fresh: bool,
    ) -> tuple[list[float], list[float]]:
        self.cycle_momentum = wanted
        if not wanted:
            return [], []
        if "momentum" not in optimizer.defaults and "betas" not in optimizer.defaults:
            raise ValueError(f"{type(optimizer).__name__} has no momentum to cycle. Pass cycle_momentum=False.")
        self.use_beta1 = "betas" in optimizer.defaults
        lows, highs = for_each_group(optimizer, "base_momentum", low), for_each_group(optimizer, "max_momentum", high)
        if fresh:
            for group, lowest, highest in zip(optimizer.param_groups, lows, highs):
                group.update(max_momentum=highest, base_momentum=lowest)
        return lows, highs

    def _set_momentum(self, group: Group, momentum: float) -> None:
        group.update({"betas": (momentum, *group["betas"][1:])} if self.use_beta1 else {"momentum": momentum})


class CyclicLR(_WithMomentum):
    """Moves the rate from `base_lr` to `max_lr` and back along straight lines, one batch at a time.

    The height is scaled: by 1 in the `mode` "triangular", by half each cycle in "triangular2", by `gamma` each step
    in "exp_range", or else by `scale_fn` of the cycle or of the step, as `scale_mode` says.
    """

    def __init__(
        self,
        optimizer: Optimizer,
        base_lr: float | Sequence[float],
        max_lr: float | Sequence[float],
        step_size_up: int = 2000,
        step_size_down: int | None = None,
        mode: str = "triangular",
        gamma: float = 1.0,
        scale_fn: Callable[[float], float] | None = None,
        scale_mode: str = "cycle",
        cycle_momentum: bool = True,
        base_momentum: float | Sequence[float] = 0.8,
        max_momentum: float | Sequence[float] = 0.9,
        last_epoch: int = -1,
    ) -> None:
        base_lrs: list[float] = for_each_group(optimizer, "base_lr", base_lr)
        self.max_lrs: list[float] = for_each_group(optimizer, "max_lr", max_lr)
        self.total_size = float(step_size_up + (step_size_up if step_size_down is None else step_size_down))
        self.step_ratio = step_size_up / self.total_size
        self.mode = mode if scale_fn else require_choice("mode", mode, "triangular", "triangular2", "exp_range")
        self.gamma = gamma
        self.scale_mode = scale_mode if scale_fn else "iterations" if mode == "exp_range" else "cycle"
        self._scale_fn_custom = scale_fn
        fresh = last_epoch == -1
        self.base_momentums, self.max_momentums = self._prepare_momentum(
            optimizer, cycle_momentum, base_momentum, max_momentum, fresh
        )
        if fresh:
            for group, rate in zip(optimizer.param_groups, base_lrs):
                set_rate(group, rate)
        super().__init__(optimizer, last_epoch)
        self.base_lrs = base_lrs

    def scale_fn(self, x: float) -> float:
        """The share of the full height that is reached in cycle, or at step, `x`."""
        if self._scale_fn_custom is not None:
            return self._scale_fn_custom(x)
        return float(self.gamma**x if self.mode == "exp_range" else 0.5 ** (x - 1) if self.mode == "triangular2" else 1)

    def _rate(self, number: int, group: Group) -> Any:
        finished, place = divmod(self.last_epoch / self.total_size, 1)
        height = place / self.step_ratio if place <= self.step_ratio else (1 - place) / (1 - self.step_ratio)
        height *= self.scale_fn(int(finished) + 1 if self.scale_mode == "cycle" else self.last_epoch)
        if self.cycle_momentum:
            self._set_momentum(group, _line(self.max_momentums[number], self.base_momentums[number], height))
        return _line(self.base_lrs[number], self.max_lrs[number], height)

    def state_dict(self) -> StateDict:
        """Every attribute but the optimizer. Of `scale_fn`, only a callable object's attributes are saved."""
        return super().state_dict() | {"_scale_fn_custom": state_of(self._scale_fn_custom)}

    def load_state_dict(self, state_dict: StateDict) -> None:
        """Take over what `state_dict` returned, and keep this scheduler's own `scale_fn`."""
        super().load_state_dict(state_dict | {"_scale_fn_custom": self._scale_fn_custom})
        if saved := state_dict["_scale_fn_custom"]:
            vars(self._scale_fn_custom).update(saved)


class OneCycleLR(_WithMomentum):
    """Raises the rate from `max_lr / div_factor` to `max_lr`, then lowers it to `final_div_factor` below its start.

    Step it after every batch. The rise takes the share `pct_start` of the steps. With `three_phase`, the rate first
    comes back to its start in as many steps again.
    """

    def __init__(
        self,
        optimizer: Optimizer,
        max_lr: float | Sequence[float],
        total_steps: int | None = None,
        epochs: int | None = None,
        steps_per_epoch: int | None = None,
        pct_start: float = 0.3,
        anneal_strategy: str = "cos",
        cycle_momentum: bool = True,
        base_momentum: float | Sequence[float] = 0.85,
        max_momentum: float | Sequence[float] = 0.95,
        div_factor: float = 25.0,
        final_div_factor: float = 1e4,
        three_phase: bool = False,
        last_epoch: int = -1,
    ) -> None:
        counts = [epochs, steps_per_epoch] if total_steps is None else [total_steps]
        if not all(isinstance(count, int) and count > 0 for count in counts):
            raise ValueError(f"Give total_steps, or both epochs and steps_per_epoch, as positive ints. Got {counts}.")
        if not 0 <= pct_start <= 1:
            raise ValueError(f"pct_start must lie between 0 and 1, but got {pct_start}.")
        self.total_steps = math.prod(filter(None, counts))
        rise, last = pct_start * self.total_steps - 1, self.total_steps - 1
        self._schedule_phases = [_phase(rise, "initial_lr", "max_lr")]
        if three_phase:
            self._schedule_phases += [_phase(2 * rise, "max_lr", "initial_lr"), _phase(last, "initial_lr", "min_lr")]
        else:
            self._schedule_phases += [_phase(last, "max_lr", "min_lr")]
        self._anneal_func_type = require_choice("anneal_strategy", anneal_strategy, "cos", "linear")
        peaks: list[float] = for_each_group(optimizer, "max_lr", max_lr)
        self._prepare_momentum(optimizer, cycle_momentum, base_momentum, max_momentum, last_epoch == -1)
        if last_epoch == -1:
            for group, peak in zip(optimizer.param_groups, peaks):
                group.update(initial_lr=peak / div_factor, max_lr=peak, min_lr=peak / div_factor / final_div_factor)
        super().__init__(optimizer, last_epoch)

    def _rate(self, number: int, group: Group) -> Any:
        if self.last_epoch > self.total_steps:
            raise ValueError(
                f"OneCycleLR was stepped {self.last_epoch} times, but was made for {self.total_steps} steps. "
                "Step it once a batch, and count every epoch's batches in total_steps."
            )
        start = 0
        for phase in self._schedule_phases:
            if self.last_epoch <= phase["end_step"] or phase is self._schedule_phases[-1]:
                break
            start = phase["end_step"]
        length = phase["end_step"] - start
        progress = (self.last_epoch - start) / length if length else 1
        anneal = along_cosine if self._anneal_func_type == "cos" else _line
        if self.cycle_momentum:
            self._set_momentum(group, anneal(group[phase["start_momentum"]], group[phase["end_momentum"]], progress))
        return anneal(group[phase["start_lr"]], group[phase["end_lr"]], progress)


def _phase(end_step: float, start: str, end: str) -> dict[str, Any]:
    """A stretch of the cycle, by the keys under which a group keeps its ends. Momentum is lowest at the top rate."""
    first, last = ("base_momentum" if rate == "max_lr" else "max_momentum" for rate in (start, end))
    return {"end_step": end_step, "start_lr": start, "end_lr": end, "start_momentum": first, "end_momentum": last}
