"""Connectionist temporal classification."""

from __future__ import annotations

import math
from collections.abc import Sequence

from minitorch import arange, as_tensor, cat, stack, where
from minitorch._tensor import Tensor
from minitorch.kernels.precision import widening
from minitorch.ops.api import op
from minitorch.ops.checks import checked_positions, require_inexact
from minitorch.ops.neural.losses import chosen, reduced

__all__ = ["ctc_loss"]

_NEVER = -1e30  # stands for log(0), whose gradients would be NaN


def _lengths(name: str, given: Tensor | Sequence[int], log_probs: Tensor, most: int) -> Tensor:
    lengths, batch = as_tensor(given, device=log_probs.device).flatten(), log_probs.shape[1]
    if lengths.is_floating_point() or len(lengths) != batch or ((lengths < 0) | (lengths > most)).any():
        raise RuntimeError(f"ctc_loss() needs {batch} whole {name} from 0 to {most}, but got {lengths.tolist()}.")
    return lengths.long()


def _states(targets: Tensor, lengths: Tensor, blank: int) -> Tensor:
    """Each target in a row, with a blank before, between and after its labels."""
    held = arange(int(lengths.max()), device=lengths.device) < lengths[:, None]
    if len(targets) != (len(lengths) if targets.ndim == 2 else int(lengths.sum())):
        raise RuntimeError(f"Targets of shape {tuple(targets.shape)} do not suit target_lengths {lengths.tolist()}.")
    labels = targets[:, : held.shape[1]][held] if targets.ndim == 2 else targets
    states = lengths.new_full((len(lengths), 2 * held.shape[1] + 1), blank)
    states[:, 1::2][held] = labels
    return states


def _log_likelihoods(log_probs: Tensor, states: Tensor, running: Tensor, lengths: Tensor) -> Tensor:
    """The forward algorithm. At each frame a path stays, steps on, or skips the blank between unequal labels."""
    emissions = log_probs.gather(2, states.expand(len(log_probs), -1, -1)).clamp(min=_NEVER)
    may_skip = states != states.roll(2, 1)
    margin = log_probs.new_full((len(states), 2), _NEVER)
    reached = log_probs.new_full(states.shape, _NEVER)
    reached[:, 0] = 0
    for emission, is_running in zip(emissions, running):
        earlier = cat([margin, reached], 1)
        arriving = stack([reached, earlier[:, 1:-1], where(may_skip, earlier[:, :-2], _NEVER)]).logsumexp(0)
        reached = where(is_running, (arriving + emission).clamp(min=_NEVER), reached)
    last_label_and_blank = stack([2 * lengths + 1, 2 * lengths + 2], 1)
    return cat([margin, reached], 1).gather(1, last_label_and_blank).logsumexp(1)


@op
def ctc_loss(
    log_probs: Tensor,
    targets: Tensor,
    input_lengths: Tensor | Sequence[int] | None = None,
    target_lengths: Tensor | Sequence[int] | None = None,
    blank: int = 0,
    reduction: str = "mean",
    zero_infinity: bool = False,
) -> Tensor:
    """`-log` of the probability that frames spell the target, once repeats are merged and blanks are dropped.

    `log_probs` has shape (frames, batch, classes) and comes from `log_softmax`. The targets are padded rows, or lie
    end to end in a vector. A target too long for its frames costs infinity, or with `zero_infinity` nothing. The
    mean first divides each loss by its target's length.

    Either may instead be ragged, as (batch, None, classes) or (batch, None), and then needs no lengths.
    """
    if input_lengths is None or target_lengths is None:
        raise TypeError("ctc_loss() needs input_lengths and target_lengths, except for a tensor that is ragged.")
    require_inexact(log_probs, "ctc_loss")
    if log_probs.ndim == 2:
        loss = ctc_loss(log_probs[:, None], targets, input_lengths, target_lengths, blank, reduction, zero_infinity)
        return loss.squeeze(0) if loss.ndim else loss
    if log_probs.ndim != 3 or targets.ndim not in (1, 2) or not log_probs.numel():
        raise RuntimeError(
            "ctc_loss() takes log_probs of shape (frames, batch, classes) and a vector or a matrix of targets, but "
            f"got {tuple(log_probs.shape)} and {tuple(targets.shape)}."
        )
    frames = _lengths("input_lengths", input_lengths, log_probs, len(log_probs))
    lengths = _lengths("target_lengths", target_lengths, log_probs, targets.shape[-1])
    states = _states(targets.to(log_probs.device).long(), lengths, blank)
    count = log_probs.shape[2]
    checked_positions(
        states,
        0,
        count,
        lambda n: RuntimeError(f"ctc_loss() got {n} as a label or the blank, but has {count} classes."),
    )
    return _loss(log_probs, states, frames, lengths, chosen(reduction), zero_infinity)


@widening
def _loss(
    log_probs: Tensor, states: Tensor, frames: Tensor, lengths: Tensor, reduction: str, zero_infinity: bool
) -> Tensor:
    running = (arange(len(log_probs), device=log_probs.device)[:, None] < frames)[..., None]
    losses = -_log_likelihoods(log_probs, states, running, lengths)
    # This adds nothing to the loss, but gives log_probs the gradient of the scores behind them, as PyTorch does.
    mass = where(running, log_probs, _NEVER).exp().sum((0, 2))
    losses = where(losses >= -_NEVER / 2, 0 if zero_infinity else math.inf, losses + (mass - mass.detach()))
    return reduced(losses / lengths.clamp(min=1) if reduction == "mean" else losses, reduction)
