"""A class for each mistake that `check` finds, so that each can be filtered on its own."""

__all__ = [
    "BroadcastWarning",
    "CheckWarning",
    "LossInputWarning",
    "NaNWarning",
    "NoGradientWarning",
    "NoUpdateWarning",
    "PortabilityWarning",
    "SoftmaxWarning",
    "StaleGradientWarning",
    "TrainingModeWarning",
    "UnregisteredLayerWarning",
]


class CheckWarning(UserWarning):
    """The base of the warnings that `check` gives."""


class StaleGradientWarning(CheckWarning):
    """An update used a gradient that still held the previous update's."""


class NoGradientWarning(CheckWarning):
    """An optimizer's parameter never had a gradient."""


class NoUpdateWarning(CheckWarning):
    """Backward ran again and again, and nothing used its gradients."""


class SoftmaxWarning(CheckWarning):
    """A loss that takes scores or log-probabilities got a softmax, or any loss got one over the wrong dimension."""


class LossInputWarning(CheckWarning):
    """A loss that takes scores got a sigmoid, or one that takes log-probabilities got something else."""


class PortabilityWarning(CheckWarning):
    """Code ran that would fail in PyTorch."""


class BroadcastWarning(CheckWarning):
    """A loss or an accuracy compared every prediction with every target."""


class TrainingModeWarning(CheckWarning):
    """A model was evaluated with its dropout or batch norm in training mode, or trained with its dropout off."""


class UnregisteredLayerWarning(CheckWarning):
    """A model computed with parameters that its `parameters()` does not list, or that `forward` builds anew."""


class NaNWarning(CheckWarning):
    """An operation made a NaN out of numbers."""
