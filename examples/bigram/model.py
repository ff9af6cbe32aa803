"""The model: a sentence's token vectors pooled into one, and a linear layer on top."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import minitorch
from minitorch import RaggedTensor, Tensor, nn, ragged


class BigramModel(nn.Module):
    """Scores for each class, from a ragged tensor of token ids below `buckets`.

    Training can reach only the `known` ids, so only they have a row in the table. All others share row 0, which
    stays zero: a token never trained on says nothing.

    A sentence's vector is the mean of its tokens' vectors v. Given an `importance` w for each row of the table, it is
    sum(w v) / sqrt(sum(w)) instead. With the root, a long sentence's tokens add up to more evidence than a short one's.
    """

    known: Tensor
    row_of_id: Tensor
    importance: Tensor

    def __init__(
        self, buckets: int, known: Tensor, dimensions: int, classes: int, importance: Tensor | None = None
    ) -> None:
        super().__init__()
        self.register_buffer("known", known)
        self.register_buffer("row_of_id", row_numbers(known, buckets), persistent=False)
        table = minitorch.zeros(len(known) + 1, dimensions, device=known.device)
        self.bag = nn.EmbeddingBag.from_pretrained(table, freeze=False, sparse=True)
        with minitorch.random.fork_rng():  # `initialize` draws the real weights, so the user's stream is left alone
            self.head = nn.Linear(dimensions, classes).to(known.device)
        self._set_pooling(importance)

    def _set_pooling(self, importance: Tensor | None) -> None:
        self.bag.mode = "sum"
        self.power = 1.0 if importance is None else 0.5
        weights = self.bag.weight.new_ones(len(self.bag.weight)) if importance is None else importance
        self.register_buffer("importance", weights, persistent=importance is not None)

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        if "power" not in state:  # pickled when every model took the mean
            self._set_pooling(None)

    @minitorch.no_grad()
    def initialize(self, generator: minitorch.Generator) -> None:
        """Start the vectors near zero, so that a rare token's start does not drown what it learns."""
        vectors, bound = self.bag.weight[1:], self.bag.embedding_dim**-0.5
        vectors.copy_(minitorch.truncated_normal(vectors.shape, std=0.001, generator=generator))
        self.head.weight.copy_(minitorch.empty(self.head.weight.shape).uniform_(-bound, bound, generator=generator))
        if self.head.bias is not None:
            self.head.bias.zero_()

    def rows(self, ids: RaggedTensor) -> RaggedTensor:
        return ids.with_flat_values(self.row_of_id[ids.flat_values])

    def weights(self, rows: RaggedTensor) -> RaggedTensor:
        return rows.with_flat_values(self.importance[rows.flat_values])

    def vectors(self, ids: RaggedTensor) -> RaggedTensor:
        """A vector for each id, times its importance."""
        rows = self.rows(ids)
        vectors = nn.functional.embedding(rows.flat_values, self.bag.weight)
        return rows.with_flat_values(vectors * self.weights(rows).flat_values[:, None])

    def sums(self, ids: RaggedTensor) -> tuple[Tensor, Tensor]:
        """Each sentence's sum(w v) and sum(w). The bag adds as it looks up, and its gradient has only those rows."""
        rows = self.rows(ids)
        weights = self.weights(rows)
        return self.bag(rows, per_sample_weights=weights), weights.sum(dim=1)

    def pool(self, vectors: Tensor, weights: Tensor) -> Tensor:
        """Each sentence's vector, from those sums. An empty sentence's is zero, and says nothing."""
        return vectors / weights.clamp(min=1e-6)[:, None] ** self.power

    def step_by_step(self, parts: Sequence[RaggedTensor]) -> Tensor:
        """What `forward` computes, written out: join the kinds of token, look them up, pool, classify."""
        ids = ragged.cat(parts, dim=1)
        sentences = self.pool(self.vectors(ids).sum(dim=1), self.weights(self.rows(ids)).sum(dim=1))
        scores: Tensor = self.head(sentences)
        return scores

    def forward(self, ids: RaggedTensor, kept: float = 1.0) -> Tensor:
        """Where dropout has `kept` only a share of the tokens, the sums are scaled up to stand for them all."""
        vectors, weights = self.sums(ids)
        scores: Tensor = self.head(self.pool(vectors / kept, weights / kept))
        return scores


def distinct(ids: RaggedTensor, buckets: int) -> Tensor:
    """The ids that occur, in order."""
    seen = minitorch.zeros(buckets, dtype=minitorch.bool, device=ids.device)
    for part in ids.flat_values.split(2**22):
        seen[part] = True
    return seen.nonzero()[:, 0]


def row_numbers(known: Tensor, buckets: int) -> Tensor:
    """For each id, its place among the `known` ones from 1, or else 0."""
    rows = known.new_zeros(buckets)
    rows[known] = minitorch.arange(1, len(known) + 1, device=known.device)
    return rows
