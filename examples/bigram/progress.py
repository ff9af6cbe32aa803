"""What a training run remembers between epochs: its history, its best weights, and how to go on."""

from __future__ import annotations

import copy
import hashlib
import os
from collections.abc import Iterable
from typing import Any

import minitorch
from minitorch import Tensor

from .classifier import FORMAT_VERSION, Path, read
from .training import Trainer

FORMAT = "training checkpoint"


class Progress:
    """The epochs so far. `digest` stands for the examples and settings, which a resumed run must share."""

    def __init__(self, trainer: Trainer, digest: str) -> None:
        self.trainer = trainer
        self.digest = digest
        self.history: list[dict[str, float]] = []
        self.best: dict[str, Tensor] | None = None

    def add(self, figures: dict[str, float]) -> None:
        """Note an epoch, and keep its weights if they are the best on the validation examples."""
        self.history.append({"epoch": len(self.history) + 1, **figures})
        if "valid_loss" in figures and best_epoch(self.history) is self.history[-1]:
            self.best = copy.deepcopy(self.trainer.model.state_dict())

    def has_stalled(self, patience: int) -> bool:
        """Whether neither the validation accuracy nor its loss has improved in the last `patience` epochs."""
        if self.best is None:
            return False
        leaders = best_epoch(self.history), min(self.history, key=lambda epoch: epoch["valid_loss"])
        return all(len(self.history) - leader["epoch"] >= patience for leader in leaders)

    def save(self, path: Path) -> None:
        state = {"digest": self.digest, "history": self.history, "best": self.best, **self.trainer.state_dict()}
        minitorch.save({"format": f"bigram {FORMAT}", "version": FORMAT_VERSION, **state}, path)

    def resume(self, path: Path) -> None:
        if not os.path.exists(path):
            return  # the run was stopped within its first epoch
        state = read(path, FORMAT)
        if state.get("digest") != self.digest:
            raise ValueError(f"{path} is from other examples or settings. Use the same ones, or do not resume.")
        self.history, self.best = state["history"], state["best"]
        self.trainer.load_state_dict(state)


def best_epoch(history: Iterable[dict[str, float]]) -> dict[str, float]:
    """The epoch whose weights are kept: the most accurate on the validation examples, and then the lowest in loss."""
    return max(history, key=lambda epoch: (epoch["valid_accuracy"], -epoch["valid_loss"]))


def digest_of(settings: Iterable[Any], tensors: Iterable[Tensor]) -> str:
    digest = hashlib.sha256(repr(list(settings)).encode())
    for tensor in tensors:
        digest.update(tensor.cpu().contiguous().numpy().data)
    return digest.hexdigest()
