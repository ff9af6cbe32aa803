"""Classify short queries by pooling their words' vectors with learned attention.

Each word gets a score, a softmax within each sentence turns the scores into weights, and the sentence's vector is
the weighted sum of its words'. The sentences stay ragged throughout, so there is no padding and no mask.
"""

from __future__ import annotations

import pathlib
from collections.abc import Sequence

from tqdm import trange

import minitorch
from minitorch import RaggedTensor, Tensor, nn, optim, strings

from ._command import Parser

QUERIES = pathlib.Path(__file__).parent / "bigram" / "queries.tsv"
BUCKETS = 2**13


class AttentionPooling(nn.Module):
    """Scores for each class, from a ragged tensor of word ids."""

    def __init__(self, classes: int, dimensions: int = 32) -> None:
        super().__init__()
        self.embedding = nn.Embedding(BUCKETS, dimensions)
        nn.init.normal_(self.embedding.weight, std=0.01)  # so that a word never trained on says little
        self.score = nn.Linear(dimensions, 1, bias=False)
        self.head = nn.Linear(dimensions, classes)

    def attention(self, vectors: RaggedTensor) -> RaggedTensor:
        """A weight for each word, of shape (sentences, None, 1). Those of one sentence add up to 1."""
        weights: RaggedTensor = self.score(vectors).tanh().softmax(dim=1)  # tanh: no word takes it all
        return weights

    def forward(self, ids: RaggedTensor) -> Tensor:
        vectors = self.embedding(ids)  # (sentences, None, dimensions)
        scores: Tensor = self.head((self.attention(vectors) * vectors).sum(dim=1))
        return scores


def read_queries() -> tuple[RaggedTensor, Tensor, Tensor]:
    """The words of each query, the number of its class, and the classes' names."""
    table = strings.split(QUERIES.read_text(encoding="utf-8").splitlines()[1:], "\t").to_tensor()
    words = strings.split(strings.regex_replace(strings.lower(table[:, 0]), "[[:punct:]]", ""))
    names, labels = minitorch.unique(table[:, 1], return_inverse=True)
    return words, labels, names


def train(model: AttentionPooling, ids: RaggedTensor, labels: Tensor, epochs: int) -> None:
    optimizer = optim.Adam(model.parameters(), lr=0.01)
    for _ in (bar := trange(epochs, unit="epoch")):
        for batch in minitorch.randperm(len(ids)).to(ids.device).split(64):
            loss = nn.functional.cross_entropy(model(ids[batch]), labels[batch])
            optimizer.zero_grad()
            loss.backward()
            optimizer.step()
        bar.set_postfix(loss=f"{loss.item():.3f}")


def main(arguments: Sequence[str] | None = None) -> None:
    parser = Parser(__doc__)
    parser.add_count("--epochs", 12, "passes over the training queries")
    options = parser.start(arguments)

    words, labels, names = read_queries()
    ids, labels = strings.to_hash_bucket_fast(words, BUCKETS).to(options.device), labels.to(options.device)
    is_training = minitorch.arange(len(ids), device=options.device) % 5 != 0
    model = AttentionPooling(len(names)).to(options.device)
    train(model, ids[is_training], labels[is_training], options.epochs)

    words, ids, labels = words[::5], ids[::5], labels[::5]
    with minitorch.no_grad():
        guesses, weights = model(ids).argmax(dim=1), model.attention(model.embedding(ids))[..., 0]
    print(f"Accuracy on {len(ids)} held-out queries: {(guesses == labels).float().mean().item():.0%}")
    for row in range(0, len(ids), 20):
        weighted = (f"{word} ({weight:.0%})" for word, weight in zip(words[row].tolist(), weights[row].tolist()))
        print(f"{names[int(guesses[row])].item():>12}:", *weighted)


if __name__ == "__main__":
    main()
