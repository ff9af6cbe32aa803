"""What the scores should say: one label for each text, or any number of them."""

from __future__ import annotations

import abc
import math
from typing import ClassVar

import minitorch
from minitorch import RaggedTensor, Tensor
from minitorch.nn import functional as F


class Objective(abc.ABC):
    """The loss and the figure of merit, for training examples with these `classes` among `count`."""

    merit: ClassVar[str]  # the figure's name

    def __init__(self, classes: RaggedTensor, count: int, balanced: bool) -> None:
        self.count, self.balanced = count, balanced
        self.shares = minitorch.bincount(classes.flat_values, minlength=count) / len(classes)

    def weights(self, classes: RaggedTensor) -> Tensor:
        """How much each example counts: 1, or if `balanced` so much that all classes count alike."""
        if not self.balanced:
            return minitorch.ones(len(classes), device=classes.device)
        rarity = (self.shares.mean() / self.shares).nan_to_num(posinf=0)
        return classes.with_flat_values(rarity[classes.flat_values]).mean(dim=1).nan_to_num(1)

    @abc.abstractmethod
    def first_bias(self) -> Tensor:
        """The scores to start from."""

    @abc.abstractmethod
    def blind_loss(self) -> float:
        """The loss of scores that are all zero."""

    @abc.abstractmethod
    def losses(self, scores: Tensor, classes: RaggedTensor, smoothing: float = 0.0) -> Tensor:
        """Each example's loss."""

    @abc.abstractmethod
    def measure(self, scores: Tensor, classes: RaggedTensor) -> float:
        """The figure of merit."""


class OneLabel(Objective):
    """The labels compete: a softmax, and cross-entropy."""

    merit = "accuracy"

    def first_bias(self) -> Tensor:
        return minitorch.zeros_like(self.shares)

    def blind_loss(self) -> float:
        return math.log(self.count)

    def losses(self, scores: Tensor, classes: RaggedTensor, smoothing: float = 0.0) -> Tensor:
        targets = classes.flat_values
        return F.cross_entropy(scores, targets, reduction="none", ignore_index=-1, label_smoothing=smoothing)

    def measure(self, scores: Tensor, classes: RaggedTensor) -> float:
        return int((scores.argmax(dim=1) == classes.flat_values).sum()) / len(classes)


class ManyLabels(Objective):
    """Each label is a question of yes or no: a sigmoid for each, and the sum of their cross-entropies."""

    merit = "micro_f1"

    def __init__(self, classes: RaggedTensor, count: int, balanced: bool) -> None:
        super().__init__(classes, count, balanced)
        self.never_empty = bool(classes.row_lengths().min() > 0)

    def indicators(self, classes: RaggedTensor) -> Tensor:
        """A row for each example, with True for its labels."""
        table = minitorch.zeros(len(classes), self.count + 1, dtype=minitorch.bool, device=classes.device)
        table[classes.value_rowids(), classes.flat_values] = True
        return table[:, :-1]  # the last column took the unknown labels

    def first_bias(self) -> Tensor:
        return self.shares.logit(eps=1e-6)  # or the first steps would all go to saying no

    def blind_loss(self) -> float:
        return self.count * math.log(2)

    def losses(self, scores: Tensor, classes: RaggedTensor, smoothing: float = 0.0) -> Tensor:
        targets = self.indicators(classes).to(scores.dtype) * (1 - smoothing) + smoothing / self.count
        return F.binary_cross_entropy_with_logits(scores, targets, reduction="none").sum(dim=1)

    def measure(self, scores: Tensor, classes: RaggedTensor) -> float:
        return float(self.f1_table(scores.sigmoid(), classes)[0].max())

    def f1_table(self, probabilities: Tensor, classes: RaggedTensor) -> tuple[Tensor, Tensor]:
        """For each of `THRESHOLDS`, the micro-F1, and each label's F1: 2 right / (predicted + true)."""
        truths = self.indicators(classes)
        choices = (chosen(probabilities, threshold, self.never_empty) for threshold in THRESHOLDS)
        counts = minitorch.stack([minitorch.stack([(each & truths).sum(dim=0), each.sum(dim=0)]) for each in choices])
        right, predicted = counts.unbind(dim=1)
        micro = 2 * right.sum(dim=1) / (predicted.sum(dim=1) + len(classes.flat_values))
        return micro.nan_to_num(), (2 * right / (predicted + truths.sum(dim=0))).nan_to_num()


# From a half outwards, so that the least extreme wins a tie.
THRESHOLDS = sorted((step / 20 for step in range(1, 20)), key=lambda threshold: abs(threshold - 0.5))


def chosen(probabilities: Tensor, thresholds: Tensor | float, never_empty: bool) -> Tensor:
    """Which labels each text gets: those that reach their threshold, or else its likeliest if it must have one."""
    reached = probabilities >= thresholds
    if never_empty:
        texts = minitorch.arange(len(reached), device=reached.device)
        reached[texts, probabilities.argmax(dim=1)] |= ~reached.any(dim=1)
    return reached
