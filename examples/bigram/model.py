"""The model: the mean of a sentence's token vectors, and a linear layer on top."""

from __future__ import annotations

from collections.abc import Mapping, Sequence

import minitorch
from minitorch import RaggedTensor, Tensor, nn, ragged


class BigramModel(nn.Module):
    """Scores for each class, from a ragged tensor of token ids."""

    def __init__(self, buckets: int, dimensions: int, classes: int) -> None:
        super().__init__()
        table = minitorch.zeros(buckets, dimensions)
        self.bag = nn.EmbeddingBag.from_pretrained(table, freeze=False, mode="mean", sparse=True)
        with minitorch.random.fork_rng():  # `initialize` draws the real weights, so the user's stream is left alone
            self.head = nn.Linear(dimensions, classes)

    @minitorch.no_grad()
    def initialize(self, rows: Tensor, generator: minitorch.Generator) -> None:
        """Start `rows` of the table near zero. The rest stay zero, so a token never trained on says nothing."""
        shape = (len(rows), self.bag.embedding_dim)
        self.bag.weight[rows] = minitorch.truncated_normal(shape, std=0.01, generator=generator, device=rows.device)
        bound = self.bag.embedding_dim**-0.5
        nn.init.uniform_(self.head.weight, -bound, bound, generator)
        if self.head.bias is not None:
            self.head.bias.zero_()

    def snapshot(self, rows: Tensor) -> dict[str, Tensor]:
        """A copy of the weights with only `rows` of the table, which must be all that are not zero."""
        head = {f"head.{name}": value.clone() for name, value in self.head.state_dict().items()}
        return {"rows": rows, "vectors": self.bag.weight.detach()[rows], **head}

    @minitorch.no_grad()
    def restore(self, snapshot: Mapping[str, Tensor]) -> None:
        """Take on the weights of a `snapshot`."""
        device = self.bag.weight.device
        self.bag.weight[snapshot["rows"].to(device)] = snapshot["vectors"].to(device)
        self.head.load_state_dict({name: snapshot[f"head.{name}"] for name in ("weight", "bias")})

    def forward(self, ids: RaggedTensor) -> Tensor:
        """The bag averages as it looks up, and its gradient holds only the rows that it read."""
        scores: Tensor = self.head(self.bag(ids))
        return scores

    def step_by_step(self, parts: Sequence[RaggedTensor]) -> Tensor:
        """What `forward` computes, written out: look up each kind of token, join the rows, average, classify."""
        vectors = [ragged.map_flat_values(nn.functional.embedding, ids, self.bag.weight) for ids in parts]
        sentences = ragged.cat(vectors, dim=1).mean(dim=1)
        scores: Tensor = self.head(sentences)
        return scores
