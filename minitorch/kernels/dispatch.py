"""The one place where a kernel's implementation is chosen.

A kernel is written in NumPy. That reference runs on every device, and says what the kernel means. It may have
twins, which are functions of the same name in the file of the same name under `fast/` (Numba) or `cuda/` (CuPy).
A twin returns NotImplemented for arguments that it does not handle.

Loading Numba takes longer than a short script runs, so it waits until the references have had real work to do.
A Numba twin gives the same bits as its reference, so no result depends on whether or when that happens.

A twin that sums products in its own order cannot give those bits. It is chosen `by_size` and never by the clock, so
that a run still repeats exactly.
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
from .interrupts import loading

P = ParamSpec("P")
Q = ParamSpec("Q")
R = TypeVar("R")
S = TypeVar("S")

WAKING_SECONDS = 0.3  # in all the references together, before Numba is loaded
KERNEL_SECONDS = 0.01  # in one reference, before its twin is compiled
WORTHWHILE_SECONDS = 20e-6  # a quicker call is mostly overhead, which a twin has too


class _Twin:
    """A kernel's twin in one folder, or None. It loads on first use, and is a plain attribute from then on."""

    def __init__(self, folder: str) -> None:
        self.folder = folder

    @loading()
    def __get__(self, kernel: Kernel[..., Any] | None, owner: type) -> Callable[..., Any] | None:
        if kernel is None:
            return None
        module = f"{__package__}.{self.folder}.{kernel.reference.__module__.rpartition('.')[2]}"
        exists = importlib.util.find_spec(module) is not None and (self.folder != "fast" or _has_numba())
        twin = getattr(importlib.import_module(module), kernel.reference.__name__, None) if exists else None
        setattr(kernel, f"{self.folder}_twin", twin)
        return twin


class Kernel(Generic[P, R]):
    """A routine whose first argument is an array. Pass its arguments by position."""

    enabled: ClassVar[bool] = os.environ.get("MINITORCH_FAST") != "0"
    total_seconds: ClassVar[float] = 0.0

    fast_twin = _Twin("fast")
    cuda_twin = _Twin("cuda")

    def __init__(self, reference: Callable[P, R], suits: Callable[..., bool] | None = None) -> None:
        functools.update_wrapper(self, reference)
        self.reference = reference
        self.suits = suits
        self.seconds = 0.0
        self.awake = suits is not None or os.environ.get("MINITORCH_FAST") == "1"

    @staticmethod
    def by_size(suits: Callable[..., bool]) -> _Decorator:
        """Make a kernel whose Numba twin runs for just those arguments that `suits` accepts, from the first call."""

        def kernel_of(reference: Callable[Q, S], /) -> Kernel[Q, S]:
            return Kernel(reference, suits)

        return kernel_of

    def __call__(self, *args: P.args, **kwargs: P.kwargs) -> R:
        if not isinstance(args[0], HOST_ARRAYS):
            twin = self.cuda_twin
        elif self.awake:
            twin = self.fast_twin if Kernel.enabled and (self.suits is None or self.suits(*args)) else None
        else:
            start = perf_counter()
            result = self.reference(*args, **kwargs)
            self.count(perf_counter() - start)
            return result
        found: R = NotImplemented if twin is None else twin(*args, **kwargs)
        return self.reference(*args, **kwargs) if found is NotImplemented else found

    def count(self, seconds: float) -> None:
        if seconds > WORTHWHILE_SECONDS:
            self.seconds += seconds
            Kernel.total_seconds += seconds
            self.awake = self.seconds > KERNEL_SECONDS and Kernel.total_seconds > WAKING_SECONDS


class _Decorator(Protocol):
    def __call__(self, reference: Callable[P, R], /) -> Kernel[P, R]: ...


def twins_may_wake() -> bool:
    """If not, a reference need not round as its twin does."""
    return Kernel.enabled and _is_numba_installed()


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
    return not numba.config.DISABLE_JIT  # the twins do not run as Python


def set_fast_kernels(enabled: bool) -> None:
    """Allow or forbid the Numba kernels of the `fast` extra. Results differ by rounding at most."""
    Kernel.enabled = enabled
