"""The classifier as a scikit-learn estimator. It follows that library's protocol, and so need not import it."""

from __future__ import annotations

import dataclasses
from collections.abc import Iterable
from typing import TYPE_CHECKING, Any, Self, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

from .classifier import Classifier
from .features import Features
from .fitting import fit
from .inputs import as_texts
from .settings import Training, settings_from

if TYPE_CHECKING:
    from sklearn.utils import Tags

_Array: TypeAlias = NDArray[Any]


class NotFittedError(ValueError, AttributeError):
    """It has the bases of scikit-learn's error of this name, which is what that library's callers catch."""


@dataclasses.dataclass(kw_only=True, eq=False, repr=False)
class BigramClassifier:
    """For `Pipeline`, `cross_val_score` and `GridSearchCV`. The parameters are those of `Features` and `Training`.

    `X` has the texts. `y` has a label for each or, for several labels, a row of 0s and 1s as `MultiLabelBinarizer`
    makes. After `fit`, `classifier_` is the `Classifier`, which can be saved or explained.
    """

    buckets: int = Features.buckets
    char_ngrams: bool = Features.char_ngrams
    seed: int = Training.seed
    dimensions: int = Training.dimensions
    epochs: int | None = Training.epochs
    batch_size: int | None = Training.batch_size
    lr: float | None = Training.lr
    token_dropout: float | None = Training.token_dropout
    label_smoothing: float = Training.label_smoothing
    holdout: float = Training.holdout
    patience: int = Training.patience
    balanced: bool = Training.balanced
    device: str = "cpu"

    def fit(self, X: Iterable[str], y: ArrayLike) -> Self:
        """Train anew."""
        targets = _targets(y)
        if multi_label := targets.ndim == 2:
            classes, labels = np.arange(targets.shape[1]), [np.flatnonzero(row).tolist() for row in targets]
        else:
            whole = targets.astype(int) if targets.dtype.kind == "f" else targets
            classes, labels = targets, whole.tolist()
        parameters = self.get_params() | {"multi_label": multi_label}
        features, training = settings_from(Features, parameters), settings_from(Training, parameters)
        self.classifier_ = fit(
            _texts(X), labels, features=features, training=training, device=self.device, progress=False
        )
        self.classes_: _Array = np.unique(classes)
        return self

    def predict(self, X: Iterable[str]) -> _Array:
        """The likeliest label for each text, or a row of 0s and 1s if `y` had those."""
        classifier = self._fitted()
        guesses = classifier.predict(_texts(X))
        if not classifier.multi_label:
            return np.array(guesses, self.classes_.dtype)
        return np.array([np.isin(self.classes_, labels) for labels in guesses], int).reshape(-1, len(self.classes_))

    def predict_proba(self, X: Iterable[str]) -> _Array:
        """A row for each text, with the probability of each of `classes_`."""
        classifier = self._fitted()
        probabilities = classifier.probabilities(_texts(X)).numpy()
        table = np.zeros((len(probabilities), len(self.classes_)))
        table[:, np.searchsorted(self.classes_, classifier.labels)] = probabilities  # a column of `y` may be all 0s
        return table if classifier.multi_label else table / table.sum(axis=1, keepdims=True)

    def score(self, X: Iterable[str], y: ArrayLike) -> float:
        """The share of the texts that get their own label, or exactly their own row."""
        guesses, targets = self.predict(X), _targets(y)
        if guesses.shape != targets.shape:
            raise ValueError(f"y has shape {targets.shape}, but the predictions have {guesses.shape}.")
        return float((guesses == targets).reshape(len(targets), -1).all(axis=1).mean())

    def embed(self, X: Iterable[str]) -> _Array:
        """A vector for each text. As `transform`, it lets the estimator feed another in a pipeline."""
        vectors: _Array = self._fitted().embed(_texts(X)).numpy()
        return vectors

    transform = embed

    def fit_transform(self, X: Iterable[str], y: ArrayLike) -> _Array:
        """Train, and give the training texts' vectors."""
        return self.fit(X := _texts(X), y).embed(X)

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        """The parameters, by name."""
        return {field.name: getattr(self, field.name) for field in dataclasses.fields(self)}

    def set_params(self, **params: object) -> Self:
        """Change parameters for the next `fit`."""
        if unknown := sorted(params.keys() - self.get_params().keys()):
            raise ValueError(f"Invalid parameter {unknown[0]!r}. The parameters are {', '.join(self.get_params())}.")
        vars(self).update(params)
        return self

    def __repr__(self) -> str:
        changed = (f"{name}={value!r}" for name, value in self.get_params().items() if value != _DEFAULTS.get(name))
        return f"{type(self).__name__}({', '.join(changed)})"

    _estimator_type = "classifier"  # before version 1.6, scikit-learn asks this instead of the tags

    def __sklearn_tags__(self) -> Tags:
        from sklearn import utils  # only scikit-learn calls this

        return utils.Tags(
            estimator_type="classifier",
            target_tags=utils.TargetTags(required=True, multi_output=True),
            classifier_tags=utils.ClassifierTags(multi_label=True),
            transformer_tags=utils.TransformerTags(preserves_dtype=[]),
            input_tags=utils.InputTags(one_d_array=True, two_d_array=False, string=True),
        )

    def _fitted(self) -> Classifier:
        if not hasattr(self, "classifier_"):
            raise NotFittedError(f"This {type(self).__name__} is not fitted yet. Call fit(texts, labels) first.")
        return self.classifier_


_DEFAULTS = BigramClassifier().get_params()


def _texts(X: Iterable[str]) -> list[str]:
    """A table of one column, as `ColumnTransformer` hands on, counts as that column."""
    return as_texts(np.asarray(X, object)[:, 0] if getattr(X, "shape", ())[1:] == (1,) else X)


def _targets(y: ArrayLike) -> _Array:
    """A vector of labels, or a matrix of 0s and 1s."""
    try:
        targets = np.asarray(y.toarray() if hasattr(y, "toarray") else y)
    except ValueError:  # lists of several lengths
        targets = np.empty(())
    targets = targets[:, 0] if targets.shape[1:] == (1,) else targets
    if targets.ndim != 1 and not (targets.ndim == 2 and np.isin(targets, (0, 1)).all()):
        raise ValueError("y must have a label for each text, or a row of 0s and 1s as MultiLabelBinarizer makes.")
    if targets.dtype.kind == "U" and not all(isinstance(label, str) for label in np.asarray(y, object).flat):
        raise ValueError("y mixes strings with numbers or NaN. Is a label missing?")
    if targets.dtype.kind == "f" and (targets != np.trunc(targets)).any():
        raise ValueError("y has fractions or NaN, but a classifier needs labels. Is one missing?")
    return targets
