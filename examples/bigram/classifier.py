"""A trained classifier: features, model and labels together, and the file that holds them."""

from __future__ import annotations

import dataclasses
import os
from collections.abc import Sequence

import minitorch
from minitorch import RaggedTensor, Tensor

from .features import Features
from .model import BigramModel

FORMAT = "minitorch.examples.bigram"
FORMAT_VERSION = 1

Path = str | os.PathLike[str]


@dataclasses.dataclass
class Classifier:
    """Gives each text one of `labels`. Get one from `fit` or `load`."""

    labels: list[str]
    features: Features
    model: BigramModel
    rows: Tensor  # of the table, that training touched

    def probabilities(self, texts: Sequence[str]) -> Tensor:
        """A row for each text, with the probability of each label."""
        return self.scores(self.features.ids(texts).to(self.rows.device)).softmax(dim=1).cpu()

    def predict(self, texts: Sequence[str]) -> list[str]:
        """The likeliest label for each text."""
        return [self.labels[best] for best in self.probabilities(texts).argmax(dim=1).tolist()]

    @minitorch.no_grad()
    def scores(self, ids: RaggedTensor) -> Tensor:
        return self.model.forward(ids)

    def save(self, path: Path) -> None:
        """Write the model file. If that fails, a file already at `path` stays whole."""
        contents = {
            "format": FORMAT,
            "version": FORMAT_VERSION,
            "labels": self.labels,
            "features": dataclasses.asdict(self.features),
            "weights": {name: value.cpu() for name, value in self.model.snapshot(self.rows).items()},
        }
        minitorch.save(contents, path)


def load(path: Path, device: str = "cpu") -> Classifier:
    """The classifier that `Classifier.save` wrote."""
    contents = minitorch.load(path, map_location="cpu", weights_only=True)
    if not isinstance(contents, dict) or contents.get("format") != FORMAT:
        raise ValueError(f"{path} is a checkpoint, but not a bigram model.")
    if contents["version"] > FORMAT_VERSION:
        raise ValueError(f"{path} has format version {contents['version']}, which needs a newer minitorch.")
    labels, features, weights = contents["labels"], Features(**contents["features"]), contents["weights"]
    model = BigramModel(features.buckets, weights["vectors"].shape[1], len(labels)).to(device)
    model.restore(weights)
    return Classifier(labels, features, model, weights["rows"].to(device))
