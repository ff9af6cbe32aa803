"""Automatic differentiation."""

import typing as _typing

from .._tensor.gradients import backward
from ..backend.namespaces import publish as _publish
from .anomaly import detect_anomaly, set_detect_anomaly
from .grad_mode import enable_grad, inference_mode, no_grad, set_grad_enabled
from .gradient_tape import GradientTape
from .gradients import grad

__all__ = [
    "Function",
    "GradcheckError",
    "GradientTape",
    "Variable",
    "backward",
    "detect_anomaly",
    "enable_grad",
    "forward_ad",
    "functional",
    "grad",
    "gradcheck",
    "gradgradcheck",
    "graph",
    "inference_mode",
    "no_grad",
    "set_detect_anomaly",
    "set_grad_enabled",
]

# These load on first use, which keeps `import minitorch` quick.
_LAZY_MODULES = ("forward_ad", "function", "functional", "graph", "variable")
_LAZY_NAMES = {
    "Function": "autograd.function",
    "GradcheckError": "autograd.checks",
    "Variable": "autograd.variable",
    "gradcheck": "autograd.checks",
    "gradgradcheck": "autograd.checks",
}

if _typing.TYPE_CHECKING:
    from . import forward_ad, functional, graph
    from .checks import GradcheckError, gradcheck, gradgradcheck
    from .function import Function
    from .variable import Variable

_publish(__name__, {name: f"autograd.{name}" for name in _LAZY_MODULES} | {"profiler": "profiler"}, _LAZY_NAMES)
