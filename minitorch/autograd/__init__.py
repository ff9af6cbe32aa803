"""Automatic differentiation."""

from ..tape.gradients import backward, grad
from ..tape.mode import enable_grad, no_grad, set_grad_enabled

__all__ = ["backward", "enable_grad", "grad", "no_grad", "set_grad_enabled"]
