"""Whether NumPy's BLAS lends its threads, which a kernel may want to know before it loads Numba."""

from __future__ import annotations

import ctypes
import functools
import importlib
from typing import Any, NamedTuple


class Lender(NamedTuple):
    lend: Any  # a C function, which takes (threads, function, tasks, stride)
    threads: ctypes.c_int  # the BLAS's own count of them


@functools.cache
def lender() -> Lender | None:
    try:
        blas = ctypes.CDLL(importlib.import_module("numpy._core._multiarray_umath").__file__)
        return Lender(blas.gotoblas_pthread, ctypes.c_int.in_dll(blas, "blas_cpu_number"))
    except (OSError, AttributeError, ValueError):
        return None
