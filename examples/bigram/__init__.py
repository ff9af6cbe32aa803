"""A text classifier on hashed words and bigrams. Read `features`, `model` and `training`, in that order."""

from .classifier import Classifier, load
from .features import Features
from .fitting import fit
from .settings import Training

__all__ = ["Classifier", "Features", "Training", "fit", "load"]
