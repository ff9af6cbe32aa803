"""A class for each mistake that `check` finds, so that each can be filtered on its own."""

__all__ = [
    "BroadcastWarning",
    "CheckWarning",
    "NaNWarning",
    "NoGradientWarning",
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


class SoftmaxWarning(CheckWarning):
    """A loss got probabilities, where it takes scores or log-probabilities."""


class BroadcastWarning(CheckWarning):
    """A loss compared every prediction with every target."""


class TrainingModeWarning(CheckWarning):
    """A model was evaluated with its dropout or batch norm in training mode."""


class UnregisteredLayerWarning(CheckWarning):
    """A model computed with parameters that its `parameters()` does not list."""


class NaNWarning(CheckWarning):
    """An operation made a NaN out of numbers."""
