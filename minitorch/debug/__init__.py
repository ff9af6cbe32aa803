"""Teaching aids: `check` warns about mistakes that raise no error."""

from ._check import check
from ._warnings import *

__all__ = [
    "BroadcastWarning",
    "CheckWarning",
    "NaNWarning",
    "NoGradientWarning",
    "SoftmaxWarning",
    "StaleGradientWarning",
    "TrainingModeWarning",
    "UnregisteredLayerWarning",
    "check",
]
