"""How well predictions match the true labels, class by class."""

from __future__ import annotations

import collections
import dataclasses
import itertools
from collections.abc import Collection, Iterable, Sequence

from .console import padded, printable, width_of

__all__ = ["MERITS", "MultiLabelReport", "Report", "Scores"]

MERITS = {"valid_accuracy": "accuracy", "valid_micro_f1": "micro-F1"}  # a history's keys, in words
_PAIRS = 10  # how many confusions the text shows
_BINS = 15


@dataclasses.dataclass(frozen=True)
class Scores:
    """precision = right / predicted, recall = right / support, and f1 is their harmonic mean. 0 / 0 counts as 0."""

    precision: float
    recall: float
    f1: float
    support: int


class MultiLabelReport:
    """Each text has any number of true labels and of predicted ones."""

    def __init__(
        self, truths: Sequence[Collection[str]], predictions: Sequence[Collection[str]], trained: Collection[str]
    ) -> None:
        hits = [set(true) & set(guess) for true, guess in zip(truths, predictions, strict=True)]
        right, predicted, support = (
            collections.Counter(itertools.chain(*each)) for each in (hits, predictions, truths)
        )
        self.examples = len(truths)
        self.unseen = {label: support[label] for label in sorted(support.keys() - set(trained))}
        self.classes: dict[str, Scores] = {}
        for label in sorted(support | predicted):
            hit, guessed, true = right[label], predicted[label], support[label]
            self.classes[label] = Scores(hit / (guessed or 1), hit / (true or 1), 2 * hit / (guessed + true), true)
        self.macro_f1 = sum(scores.f1 for scores in self.classes.values()) / len(self.classes)
        self.micro_f1 = 2 * right.total() / (predicted.total() + support.total())

    def as_dict(self) -> dict[str, object]:
        """The report, ready for JSON."""
        return {
            "micro_f1": self.micro_f1,
            "macro_f1": self.macro_f1,
            "examples": self.examples,
            "classes": {label: dataclasses.asdict(scores) for label, scores in self.classes.items()},
            "unseen_labels": self.unseen,
        }

    def __str__(self) -> str:
        return self._text(
            [], [f"examples {self.examples}", f"macro-F1 {self.macro_f1:.4f}", f"micro-F1 {self.micro_f1:.4f}"]
        )

    def _text(self, middle: list[str], figures: list[str]) -> str:
        names = {label: printable(label) for label in self.classes}
        width = min(max(map(width_of, ["label", *names.values()])), 40)
        lines = [f"{padded('label', width)}  precision  recall      f1  support"]
        lines += [
            f"{padded(names[label], width)}  {row.precision:9.4f}  {row.recall:6.4f}  {row.f1:6.4f}  {row.support:7}"
            for label, row in self.classes.items()
        ]
        lines += middle
        if self.unseen:
            lines += ["", "labels unseen in training, counted as wrong"]
            lines += [f"{count:7}  {names[label]}" for label, count in self.unseen.items()]
        return "\n".join([*lines, "", *figures])


class Report(MultiLabelReport):
    """With one label for each text, micro-F1 is the accuracy, and each mistake is one label taken for another."""

    def __init__(
        self, truths: Sequence[str], predictions: Sequence[str], trained: Collection[str], chances: Iterable[float] = ()
    ) -> None:
        super().__init__([(true,) for true in truths], [(guess,) for guess in predictions], trained)
        self.counts = collections.Counter(zip(truths, predictions))
        self.accuracy = self.micro_f1
        gaps = [0.0] * _BINS  # for each range of probability, the right answers promised less those given
        for true, guess, chance in zip(truths, predictions, chances):
            gaps[min(int(chance * _BINS), _BINS - 1)] += chance - (true == guess)
        self.calibration_error = sum(map(abs, gaps)) / self.examples

    def confusions(self) -> list[tuple[str, str, int]]:
        """Each true label, what it was mistaken for and how often, the commonest first."""
        mistakes = [(true, guess, count) for (true, guess), count in self.counts.items() if true != guess]
        return sorted(mistakes, key=lambda mistake: (-mistake[2], mistake))

    def as_dict(self) -> dict[str, object]:
        confusions = [dict(zip(("label", "predicted", "count"), mistake)) for mistake in self.confusions()]
        figures = {"accuracy": self.accuracy, "calibration_error": self.calibration_error}
        return {**figures, **super().as_dict(), "confusions": confusions}

    def __str__(self) -> str:
        mistakes = [f"{n:7}  {printable(true)} -> {printable(guess)}" for true, guess, n in self.confusions()[:_PAIRS]]
        figures = [f"calibration-error {self.calibration_error:.4f}", f"examples {self.examples}"]
        return self._text(
            ["", "most confused (true -> predicted)", *mistakes] if mistakes else [],
            [*figures, f"macro-f1 {self.macro_f1:.4f}", f"accuracy {self.accuracy:.4f}"],
        )
