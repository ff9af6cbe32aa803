"""A training run from epoch to epoch: its history, its best weights, its calibration, and how to go on."""

from __future__ import annotations

import copy
import hashlib
import math
from collections.abc import Iterable, Mapping
from typing import Any

from tqdm import tqdm

import minitorch
from minitorch import RaggedTensor, Tensor

from .. import _ranks as ranks
from . import storage
from .calibration import Calibration, calibrate
from .dataset import Dataset
from .training import Trainer

_MOST_SCORES = 2**23  # more validation examples are sampled, to bound the memory


class Run:
    """The epochs so far. `digest` stands for the examples and settings, which a resumed run must share."""

    version = storage.FORMAT_VERSION

    def __init__(self, trainer: Trainer, validation: Dataset, digest: str) -> None:
        if validation.size and not _are_known(validation.classes).any():
            raise ValueError("None of the validation examples has only labels that the training examples have.")
        self.trainer, self.validation, self.digest = trainer, validation, digest
        self.history: list[dict[str, float]] = []
        self.best: dict[str, Tensor] | None = None
        self.calibration: Calibration | None = None

    def finish(self, patience: int, checkpoint: storage.Path | None, progress: bool) -> None:
        """Train the epochs that are left, and leave the model with the best weights."""
        trainer = self.trainer
        steps = [trainer.steps(epoch) for epoch in range(trainer.schedule.epochs)]
        done, hidden = sum(steps[: len(self.history)]), not (progress and ranks.is_first())
        with tqdm(total=sum(steps), initial=done, desc="training", unit="step", disable=hidden) as bar:
            while len(self.history) < len(steps) and not self.has_stalled(patience):
                self.add(trainer.run_epoch(len(self.history), bar.update))
                bar.set_postfix(self.history[-1], refresh=False)
                if checkpoint is not None and ranks.is_first():
                    self.save(checkpoint)
        if self.best is not None:
            trainer.model.load_state_dict(self.best)

    def add(self, loss: float) -> None:
        """Note an epoch. Keep its weights if they are the best, and calibrate while some examples are still unseen."""
        trainer, figures = self.trainer, {"epoch": len(self.history) + 1, "loss": loss}
        self.history.append(figures)
        if self.validation.size:
            scores, classes = self.scored(self.validation)
            figures["valid_loss"] = float(trainer.objective.losses(scores, classes)[_are_known(classes)].mean())
            figures[f"valid_{trainer.objective.merit}"] = trainer.objective.measure(scores, classes)
            if best_epoch(self.history) is figures:
                self.best = copy.deepcopy(trainer.model.state_dict())
        elif len(trainer.withheld) and len(self.history) == trainer.schedule.withheld_epochs:
            self.calibrate_on(trainer.examples.take(trainer.withheld))

    @minitorch.no_grad()
    def scored(self, examples: Dataset) -> tuple[Tensor, RaggedTensor]:
        """The scores and the true classes of the examples, or of an even sample of them."""
        stride = math.ceil(examples.size * self.trainer.objective.count / _MOST_SCORES)
        ids, classes = examples.take(slice(None, None, stride))
        return self.trainer.model(ids), classes

    def calibrate_on(self, examples: Dataset) -> None:
        self.calibration = calibrate(*self.scored(examples), self.trainer.objective)

    def has_stalled(self, patience: int) -> bool:
        """Whether neither the validation merit nor its loss has improved in the last `patience` epochs."""
        if self.best is None:
            return False
        leaders = best_epoch(self.history), min(self.history, key=lambda epoch: epoch["valid_loss"])
        return all(len(self.history) - leader["epoch"] >= patience for leader in leaders)

    def save(self, path: storage.Path) -> None:
        state = {"digest": self.digest, "history": self.history, "best": self.best, **self.trainer.state_dict()}
        if self.best is not None and best_epoch(self.history) is self.history[-1]:
            state["weights"] = self.best  # the same tensors are stored only once
        state["calibration"] = self.calibration and tuple(self.calibration)
        storage.write(path, storage.TRAINING, state, self.version)

    def resume(self, state: Mapping[str, Any], path: storage.Path) -> None:
        if state.get("digest") != self.digest:
            raise ValueError(f"{path} is from other examples or settings. Use the same ones, or do not resume.")
        self.history, self.best = state["history"], state["best"]
        self.calibration = Calibration(*state["calibration"]) if state.get("calibration") else None
        self.trainer.load_state_dict(state)


def _are_known(classes: RaggedTensor) -> Tensor:
    """Which examples have no label that training lacks."""
    return classes.with_flat_values(classes.flat_values >= 0).all(dim=1)


def merit_in(epoch: Mapping[str, float]) -> str | None:
    """The key of an epoch's figure of merit on the validation examples, if there were any."""
    return next((key for key in epoch if key.startswith("valid_") and key != "valid_loss"), None)


def best_epoch(history: Iterable[dict[str, float]]) -> dict[str, float]:
    """The epoch whose weights are kept: the best on the validation examples, and then the lowest in loss."""
    return max(history, key=lambda epoch: (epoch[merit_in(epoch) or ""], -epoch["valid_loss"]))


def digest_of(settings: str, tensors: Iterable[Tensor]) -> str:
    digest = hashlib.sha256(settings.encode())
    for tensor in tensors:
        digest.update(tensor.cpu().contiguous().numpy().data)
    return digest.hexdigest()
