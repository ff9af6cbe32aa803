"""Making probabilities honest: of the answers given as 0.8, eight in ten should be right.

Training leaves the scores too timid or too bold, mostly by one factor. That factor is fitted on examples that training
has not seen, which is temperature scaling (Guo et al., 2017). It changes no answer of a model with one label.
"""

from __future__ import annotations

from typing import NamedTuple

import minitorch
from minitorch import RaggedTensor, Tensor, nn, optim

from .objectives import THRESHOLDS, ManyLabels, Objective

_FEWEST = 5  # examples of a label, for it to get a threshold of its own


class Calibration(NamedTuple):
    """Scores become `scale * scores + shifts`. With several labels for a text, each has a threshold."""

    scale: Tensor
    shifts: Tensor
    thresholds: list[float] | None

    @minitorch.no_grad()
    def apply_to(self, head: nn.Linear) -> None:
        """The last layer is linear too, so it can take this into its own weights."""
        head.weight.mul_(self.scale.to(head.weight.device))
        if head.bias is not None:
            head.bias.mul_(self.scale.to(head.bias.device)).add_(self.shifts.to(head.bias.device))


@minitorch.enable_grad()
def calibrate(scores: Tensor, classes: RaggedTensor, objective: Objective) -> Calibration:
    """The calibration under which these examples' labels are likeliest. Only independent labels get shifts."""
    log_scale = scores.new_zeros((), dtype=minitorch.float64).requires_grad_()
    shifts = log_scale.new_zeros(objective.count).requires_grad_(isinstance(objective, ManyLabels))
    optimizer = optim.LBFGS([each for each in (log_scale, shifts) if each.requires_grad], line_search_fn="strong_wolfe")
    weights = objective.weights(classes)

    def calibrated() -> Tensor:
        return log_scale.exp() * scores.double() + shifts

    def evaluate() -> Tensor:
        optimizer.zero_grad()
        prior = (log_scale**2 + (shifts**2).sum()) / 2  # a few examples, all right, must not make it certain
        loss = ((weights * objective.losses(calibrated(), classes)).sum() + prior) / len(classes)
        loss.backward()
        return loss

    optimizer.step(evaluate)
    thresholds = None
    if isinstance(objective, ManyLabels):
        thresholds = _thresholds(calibrated().detach().sigmoid(), classes, objective)
    return Calibration(log_scale.detach().exp().float(), shifts.detach().float(), thresholds)


def _thresholds(probabilities: Tensor, classes: RaggedTensor, objective: ManyLabels) -> list[float]:
    """On calibrated probabilities, one threshold for all is best for micro-F1. If `balanced`, each label's own F1."""
    micro, by_label = objective.f1_table(probabilities, classes)
    has_own = (objective.indicators(classes).sum(dim=0) >= _FEWEST) & objective.balanced
    return [THRESHOLDS[best] for best in minitorch.where(has_own, by_label.argmax(dim=0), micro.argmax()).tolist()]
