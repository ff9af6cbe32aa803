"""The model: the mean of a sentence's token vectors, and a linear layer on top."""

from __future__ import annotations

from collections.abc import Sequence

import minitorch
from minitorch import RaggedTensor, Tensor, nn, ragged


class BigramModel(nn.Module):
    """Scores for each class, from a ragged tensor of token ids below `buckets`.

    Training can reach only the `known` ids, so only they have a row in the table. All others share row 0, which
    stays zero: a token never trained on says nothing.
    """

    known: Tensor
    row_of_id: Tensor

    def __init__(self, buckets: int, known: Tensor, dimensions: int, classes: int) -> None:
        super().__init__()
        self.register_buffer("known", known)
        self.register_buffer("row_of_id", known.new_zeros(buckets), persistent=False)
        self.row_of_id[known] = minitorch.arange(1, len(known) + 1, device=known.device)
        table = minitorch.zeros(len(known) + 1, dimensions, device=known.device)
        self.bag = nn.EmbeddingBag.from_pretrained(table, freeze=False, mode="mean", sparse=True)
        with minitorch.random.fork_rng():  # `initialize` draws the real weights, so the user's stream is left alone
            self.head = nn.Linear(dimensions, classes).to(known.device)

    @minitorch.no_grad()
    def initialize(self, generator: minitorch.Generator) -> None:
        """Start the vectors near zero, so that a rare token's start does not drown what it learns."""
        vectors, bound = self.bag.weight[1:], self.bag.embedding_dim**-0.5
        vectors.copy_(minitorch.truncated_normal(vectors.shape, std=0.01, generator=generator))
        self.head.weight.copy_(minitorch.empty(self.head.weight.shape).uniform_(-bound, bound, generator=generator))
        if self.head.bias is not None:
            self.head.bias.zero_()

    def rows(self, ids: RaggedTensor) -> RaggedTensor:
        return ids.with_flat_values(self.row_of_id[ids.flat_values])

    def vectors(self, ids: RaggedTensor) -> RaggedTensor:
        """A vector for each id."""
        return ragged.map_flat_values(nn.functional.embedding, self.rows(ids), self.bag.weight)

    def step_by_step(self, parts: Sequence[RaggedTensor]) -> Tensor:
        """What `forward` computes, written out: look up each kind of token, join the rows, average, classify."""
        sentences = ragged.cat([self.vectors(ids) for ids in parts], dim=1).mean(dim=1)
        scores: Tensor = self.head(sentences.nan_to_num())  # an empty sentence has no mean, and says nothing
        return scores

    def forward(self, ids: RaggedTensor) -> Tensor:
        """The bag averages as it looks up, and its gradient holds only the rows that it read."""
        scores: Tensor = self.head(self.bag(self.rows(ids)))
        return scores


def distinct(ids: RaggedTensor, buckets: int) -> Tensor:
    """The ids that occur, in order."""
    seen = minitorch.zeros(buckets, dtype=minitorch.bool, device=ids.device)
    for part in ids.flat_values.split(2**22):
        seen[part] = True
    return seen.nonzero()[:, 0]
