"""A trained classifier: features, model and labels together, and the file that holds them."""

from __future__ import annotations

import dataclasses
import os
from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import Any, TypeAlias

import minitorch
from minitorch import RaggedTensor, Tensor
from minitorch.serialization import CheckpointError

from .features import Features, bigrams_of, chunks_of, words_of
from .inputs import Label, as_pairs, as_texts
from .model import BigramModel

FORMAT_VERSION = 1

Path: TypeAlias = str | os.PathLike[str]


@dataclasses.dataclass(eq=False)
class Classifier:
    """Gives each text one of `labels`. Get one from `fit` or `load`."""

    labels: list[Label]
    features: Features
    model: BigramModel = dataclasses.field(repr=False)
    history: list[dict[str, float]] = dataclasses.field(repr=False)  # each epoch's figures
    columns: tuple[str, str] = dataclasses.field(default=("", ""), repr=False)  # the training file's text and label

    def probabilities(self, texts: Iterable[str]) -> Tensor:
        """A row for each text, with the probability of each label."""
        return minitorch.cat(list(self._probabilities(texts)))

    def predict(self, texts: Iterable[str]) -> list[Label]:
        """The likeliest label for each text."""
        return [self.labels[best] for rows in self._probabilities(texts) for best in rows.argmax(dim=1).tolist()]

    def accuracy(self, texts: Iterable[str], labels: Iterable[Label]) -> float:
        """The share of the texts that get their own label."""
        texts, truths = zip(*as_pairs(texts, labels))
        if set(truths).isdisjoint(self.labels):
            raise ValueError(f"None of these labels was trained on: got {truths[0]!r}, but know {self.labels[0]!r}.")
        return float(sum(guess == truth for guess, truth in zip(self.predict(texts), truths)) / len(truths))

    @minitorch.no_grad()
    def _probabilities(self, texts: Iterable[str]) -> Iterator[Tensor]:
        for chunk in chunks_of(as_texts(texts)):
            yield self.model.forward(self.features.ids(chunk).to(self.model.known.device)).softmax(dim=1).cpu()

    @minitorch.no_grad()
    def explain(self, text: str, count: int = 5) -> list[tuple[str, float]]:
        """The words and bigrams that speak most for the predicted label, each with its weight.

        The model is linear, so the label's lead over the average label's score is exactly a bias plus a term for each
        token. A word's weight includes those of its character n-grams.
        """
        head = self.model.head.weight
        lead = head[int(self.probabilities([text]).argmax())] - head.mean(dim=0)

        def terms_of(ids: RaggedTensor) -> RaggedTensor:
            vectors = self.model.vectors(ids.to(head.device))
            return vectors.with_flat_values(vectors.flat_values @ lead)

        words = words_of([text])
        bigrams = bigrams_of(words)
        terms = [terms_of(self.features.hashed(tokens)).flat_values for tokens in (words, bigrams)]
        if self.features.char_ngrams:
            terms[0] += terms_of(self.features.character_ids(words).merge_dims(0, 1)).sum(dim=1)
        shares = minitorch.cat(terms) / len(self.features.ids([text]).flat_values)
        weights: dict[str, float] = defaultdict(float)
        for token, share in zip(words.flat_values.tolist() + bigrams.flat_values.tolist(), shares.tolist()):
            weights[token] += share
        return sorted((pair for pair in weights.items() if pair[1] > 0), key=lambda pair: -pair[1])[:count]

    def save(self, path: Path) -> None:
        """Write the model file. If that fails, a file already at `path` stays whole."""
        contents = {
            "format": "bigram model",
            "version": FORMAT_VERSION,
            "labels": self.labels,
            "features": dataclasses.asdict(self.features),
            "history": self.history,
            "columns": self.columns,
            "weights": {name: value.cpu() for name, value in self.model.state_dict().items()},
        }
        minitorch.save(contents, path)


def load(path: Path, device: str = "cpu") -> Classifier:
    """The classifier that `Classifier.save` wrote."""
    contents = read(path, "model")
    try:
        labels, features, weights = list(contents["labels"]), Features(**contents["features"]), contents["weights"]
        model = BigramModel(features.buckets, weights["known"], weights["bag.weight"].shape[1], len(labels))
        model.load_state_dict(weights)
        history, (text_column, label_column) = contents["history"], map(str, contents["columns"])
    except (LookupError, TypeError, AttributeError, ValueError, RuntimeError) as error:
        raise ValueError(f"{path} is damaged: its parts do not fit together. Train it again.") from error
    return Classifier(labels, features, model.to(device), history, (text_column, label_column))


def read(path: Path, kind: str) -> dict[str, Any]:
    """The contents of a file of this example's, which must be of `kind` and of a version that is known here."""
    try:
        contents = minitorch.load(path, map_location="cpu", weights_only=True)
    except CheckpointError as error:
        raise ValueError(f"{path} is damaged, or not a bigram {kind}. {str(error).partition('. ')[0]}.") from error
    if not isinstance(contents, dict) or contents.get("format") != f"bigram {kind}":
        raise ValueError(f"{path} is a checkpoint, but not a bigram {kind}.")
    if contents.get("version") != FORMAT_VERSION:
        raise ValueError(f"{path} has format version {contents.get('version')}, which needs a newer minitorch.")
    return contents
