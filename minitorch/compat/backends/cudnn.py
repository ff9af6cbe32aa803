"""cuDNN's switches. minitorch does not use cuDNN."""

import contextlib
from collections.abc import Iterator
from types import SimpleNamespace

from ...backend.namespaces import publish
from ..absent import is_available

__all__ = ["allow_tf32", "benchmark", "conv", "deterministic", "enabled", "flags", "is_available", "rnn", "version"]

enabled = True
benchmark = False
deterministic = False
allow_tf32 = True
conv = SimpleNamespace(fp32_precision="tf32")
rnn = SimpleNamespace(fp32_precision="tf32")


def version() -> None:
    """None, as in a PyTorch built without cuDNN."""


@contextlib.contextmanager
def flags(
    enabled: bool = False, benchmark: bool = False, *, deterministic: bool = False, allow_tf32: bool = True
) -> Iterator[None]:
    """Set the switches for the length of a `with` block."""
    wanted = {"enabled": enabled, "benchmark": benchmark, "deterministic": deterministic, "allow_tf32": allow_tf32}
    before = {name: globals()[name] for name in wanted}
    globals().update(wanted)
    try:
        yield
    finally:
        globals().update(before)


publish(__name__)
