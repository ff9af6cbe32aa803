"""The training loop."""

from __future__ import annotations

import math
from collections.abc import Callable, Mapping
from typing import Any

import minitorch
from minitorch import RaggedTensor, Tensor, optim, ragged
from minitorch.nn import functional as F

from .. import _ranks as ranks
from .model import BigramModel
from .settings import Schedule


class Trainer:
    """Adagrad on shuffled batches, with a learning rate that falls in a straight line to zero.

    Under `mpiexec`, all the ranks draw the same batches, and each learns from its share of them.
    """

    def __init__(self, model: BigramModel, ids: RaggedTensor, classes: Tensor, schedule: Schedule, seed: int) -> None:
        self.model, self.ids, self.classes, self.schedule = model, ids, classes, schedule
        self.generator = minitorch.Generator().manual_seed(seed)
        self.batches = math.ceil(len(classes) / schedule.batch_size)
        model.initialize(self.generator)
        self.replica = ranks.replicated(model)
        self.optimizer = optim.Adagrad(model.parameters(), lr=schedule.lr)

    def run_epoch(self, epoch: int, after_step: Callable[[], object]) -> float:
        """Train on every example once, and return the mean loss. Epochs count from 0."""
        order = minitorch.randperm(len(self.classes), generator=self.generator, device=self.classes.device)
        total, hopeless = 0.0, 100 * math.log(self.model.head.out_features)  # a blind guess's loss, 100 times over
        for number, batch in enumerate(order.split(self.schedule.batch_size)):
            done = (epoch + number / self.batches) / self.schedule.epochs
            self.optimizer.param_groups[0]["lr"] = self.schedule.lr * (1 - done)
            total += self.step(self.drop_tokens(self.ids[batch]), self.classes[batch]) * len(batch)
            if not total / len(self.classes) < hopeless:  # also true of NaN
                raise ValueError(f"The loss diverged in epoch {epoch + 1}. Try a smaller learning rate.")
            after_step()
        return total / len(self.classes)

    def drop_tokens(self, ids: RaggedTensor) -> RaggedTensor:
        """Leave out some tokens at random, so that the model cannot lean on any one of them."""
        chances = minitorch.rand(len(ids.flat_values), generator=self.generator, device=ids.device)
        return ragged.boolean_mask(ids, ids.with_flat_values(chances >= self.schedule.token_dropout))

    def step(self, ids: RaggedTensor, classes: Tensor) -> float:
        self.optimizer.zero_grad()
        scores, targets = self.replica(ids[ranks.share()]), classes[ranks.share()]
        total = F.cross_entropy(scores, targets, reduction="sum", label_smoothing=self.schedule.label_smoothing)
        loss = ranks.mean_loss(total, len(classes))
        loss.backward()
        self.optimizer.step()
        return ranks.average(loss)

    def state_dict(self) -> dict[str, Any]:
        """All that the next epoch depends on."""
        parts = {"weights": self.model.state_dict(), "optimizer": self.optimizer.state_dict()}
        return parts | {"random": self.generator.get_state()}

    def load_state_dict(self, state: Mapping[str, Any]) -> None:
        self.model.load_state_dict(state["weights"])
        self.optimizer.load_state_dict(state["optimizer"])
        self.generator.set_state(state["random"])
