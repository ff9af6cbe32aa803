"""Going on from a training checkpoint of format version 1, to the very model that its release would have made.

That release took the plain mean of the tokens, had other defaults, and did not calibrate.
"""

from __future__ import annotations

import dataclasses

from minitorch import optim

from .dataset import Dataset, held_out
from .features import Features
from .inputs import Label, Pairs
from .model import BigramModel, distinct
from .objectives import OneLabel
from .progress import Run, digest_of
from .settings import Schedule, Training
from .training import Trainer


class _Run(Run):
    version = 1

    def calibrate_on(self, examples: Dataset) -> None:
        """Its probabilities stay as training leaves them."""


def start_run(
    pairs: Pairs, held: Pairs, names: list[Label], features: Features, training: Training, device: str
) -> Run:
    """The run, ready to take its checkpoint."""
    pairs, held = (sorted(pairs), sorted(held)) if held else held_out(sorted(pairs), training)
    examples, validation = (Dataset.of(part, names, features, device) for part in (pairs, held))
    model = BigramModel(features.buckets, distinct(examples.ids, features.buckets), training.dimensions, len(names))
    schedule = _schedule(training, len(pairs), features.char_ngrams)
    trainer = Trainer(model, examples, OneLabel(examples.classes, len(names), False), schedule, training.seed)
    trainer.optimizer = optim.Adagrad(model.parameters(), lr=schedule.lr)

    settings = repr([names, features, training]).replace(", multi_label=False, balanced=False)]", ")]")
    parts = [(ids.flat_values, ids.row_splits, classes.flat_values) for ids, classes in (examples, validation)]
    return _Run(trainer, validation, digest_of(settings, [*parts[0], *parts[1]]))


def _schedule(training: Training, examples: int, char_ngrams: bool) -> Schedule:
    epochs, lr = (10, 0.2) if char_ngrams else (15, 0.1)
    epochs = 2 * epochs if examples < 2000 else min(epochs, max(2_000_000 // examples, 3))
    return dataclasses.replace(
        training.schedule(examples, char_ngrams),
        epochs=training.epochs or epochs,
        lr=lr if training.lr is None else training.lr,
    )
