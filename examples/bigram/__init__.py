"""A text classifier on hashed words and bigrams. Read `features`, `model` and `training`, in that order."""

from .classifier import Classifier, load
from .fitting import fit

__all__ = ["Classifier", "fit", "load"]
