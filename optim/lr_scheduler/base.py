"""What all schedulers share."""

from __future__ import annotations

import functools
import types
import warnings
from collections.abc import Callable, Sequence
from typing import Any, TypeVar, cast

from minitorch._tensor import Tensor
from minitorch.autograd.evidence import warn
from minitorch.core.primitive import effect

from .._groups import Group
from ..optimizer import Optimizer, StateDict

__all__ = ["LRScheduler"]

T = TypeVar("T")
Function = TypeVar("Function", bound=Callable[..., None])


def replayed(step: Function) -> Function:
    """Make a scheduler's `step` one effect, so that a traced or captured training step takes it again on each call."""

    @functools.wraps(step)
    def method(*args: Any, **kwargs: Any) -> None:
        _schedule(step, args, kwargs)

    return cast("Function", method)


@effect
def _schedule(step: Callable[..., None], args: Sequence[Any], kwargs: dict[str, Any]) -> None:
    step(*args, **kwargs)


class LRScheduler:
    """The base of schedulers. A subclass defines `get_lr`, from `last_epoch` and `base_lrs` or the current rates.

    Making one sets the rates for epoch 0. To resume, load its state dict and then the optimizer's. Or load the
    optimizer's first, and pass the number of the last finished epoch as `last_epoch`.
    """

    _is_initial = False
    _get_lr_called_within_step = False

    def __init__(self, optimizer: Optimizer, last_epoch: int = -1) -> None:
        self.optimizer = checked_optimizer(optimizer)
        for number, group in enumerate(optimizer.param_groups):
            if last_epoch == -1:
                group.setdefault("initial_lr", _snapshot(group["lr"]))
            elif "initial_lr" not in group:
                raise KeyError(
                    f"last_epoch={last_epoch} resumes a schedule, but parameter group {number} has no 'initial_lr'. "
                    "Load the optimizer's state dict first."
                )
        self.base_lrs = self._column("initial_lr")
        self.last_epoch = last_epoch
        self._initial_step()

    def _initial_step(self) -> None:
        self._step_count = 0
        self._is_initial = True
        self.step()
        self._is_initial = False

    def get_lr(self) -> list[Any]:
        """Work out each group's rate for `last_epoch`. This is for `step` to call: to look, use `get_last_lr`."""
        raise NotImplementedError(f"{type(self).__name__} must define get_lr().")

    def get_last_lr(self) -> list[Any]:
        """The rate that this scheduler last gave each group."""
        return self._last_lr

    @replayed
    def step(self, epoch: int | None = None) -> None:
        """Set the rates for the next epoch. Jumping to an `epoch` is deprecated."""
        if self._step_count == 1 and not self.optimizer._has_stepped:
            warn(
                "The scheduler stepped before the optimizer did, which skips the first rate of the schedule. "
                "Call `optimizer.step()` and then `lr_scheduler.step()`."
            )
        self._step_count += 1
        if epoch is not None:
            warn("Passing an epoch to a scheduler's step() is deprecated. Leave it out.")
        self._move_to(self.last_epoch + 1 if epoch is None else epoch, jump=epoch is not None)

    def _move_to(self, epoch: int, jump: bool) -> None:
        self.last_epoch = epoch
        self._get_lr_called_within_step = True
        try:
            self._set_rates(self._get_closed_form_lr() if jump else self.get_lr())
        finally:
            self._get_lr_called_within_step = False

    def _get_closed_form_lr(self) -> list[Any]:
        """The rates after a jump, when the current ones are no guide."""
        return self.get_lr()

    def _set_rates(self, rates: Sequence[Any]) -> None:
        for group, rate in zip(self.optimizer.param_groups, rates):
            set_rate(group, rate)
        self._last_lr = self._column("lr")

    def _column(self, name: str) -> list[Any]:
        return [_snapshot(group[name]) for group in self.optimizer.param_groups]

    def state_dict(self) -> StateDict:
        """Every attribute but the optimizer."""
        return {name: value for name, value in vars(self).items() if name != "optimizer"}

    def load_state_dict(self, state_dict: StateDict) -> None:
        """Take over what `state_dict` returned. The rates themselves are in the optimizer's state dict."""
        vars(self).update(state_dict)


_LRScheduler = LRScheduler


class GroupwiseScheduler(LRScheduler):
    """A scheduler that has a formula for the rate of one group."""

    def get_lr(self) -> list[Any]:
        if not self._get_lr_called_within_step:
            warnings.warn("get_lr() works out a new rate. For the one in use, call get_last_lr().", stacklevel=2)
        return [self._rate(number, group) for number, group in enumerate(self.optimizer.param_groups)]

    def _rate(self, number: int, group: Group) -> Any:
        raise NotImplementedError


def checked_optimizer(optimizer: Optimizer) -> Optimizer:
    if not isinstance(optimizer, Optimizer):
        raise TypeError(f"A scheduler takes an Optimizer, but got a {type(optimizer).__name__}.")
    return optimizer


def set_rate(group: Group, rate: Any) -> None:
    """Set a group's rate. One that is a tensor stays that tensor."""
    if isinstance(group["lr"], Tensor):
        group["lr"].detach().fill_(float(rate))
    else:
        group["lr"] = rate


def for_each_group(optimizer: Optimizer, name: str, value: T | Sequence[T]) -> list[T]:
    """A setting that was given once for all the groups, or as a list."""
    count = len(checked_optimizer(optimizer).param_groups)
    values: list[Any] = list(value) if isinstance(value, list | tuple) else [value] * count
    if len(values) != count:
        raise ValueError(f"Expected one {name} for each of the {count} parameter groups, but got {len(values)}.")
    return values


def require_choice(name: str, value: str, *choices: str) -> str:
    if value not in choices:
        raise ValueError(f"{name} must be one of {choices}, but got {value!r}.")
    return value


def state_of(function: object) -> StateDict | None:
    """What can be saved of a callable: the attributes of an object, and nothing of a function."""
    return None if isinstance(function, types.FunctionType) else dict(getattr(function, "__dict__", {})) or None


def _snapshot(rate: Any) -> Any:
    return rate.clone() if isinstance(rate, Tensor) else rate
