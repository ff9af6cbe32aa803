"""Seeding the default generator, and saving and restoring its state."""

from __future__ import annotations

import contextlib
from collections.abc import Iterable, Iterator

from .backend.devices import DeviceLike
from .backend.namespaces import publish as _publish
from .ops.random.generator import (
    bookmark,
    default_generator,
    get_rng_state,
    initial_seed,
    manual_seed,
    seed,
    set_rng_state,
)

__all__ = ["default_generator", "fork_rng", "get_rng_state", "initial_seed", "manual_seed", "seed", "set_rng_state"]


@contextlib.contextmanager
def fork_rng(
    devices: Iterable[DeviceLike] | None = None, enabled: bool = True, device_type: str = "cuda"
) -> Iterator[None]:
    """A block after which the default generators are back where they were, whatever was drawn or seeded inside.

    That is cheap for a GPU, so it covers every device that `devices` and `device_type` can name.
    """
    go_back = bookmark() if enabled else None
    try:
        yield
    finally:
        if go_back is not None:
            go_back()


_publish(__name__)
