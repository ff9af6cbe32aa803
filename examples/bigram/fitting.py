"""From labelled texts to a classifier."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from tqdm import tqdm

import minitorch
from minitorch import RaggedTensor, Tensor, nn

from .. import _ranks as ranks
from .classifier import Classifier, Path
from .features import Features
from .inputs import Label, Pairs, as_pairs
from .model import BigramModel, distinct
from .progress import Progress, digest_of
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
    checkpoint: Path | None = None,
    resume: bool = False,
) -> Classifier:
    """Train a classifier. The same examples and seed give the same one, in whatever order the examples come.

    With `valid`, a pair of texts and labels, it keeps the epoch that does best on those, and stops once they no
    longer improve. The file `checkpoint` is written after each epoch, and `resume` goes on from it.

    In a distributed run, every rank calls this with the same arguments and gets the same classifier.
    """
    features, training = features or Features(), training or Training()
    if resume and checkpoint is None:
        raise ValueError("resume=True needs the checkpoint to go on from.")
    pairs = as_pairs(texts, labels)
    names = sorted({label for _, label in pairs})
    if len(names) < 2:
        raise ValueError(f"A classifier needs at least two different labels, but every example has {names[0]!r}.")
    pairs, held = _held_out(pairs, training) if valid is None else (pairs, as_pairs(*valid))
    examples, validation = (_Examples.of(part, names, features, device) for part in (pairs, held))

    schedule = training.schedule(len(pairs), features.char_ngrams)
    model = BigramModel(features.buckets, distinct(examples.ids, features.buckets), training.dimensions, len(names))
    trainer = Trainer(model, examples.ids, examples.classes, schedule, training.seed)
    run = Progress(trainer, digest_of([names, features, training], examples.tensors() + validation.tensors()))
    if resume and checkpoint is not None:
        run.resume(checkpoint)

    steps, done = (epochs * trainer.batches for epochs in (schedule.epochs, len(run.history)))
    with tqdm(
        total=steps, initial=done, desc="training", unit="step", disable=not (progress and ranks.is_first())
    ) as bar:
        while len(run.history) < schedule.epochs and not run.has_stalled(training.patience):
            figures = {"loss": trainer.run_epoch(len(run.history), bar.update)}
            run.add(figures | validation.judge(model) if held else figures)
            bar.set_postfix(run.history[-1], refresh=False)
            if checkpoint is not None and ranks.is_first():
                run.save(checkpoint)
    if run.best is not None:
        model.load_state_dict(run.best)
    return Classifier(names, features, model, run.history)


def _held_out(pairs: Pairs, training: Training) -> tuple[Pairs, Pairs]:
    """The examples to train on, and a random share to validate on."""
    if not training.holdout:
        return pairs, []
    order = minitorch.randperm(len(pairs), generator=minitorch.Generator().manual_seed(training.seed)).tolist()
    count = max(int(training.holdout * len(pairs)), 1)
    return [pairs[place] for place in order[count:]], [pairs[place] for place in order[:count]]


class _Examples(NamedTuple):
    ids: RaggedTensor
    classes: Tensor  # -1 for a label that training does not have

    @classmethod
    def of(cls, pairs: Pairs, names: Sequence[Label], features: Features, device: str) -> _Examples:
        numbers = {name: number for number, name in enumerate(names)}
        classes = minitorch.tensor([numbers.get(label, -1) for _, label in pairs], dtype=minitorch.int64)
        return cls(features.ids([text for text, _ in pairs]).to(device), classes.to(device))

    def tensors(self) -> list[Tensor]:
        return [self.ids.flat_values, self.ids.row_splits, self.classes]

    @minitorch.no_grad()
    def judge(self, model: BigramModel) -> dict[str, float]:
        known = int((self.classes >= 0).sum())
        if not known:
            raise ValueError("None of the validation examples has a label that the training examples have.")
        scores = model(self.ids)
        loss = nn.functional.cross_entropy(scores, self.classes, ignore_index=-1)
        right = (scores.argmax(dim=1) == self.classes).sum()
        return {"valid_loss": loss.item(), "valid_accuracy": right.item() / len(self.classes)}
