"""A text classifier on hashed words and bigrams.

Read `features`, `model` and `training`, in that order. Then `importance` and `calibration` add accuracy and honest
probabilities, `objectives` allows several labels for a text, and `fitting` puts them all together.
"""

from .classifier import Classifier, load
from .estimator import BigramClassifier
from .features import Features
from .fitting import fit
from .settings import Training

__all__ = ["BigramClassifier", "Classifier", "Features", "Training", "fit", "load"]
