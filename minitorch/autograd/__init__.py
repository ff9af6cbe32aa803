"""Automatic differentiation."""

import importlib as _importlib
import typing as _typing

from ..tape.gradients import backward
from ..tape.mode import enable_grad, inference_mode, no_grad, set_grad_enabled
from .anomaly import detect_anomaly, set_detect_anomaly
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
    "functional",
    "grad",
    "gradcheck",
    "gradgradcheck",
    "inference_mode",
    "no_grad",
    "set_detect_anomaly",
    "set_grad_enabled",
]

# These load on first use, which keeps `import minitorch` quick.
_LAZY_MODULES = ("function", "functional", "variable")
_LAZY_NAMES = {
    "Function": "function",
    "GradcheckError": "checks",
    "Variable": "variable",
    "gradcheck": "checks",
    "gradgradcheck": "checks",
}

if _typing.TYPE_CHECKING:
    from . import functional
    from .checks import GradcheckError, gradcheck, gradgradcheck
    from .function import Function
    from .variable import Variable
else:

    def __getattr__(name):
        if name in _LAZY_MODULES:
            return _importlib.import_module(f".{name}", __name__)
        if name in _LAZY_NAMES:
            return getattr(_importlib.import_module(f".{_LAZY_NAMES[name]}", __name__), name)
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
