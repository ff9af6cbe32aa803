"""Teaching aids: `check` finds silent mistakes, `draw` shows a graph, and `summary` lists a model's layers."""

from ..backend.namespaces import publish as _publish
from ._check import check
from ._drawing import Drawing, draw
from ._summary import Summary, summary
from ._warnings import *

__all__ = [
    "BroadcastWarning",
    "CheckWarning",
    "Drawing",
    "LossInputWarning",
    "NaNWarning",
    "NoGradientWarning",
    "NoUpdateWarning",
    "PortabilityWarning",
    "SoftmaxWarning",
    "StaleGradientWarning",
    "Summary",
    "TrainingModeWarning",
    "UnregisteredLayerWarning",
    "check",
    "draw",
    "summary",
]

_publish(__name__)
