"""The top-level names of differentiation."""

from .autograd.anomaly import is_anomaly_check_nan_enabled, is_anomaly_enabled
from .autograd.gradient_tape import GradientTape
from .tape.state import detach, detach_

__all__ = ["GradientTape", "detach", "detach_", "is_anomaly_check_nan_enabled", "is_anomaly_enabled"]
