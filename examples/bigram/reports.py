"""How well predictions match the true labels, class by class."""

from __future__ import annotations

import collections
import dataclasses
from collections.abc import Collection, Sequence

from .console import padded, printable, width_of

__all__ = ["Report", "Scores"]

_PAIRS = 10  # how many confusions the text shows


@dataclasses.dataclass(frozen=True)
class Scores:
    """precision = right / predicted, recall = right / support, and f1 is their harmonic mean. 0 / 0 counts as 0."""

    precision: float
    recall: float
    f1: float
    support: int


class Report:
    """Everything follows from `counts`, the number of examples with each pair of true and predicted label."""

    def __init__(self, truths: Sequence[str], predictions: Sequence[str], trained: Collection[str]) -> None:
        self.counts = collections.Counter(zip(truths, predictions, strict=True))
        support, predicted = collections.Counter(truths), collections.Counter(predictions)
        self.examples = len(truths)
        self.accuracy = sum(self.counts[label, label] for label in support) / self.examples
        self.unseen = {label: support[label] for label in sorted(support.keys() - set(trained))}
        self.classes: dict[str, Scores] = {}
        for label in sorted(support | predicted):
            right, guessed, true = self.counts[label, label], predicted[label], support[label]
            self.classes[label] = Scores(
                right / (guessed or 1), right / (true or 1), 2 * right / (guessed + true), true
            )
        self.macro_f1 = sum(scores.f1 for scores in self.classes.values()) / len(self.classes)

    def confusions(self) -> list[tuple[str, str, int]]:
        """Each true label, what it was mistaken for and how often, the commonest first."""
        mistakes = [(true, guess, count) for (true, guess), count in self.counts.items() if true != guess]
        return sorted(mistakes, key=lambda mistake: (-mistake[2], mistake))

    def as_dict(self) -> dict[str, object]:
        """The report, ready for JSON."""
        return {
            "accuracy": self.accuracy,
            "macro_f1": self.macro_f1,
            "examples": self.examples,
            "classes": {label: dataclasses.asdict(scores) for label, scores in self.classes.items()},
            "confusions": [dict(zip(("label", "predicted", "count"), mistake)) for mistake in self.confusions()],
            "unseen_labels": self.unseen,
        }

    def __str__(self) -> str:
        names = {label: printable(label) for label in self.classes}
        width = min(max(map(width_of, ["label", *names.values()])), 40)
        lines = [f"{padded('label', width)}  precision  recall      f1  support"]
        lines += [
            f"{padded(names[label], width)}  {row.precision:9.4f}  {row.recall:6.4f}  {row.f1:6.4f}  {row.support:7}"
            for label, row in self.classes.items()
        ]
        if mistakes := self.confusions()[:_PAIRS]:
            lines += ["", "most confused (true -> predicted)"]
            lines += [f"{count:7}  {names[true]} -> {names[guess]}" for true, guess, count in mistakes]
        if self.unseen:
            lines += ["", "labels unseen in training, counted as wrong"]
            lines += [f"{count:7}  {names[label]}" for label, count in self.unseen.items()]
        lines += ["", f"examples {self.examples}", f"macro-f1 {self.macro_f1:.4f}", f"accuracy {self.accuracy:.4f}"]
        return "\n".join(lines)
