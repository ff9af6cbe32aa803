"""A trained classifier: features, model and labels together."""

from __future__ import annotations

import dataclasses
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

import minitorch
from minitorch import RaggedTensor, Tensor

from . import storage
from .features import Features, bigrams_of, chunks_of, pieces_of, words_of
from .inputs import Label, as_pairs, as_texts
from .model import BigramModel
from .objectives import chosen

_MOST_SCORES = 2**20  # held at once


class Answer(NamedTuple):
    """The labels that a text is given, and its likeliest ones. Each has its probability, and the highest is first."""

    given: list[tuple[Label, float]]
    top: list[tuple[Label, float]]


@dataclasses.dataclass(eq=False)
class Classifier:
    """Gives each text one of `labels` or, if it has `thresholds`, all that reach theirs. From `fit` or `load`."""

    labels: list[Label]
    features: Features
    model: BigramModel = dataclasses.field(repr=False)
    history: list[dict[str, float]] = dataclasses.field(repr=False)  # each epoch's figures
    columns: tuple[str, str] = dataclasses.field(default=("", ""), repr=False)  # the training file's text and label
    thresholds: list[float] | None = dataclasses.field(default=None, repr=False)
    never_empty: bool = dataclasses.field(default=True, repr=False)  # whether every training example had a label

    @property
    def multi_label(self) -> bool:
        """Whether a text gets a list of labels."""
        return self.thresholds is not None

    def embed(self, texts: Iterable[str]) -> Tensor:
        """A row for each text, with the vector that the last layer sees. Texts that are labelled alike lie close."""
        return minitorch.cat([self._vectors(batch).cpu() for batch in self._batches(texts)])

    def probabilities(self, texts: Iterable[str]) -> Tensor:
        """A row for each text, with the probability of each label."""
        return minitorch.cat([self._probabilities(batch) for batch in self._batches(texts)])

    def predict(self, texts: Iterable[str], threshold: float | None = None) -> list[Label]:
        """The likeliest label for each text, or None if it is less likely than `threshold`.

        A multi-label classifier gives each text a list, and `threshold` takes the place of its own thresholds.
        """
        given = ([label for label, _ in answer.given] for answer in self.answers(texts, threshold=threshold))
        return list(given) if self.multi_label else [labels[0] if labels else None for labels in given]

    def answers(self, texts: Iterable[str], top: int = 1, threshold: float | None = None) -> Iterator[Answer]:
        """What `predict` decides for each text, with probabilities, and the `top` likeliest labels."""
        if threshold is not None and not 0 <= threshold <= 1:
            raise ValueError(f"threshold must be a probability from 0 to 1, but got {threshold}.")
        if top < 1:
            raise ValueError(f"top must be at least 1, but got {top}.")
        for batch in self._batches(texts):
            probabilities = self._probabilities(batch)
            best = probabilities.topk(min(top, len(self.labels)), dim=1)
            if self.thresholds is None:
                given = best.values[:, 0] >= (threshold or 0)
                rankings = map(self._named, best.indices.tolist(), best.values.tolist())
                yield from (Answer(ranking[:count], ranking) for ranking, count in zip(rankings, given.tolist()))
            else:
                bar = minitorch.tensor(self.thresholds) if threshold is None else threshold
                marks = chosen(probabilities, bar, self.never_empty and threshold is None)
                for row, marked, chances, numbers in zip(probabilities, marks, *best):
                    labelled = self._named(marked.nonzero()[:, 0].tolist(), row[marked].tolist())
                    labelled.sort(key=lambda pair: -pair[1])
                    yield Answer(labelled, self._named(numbers.tolist(), chances.tolist()))

    def accuracy(self, texts: Iterable[str], labels: Iterable[Label]) -> float:
        """The share of the texts that get their own label, or exactly their own list of them."""
        texts, truths = zip(*as_pairs(texts, labels, self.multi_label))
        found = sorted({label for truth in truths for label in truth})
        if found and set(found).isdisjoint(self.labels):
            raise ValueError(f"None of these labels was trained on: got {found[0]!r}, but know {self.labels[0]!r}.")
        guesses = ({label for label, _ in answer.given} for answer in self.answers(texts))
        return float(sum(guess == set(truth) for guess, truth in zip(guesses, truths)) / len(truths))

    @minitorch.no_grad()
    def explain(self, text: str, count: int = 5) -> list[tuple[str, float]]:
        """The words and bigrams that speak most for the likeliest label, each with its weight.

        The model is linear, so the label's lead over the average label's score is exactly a bias plus a term for each
        token. A word's weight includes those of its character n-grams. Where labels do not compete, the lead is over 0.
        """
        head = self.model.head.weight
        lead = head[int(self.probabilities([text]).argmax())] - (0 if self.multi_label else head.mean(dim=0))
        lead = self.model.pool(lead[None], self._sums([text])[1])[0]

        def terms_of(ids: RaggedTensor) -> RaggedTensor:
            vectors = self.model.vectors(ids.to(head.device))
            return vectors.with_flat_values(vectors.flat_values @ lead)

        weights: dict[str, float] = defaultdict(float)
        for piece in pieces_of(text):
            words = words_of([piece])
            bigrams = bigrams_of(words)
            terms = [terms_of(self.features.hashed(tokens)).flat_values for tokens in (words, bigrams)]
            if self.features.char_ngrams:
                terms[0] += terms_of(self.features.character_ids(words).merge_dims(0, 1)).sum(dim=1)
            tokens = words.flat_values.tolist() + bigrams.flat_values.tolist()
            for token, term in zip(tokens, minitorch.cat(terms).tolist()):
                if term:
                    weights[token] += term
        return sorted((pair for pair in weights.items() if pair[1] > 0), key=lambda pair: -pair[1])[:count]

    def save(self, path: storage.Path) -> None:
        """Write the model file. If that fails, a file already at `path` stays whole."""
        contents = {
            "labels": self.labels,
            "features": dataclasses.asdict(self.features),
            "history": self.history,
            "columns": self.columns,
            "thresholds": self.thresholds,
            "never_empty": self.never_empty,
            "weights": {name: value.cpu() for name, value in self.model.state_dict().items()},
        }
        storage.write(path, storage.MODEL, contents)

    def _batches(self, texts: Iterable[str]) -> Iterator[list[str]]:
        """One or more runs of the texts, so short that their scores fit in memory however many labels there are."""
        texts, size = as_texts(texts), max(_MOST_SCORES // max(self.model.head.weight.shape), 1)
        return (texts[start : start + size] for start in range(0, len(texts) or 1, size))

    @minitorch.no_grad()
    def _sums(self, texts: Sequence[str]) -> tuple[Tensor, Tensor]:
        """`BigramModel.sums`, added up a chunk at a time, so that a text of any length takes little memory."""
        table = self.model.bag.weight
        totals = table.new_zeros(len(texts), table.shape[1]), table.new_zeros(len(texts))
        for pieces, owners in chunks_of(texts):
            for total, sums in zip(totals, self.model.sums(self.features.ids(pieces).to(table.device))):
                total.index_add_(0, owners.to(table.device), sums)
        return totals

    def _vectors(self, texts: Sequence[str]) -> Tensor:
        return self.model.pool(*self._sums(texts))

    @minitorch.no_grad()
    def _probabilities(self, texts: Sequence[str]) -> Tensor:
        scores: Tensor = self.model.head(self._vectors(texts))
        return (scores.sigmoid() if self.multi_label else scores.softmax(dim=1)).cpu()

    def _named(self, numbers: list[int], chances: list[float]) -> list[tuple[Label, float]]:
        return [(self.labels[number], chance) for number, chance in zip(numbers, chances)]


def load(path: storage.Path, device: str = "cpu") -> Classifier:
    """The classifier that `Classifier.save` wrote."""
    contents = storage.read(path, storage.MODEL)
    try:
        labels, features, weights = list(contents["labels"]), Features(**contents["features"]), contents["weights"]
        known, table, importance = weights["known"], weights["bag.weight"], weights.get("importance")
        model = BigramModel(features.buckets, known, table.shape[1], len(labels), importance)
        model.load_state_dict(weights)
        history, (text_column, label_column) = contents["history"], map(str, contents["columns"])
        thresholds, never_empty = contents.get("thresholds"), contents.get("never_empty", True)
        if len(model.importance) != len(table) or len(thresholds or labels) != len(labels):
            raise ValueError("There must be an importance for each row, and a threshold for each label.")
    except (LookupError, TypeError, AttributeError, ValueError, RuntimeError) as error:
        raise ValueError(f"{path} is damaged: its parts do not fit together. Train it again.") from error
    return Classifier(labels, features, model.to(device), history, (text_column, label_column), thresholds, never_empty)
