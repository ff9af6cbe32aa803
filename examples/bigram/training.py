"""The training loop."""

from __future__ import annotations

import dataclasses
import math
from collections.abc import Callable

import minitorch
from minitorch import RaggedTensor, Tensor, nn, optim, ragged

from .model import BigramModel


@dataclasses.dataclass(frozen=True)
class Schedule:
    """How long and how hard to train. `suited_to` gives the defaults."""

    epochs: int
    batch_size: int
    lr: float
    token_dropout: float
    label_smoothing: float = 0.1

    @classmethod
    def suited_to(cls, examples: int, char_ngrams: bool) -> Schedule:
        """Small batches for a small corpus, so that it gets enough steps, and few epochs for a huge one."""
        batch_size = min(max(examples // 50, 8), 256)
        # Character n-grams say each thing many times over, so more of a sentence can be dropped.
        epochs, lr, token_dropout = (10, 0.2, 0.6) if char_ngrams else (15, 0.1, 0.25)
        return cls(min(epochs, max(2_000_000 // examples, 3)), batch_size, lr, token_dropout)


class Trainer:
    """Adagrad on shuffled batches, with a learning rate that falls in a straight line to zero."""

    def __init__(self, model: BigramModel, ids: RaggedTensor, classes: Tensor, schedule: Schedule, seed: int) -> None:
        self.model, self.ids, self.classes, self.schedule = model, ids, classes, schedule
        self.generator = minitorch.Generator().manual_seed(seed)
        self.batches = math.ceil(len(classes) / schedule.batch_size)
        seen = minitorch.zeros(model.bag.num_embeddings, dtype=minitorch.bool, device=ids.device)
        seen[ids.flat_values] = True
        self.rows = seen.nonzero()[:, 0]  # the only rows of the table that training can reach
        model.initialize(self.rows, self.generator)
        self.optimizer = optim.Adagrad(model.parameters(), lr=schedule.lr)

    def run_epoch(self, epoch: int, after_step: Callable[[], object]) -> float:
        """Train on every example once, and return the mean loss. Epochs count from 0."""
        order = minitorch.randperm(len(self.classes), generator=self.generator, device=self.classes.device)
        total = 0.0
        for number, batch in enumerate(order.split(self.schedule.batch_size)):
            done = (epoch + number / self.batches) / self.schedule.epochs
            self.optimizer.param_groups[0]["lr"] = self.schedule.lr * (1 - done)
            total += self.step(self.drop_tokens(self.ids[batch]), self.classes[batch]) * len(batch)
            if not math.isfinite(total):
                raise FloatingPointError(f"The loss diverged in epoch {epoch + 1}. Try a smaller learning rate.")
            after_step()
        return total / len(self.classes)

    def drop_tokens(self, ids: RaggedTensor) -> RaggedTensor:
        """Leave out some tokens at random, so that the model cannot lean on any one of them."""
        chances = minitorch.rand(len(ids.flat_values), generator=self.generator, device=ids.device)
        return ragged.boolean_mask(ids, ids.with_flat_values(chances >= self.schedule.token_dropout))

    def step(self, ids: RaggedTensor, classes: Tensor) -> float:
        self.optimizer.zero_grad()
        loss = nn.functional.cross_entropy(self.model(ids), classes, label_smoothing=self.schedule.label_smoothing)
        loss.backward()
        self.optimizer.step()
        return float(loss.item())
