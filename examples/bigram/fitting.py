"""From labelled texts to a classifier."""

from __future__ import annotations

import dataclasses
import os
from collections.abc import Iterable

from . import storage, version1
from .classifier import Classifier
from .dataset import Dataset, held_out, to_withhold
from .features import Features, tidy
from .importance import importance_of
from .inputs import Label, Pairs, as_pairs, names_in
from .model import BigramModel, distinct
from .objectives import ManyLabels, OneLabel
from .progress import Run, digest_of
from .settings import Training
from .training import Trainer


def fit(
    texts: Iterable[str],
    labels: Iterable[Label],
    *,
    valid: tuple[Iterable[str], Iterable[Label]] | None = None,
    features: Features | None = None,
    training: Training | None = None,
    device: str = "cpu",
    progress: bool = True,
    checkpoint: storage.Path | None = None,
    resume: bool = False,
) -> Classifier:
    """Train a classifier. The same examples and seed give the same one, in whatever order the examples come.

    With `valid`, a pair of texts and labels, it keeps the epoch that does best on those, stops once they no longer
    improve, and calibrates its probabilities on them. Otherwise it calibrates on a few examples that join late.
    With `Training(multi_label=True)`, each text has a list of labels.

    The file `checkpoint` is written after each epoch, and `resume` goes on from it. In a distributed run, every rank
    calls this with the same arguments and gets the same classifier.
    """
    features, training = features or Features(), training or Training()
    if resume and checkpoint is None:
        raise ValueError("resume=True needs the checkpoint to go on from.")
    pairs = as_pairs(texts, labels, training.multi_label)
    held = [] if valid is None else as_pairs(*valid, training.multi_label)
    names = names_in(pairs)
    state = storage.read(checkpoint, storage.TRAINING) if resume and checkpoint and os.path.exists(checkpoint) else {}
    start = version1.start_run if state.get("version") == 1 else start_run
    run = start(pairs, held, names, features, training, device)
    if state and checkpoint:
        run.resume(state, checkpoint)
    run.finish(training.patience, checkpoint, progress)

    model, objective = run.trainer.model, run.trainer.objective
    classifier = Classifier(names, features, model, run.history)
    if isinstance(objective, ManyLabels):  # these thresholds stay if there are too few examples to calibrate on
        classifier.thresholds, classifier.never_empty = [0.5] * len(names), objective.never_empty
    if run.validation.size:
        run.calibrate_on(run.validation)
    if run.calibration is not None:
        run.calibration.apply_to(model.head)
        classifier.thresholds = run.calibration.thresholds
    return classifier


def start_run(
    pairs: Pairs, held: Pairs, names: list[Label], features: Features, training: Training, device: str
) -> Run:
    """A new model, with all that it takes to train it. Sorting by the tidied text makes order and spelling moot."""
    pairs, held = (sorted(part, key=lambda pair: (tidy(pair[0]), pair[1])) for part in (pairs, held))
    if not held:
        pairs, held = held_out(pairs, training)
    withheld = [] if held else to_withhold(pairs, training.seed)
    examples, validation = (Dataset.of(part, names, features, device) for part in (pairs, held))

    known = distinct(examples.ids, features.buckets)
    words = dataclasses.replace(features, char_ngrams=False).ids([text for text, _ in pairs])
    importance = importance_of(examples, withheld, known, distinct(words, features.buckets), features.buckets)
    model = BigramModel(features.buckets, known, training.dimensions, len(names), importance)

    objective = (ManyLabels if training.multi_label else OneLabel)(examples.classes, len(names), training.balanced)
    schedule = training.schedule(len(pairs), features.char_ngrams)
    trainer = Trainer(model, examples, objective, schedule, training.seed, withheld)
    tensors = [part for rows in (*examples, *validation) for part in (rows.flat_values, rows.row_splits)]
    return Run(trainer, validation, digest_of(repr([names, features, training]), tensors))
