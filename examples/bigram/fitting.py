"""From labelled texts to a classifier."""

from __future__ import annotations

import dataclasses
from collections.abc import Sequence

from tqdm import tqdm

import minitorch

from .classifier import Classifier
from .features import Features
from .model import BigramModel
from .training import Schedule, Trainer


def fit(
    texts: Sequence[str],
    labels: Sequence[str],
    *,
    valid: tuple[Sequence[str], Sequence[str]] | None = None,
    seed: int = 0,
    device: str = "cpu",
    buckets: int = Features.buckets,
    char_ngrams: bool = True,
    dimensions: int = 64,
    epochs: int | None = None,
    batch_size: int | None = None,
    lr: float | None = None,
    token_dropout: float | None = None,
    label_smoothing: float | None = None,
    progress: bool = True,
) -> Classifier:
    """Train a classifier. The same examples and seed give the same one, in whatever order the examples come."""
    names = sorted(set(labels))
    if len(names) < 2:
        raise ValueError(f"A classifier needs at least two different labels, but got {names}.")
    chosen = {"epochs": epochs, "batch_size": batch_size, "lr": lr, "token_dropout": token_dropout, "label_smoothing": label_smoothing}
    schedule = dataclasses.replace(
        Schedule.suited_to(len(texts), char_ngrams), **{name: value for name, value in chosen.items() if value is not None}
    )
    texts, labels = zip(*sorted(zip(texts, labels, strict=True)))
    numbers = {name: number for number, name in enumerate(names)}
    features = Features(buckets, char_ngrams)
    model = BigramModel(buckets, dimensions, len(names)).to(device)
    classes = minitorch.tensor([numbers[label] for label in labels], device=device)
    trainer = Trainer(model, features.ids(texts).to(device), classes, schedule, seed)
    classifier = Classifier(names, features, model, trainer.rows)
    with tqdm(total=schedule.epochs * trainer.batches, desc="training", unit="step", disable=not progress) as bar:
        for epoch in range(schedule.epochs):
            notes = {"loss": trainer.run_epoch(epoch, bar.update)}
            if valid is not None:
                notes["valid"] = accuracy(classifier, *valid)
            bar.set_postfix(notes)
    return classifier


def accuracy(classifier: Classifier, texts: Sequence[str], labels: Sequence[str]) -> float:
    """The share of the texts that get their own label."""
    return sum(guess == label for guess, label in zip(classifier.predict(texts), labels, strict=True)) / len(labels)
