"""Top-level settings of PyTorch's engine. The thread count takes effect, and the others are only remembered."""

from __future__ import annotations

import operator
from dataclasses import dataclass

from ..kernels.machine.thread_pool import thread_pool

__all__ = [
    "are_deterministic_algorithms_enabled",
    "get_float32_matmul_precision",
    "get_num_interop_threads",
    "get_num_threads",
    "is_deterministic_algorithms_warn_only_enabled",
    "set_float32_matmul_precision",
    "set_num_interop_threads",
    "set_num_threads",
    "use_deterministic_algorithms",
]


@dataclass
class _Remembered:
    deterministic: bool = False
    warn_only: bool = False
    precision: str = "highest"
    interop_threads: int = 1


_settings = _Remembered()


def use_deterministic_algorithms(mode: bool, *, warn_only: bool = False) -> None:
    """Remember the request. Runs on the CPU repeat exactly without it, and it does not order a GPU's sums."""
    _settings.deterministic, _settings.warn_only = bool(mode), warn_only


def are_deterministic_algorithms_enabled() -> bool:
    """The `mode` last given to `use_deterministic_algorithms`."""
    return _settings.deterministic


def is_deterministic_algorithms_warn_only_enabled() -> bool:
    """The `warn_only` last given to `use_deterministic_algorithms`."""
    return _settings.warn_only


def set_float32_matmul_precision(precision: str) -> None:
    """Remember how much rounding would be acceptable. Products keep float32's full precision."""
    if precision not in ("highest", "high", "medium"):
        raise ValueError(f"The precision must be 'highest', 'high' or 'medium', but got {precision!r}.")
    _settings.precision = precision


def get_float32_matmul_precision() -> str:
    """What was last given to `set_float32_matmul_precision`."""
    return _settings.precision


def _thread_count(threads: int) -> int:
    if operator.index(threads) < 1:
        raise RuntimeError(f"The number of threads must be positive, but got {threads}.")
    return operator.index(threads)


def set_num_threads(threads: int, /) -> None:
    """Set how many threads share large matrix products and Numba kernels, up to 256. No result depends on it.

    The BLAS and OpenMP libraries that are loaded get the same count, for other code that uses them.
    """
    thread_pool.resize(_thread_count(threads))


def get_num_threads() -> int:
    """How many threads share large matrix products and Numba kernels. Everything else runs on one."""
    return thread_pool.size


def set_num_interop_threads(threads: int, /) -> None:
    """Remember the number. Operations run one after another."""
    _settings.interop_threads = _thread_count(threads)


def get_num_interop_threads() -> int:
    """What was last given to `set_num_interop_threads`, or 1."""
    return _settings.interop_threads
