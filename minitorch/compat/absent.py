"""The answers for hardware and libraries that minitorch never uses: `mps`, `xpu`, `backends.mkl` and the like."""

from ..backend.namespaces import publish

__all__ = ["device_count", "empty_cache", "is_available", "is_built", "manual_seed"]


def is_available() -> bool:
    """False: minitorch runs on the CPU and on CUDA devices only."""
    return False


is_built = is_available


def device_count() -> int:
    """0."""
    return 0


def manual_seed(seed: int) -> None:
    """Nothing, since there is no generator to seed."""


def empty_cache() -> None:
    """Nothing, since there is no memory to free."""


publish(__name__)
