"""The training loop."""

from __future__ import annotations

import math
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import minitorch
from minitorch import RaggedTensor, Tensor, optim, ragged

from .. import _ranks as ranks
from .dataset import Dataset
from .model import BigramModel
from .objectives import Objective
from .settings import Schedule


class Trainer:
    """Adagrad on shuffled batches, with a learning rate that falls in a straight line to zero.

    The examples at the places `withheld` sit out the first epochs, so that the model can be calibrated on them.
    Under `mpiexec`, all the ranks draw the same batches, and each learns from its share of them.
    """

    def __init__(
        self,
        model: BigramModel,
        examples: Dataset,
        objective: Objective,
        schedule: Schedule,
        seed: int,
        withheld: Sequence[int] = (),
    ) -> None:
        self.model, self.examples, self.objective, self.schedule = model, examples, objective, schedule
        self.withheld = minitorch.tensor(withheld, dtype=minitorch.int64, device=examples.ids.device)
        self.generator = minitorch.Generator().manual_seed(seed)
        model.initialize(self.generator)
        if model.head.bias is not None:
            model.head.bias.detach().copy_(objective.first_bias())
        self.replica = ranks.replicated(model)
        # Adagrad's first step is the same for any gradient. A large `eps` keeps it small where the evidence is slight.
        self.optimizer = optim.Adagrad(model.bag.parameters(), lr=schedule.lr, eps=0.06)
        self.optimizer.add_param_group({"params": model.head.parameters(), "eps": 1e-10})

    def places(self, epoch: int) -> Tensor:
        """The examples that an epoch learns from. Epochs count from 0."""
        in_use = minitorch.ones(self.examples.size, dtype=minitorch.bool, device=self.withheld.device)
        in_use[self.withheld] = epoch >= self.schedule.withheld_epochs
        return in_use.nonzero()[:, 0]

    def steps(self, epoch: int) -> int:
        return math.ceil(len(self.places(epoch)) / self.schedule.batch_size)

    def run_epoch(self, epoch: int, after_step: Callable[[], object]) -> float:
        """Train on each example once, and return the mean loss."""
        places, total = self.places(epoch), 0.0
        order = places[minitorch.randperm(len(places), generator=self.generator, device=places.device)]
        batches = order.split(self.schedule.batch_size)
        for number, batch in enumerate(batches):
            done = (epoch + number / len(batches)) / self.schedule.epochs
            for group in self.optimizer.param_groups:
                group["lr"] = self.schedule.lr * (1 - done)
            ids, classes = self.examples.take(batch)
            total += self.step(self.drop_tokens(ids), classes) * len(batch)
            if not total / len(places) < 100 * self.objective.blind_loss():  # also true of NaN
                raise ValueError(f"The loss diverged in epoch {epoch + 1}. Try a smaller learning rate.")
            after_step()
        return total / len(places)

    def drop_tokens(self, ids: RaggedTensor) -> RaggedTensor:
        """Leave out some tokens at random, so that the model cannot lean on any one of them."""
        chances = minitorch.rand(len(ids.flat_values), generator=self.generator, device=ids.device)
        return ragged.boolean_mask(ids, ids.with_flat_values(chances >= self.schedule.token_dropout))

    def step(self, ids: RaggedTensor, classes: RaggedTensor) -> float:
        self.optimizer.zero_grad()
        scores, targets = self.replica(ids[ranks.share()], 1 - self.schedule.token_dropout), classes[ranks.share()]
        losses = self.objective.losses(scores, targets, self.schedule.label_smoothing)
        loss = ranks.mean_loss(losses @ self.objective.weights(targets), len(classes))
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
