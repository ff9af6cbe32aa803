"""The one place where a kernel's implementation is chosen.

A kernel is written in NumPy. That reference runs on every device, and says what the kernel means. It may also name a
Numba kernel and a CUDA kernel, either of which returns NotImplemented for arguments that it does not handle.

Loading Numba takes longer than a short script runs, so it waits until the references have had real work to do. A Numba
kernel that loads then must give the same bits as its reference, or results would depend on timing. One that rounds
differently is chosen by the size of its arguments instead, from the first call.
"""

from __future__ import annotations

import functools
import importlib
import importlib.util
import os
import warnings
from collections.abc import Callable
from time import perf_counter
from typing import Any, ClassVar, Generic, ParamSpec, Protocol, TypeVar

from ..backend.devices import HOST_ARRAYS
from .machine.interrupts import loading

P = ParamSpec("P")
R = TypeVar("R")

LOADING_SECONDS = 0.3  # in all the references together, before Numba is loaded, if nothing else has loaded it
KERNEL_SECONDS = 0.02  # in one reference, before its Numba kernel is compiled
WORTHWHILE_SECONDS = 20e-6  # a quicker call is mostly overhead, which a Numba kernel has too


class _Form:
    """A kernel's Numba or CUDA function, or None. It loads on first use, and is a plain attribute from then on."""

    def __set_name__(self, owner: type, name: str) -> None:
        self.name = name

    @loading()
    def __get__(self, kernel: Kernel[..., Any] | None, owner: type) -> Callable[..., Any] | None:
        if kernel is None:
            return None
        module, function = kernel.modules[self.name], None
        if module is not None and (self.name != "numba" or _has_numba()):
            package = kernel.reference.__module__.rpartition(".")[0]
            function = getattr(importlib.import_module(module, package), kernel.reference.__name__)
        setattr(kernel, self.name, function)
        return function


class Kernel(Generic[P, R]):
    """A routine whose first argument is an array. Make one with `@kernel`, and pass its arguments by position."""

    enabled: ClassVar[bool] = os.environ.get("MINITORCH_FAST") != "0"
    total_seconds: ClassVar[float] = 0.0

    numba = _Form()
    cuda = _Form()

    def __init__(
        self, reference: Callable[P, R], modules: dict[str, str | None], when: Callable[..., bool] | None
    ) -> None:
        functools.update_wrapper(self, reference)
        self.reference = reference
        self.modules = modules
        self.when = when
        self.seconds = 0.0
        self.loaded = when is not None or os.environ.get("MINITORCH_FAST") == "1"

    def __call__(self, *args: P.args, **kwargs: P.kwargs) -> R:
        if not isinstance(args[0], HOST_ARRAYS):
            fast = self.cuda
        elif self.loaded:
            fast = self.numba if Kernel.enabled and (self.when is None or self.when(*args)) else None
        else:
            start = perf_counter()
            result = self.reference(*args, **kwargs)
            if (seconds := perf_counter() - start) > WORTHWHILE_SECONDS:
                self.count(seconds)
            return result
        found: R = NotImplemented if fast is None else fast(*args, **kwargs)
        return self.reference(*args, **kwargs) if found is NotImplemented else found

    def count(self, seconds: float) -> None:
        self.seconds += seconds
        Kernel.total_seconds += seconds
        is_paid_for = Kernel.total_seconds > LOADING_SECONDS or _has_numba.cache_info().currsize > 0
        self.loaded = self.seconds > KERNEL_SECONDS and is_paid_for


class _Decorator(Protocol):
    def __call__(self, reference: Callable[P, R], /) -> Kernel[P, R]: ...


def kernel(*, numba: str | None = None, cuda: str | None = None, when: Callable[..., bool] | None = None) -> _Decorator:
    """Make a NumPy function a kernel. `numba` and `cuda` are modules that must have a function of the same name.

    With `when`, the Numba kernel runs for just those arguments that `when` accepts.
    """

    def register(reference: Callable[P, R], /) -> Kernel[P, R]:
        return Kernel(reference, {"numba": numba, "cuda": cuda}, when)

    return register


def numba_may_load() -> bool:
    """Whether Numba is installed, and not switched off."""
    return Kernel.enabled and _is_numba_installed()


@loading()
def numba_works() -> bool:
    """Like `numba_may_load`, but this loads it to be sure."""
    return Kernel.enabled and _has_numba()


@functools.cache
def _is_numba_installed() -> bool:
    return importlib.util.find_spec("numba") is not None


@functools.cache
def _has_numba() -> bool:
    if not _is_numba_installed():
        return False
    try:
        numba = importlib.import_module("numba")
    except (ImportError, OSError) as error:
        warnings.warn(f"Numba is installed but does not load, so minitorch runs without it: {error}", stacklevel=2)
        return False
    return not numba.config.DISABLE_JIT  # the Numba kernels do not run as Python


def set_fast_kernels(enabled: bool) -> None:
    """Allow or forbid the Numba kernels of the `fast` extra. Results differ by rounding at most."""
    Kernel.enabled = enabled
