"""Seeding the default generator, and saving and restoring its state."""

from __future__ import annotations

import contextlib
from collections.abc import Iterable, Iterator

from .backend.devices import DeviceLike
from .backend.namespaces import publish as _publish
from .ops.generator import default_generator, get_rng_state, initial_seed, manual_seed, seed, set_rng_state

__all__ = ["default_generator", "fork_rng", "get_rng_state", "initial_seed", "manual_seed", "seed", "set_rng_state"]


@contextlib.contextmanager
def fork_rng(
    devices: Iterable[DeviceLike] | None = None, enabled: bool = True, device_type: str = "cuda"
) -> Iterator[None]:
    """A block after which the default generator is back where it was, whatever was drawn or seeded inside.

    One stream serves every device, so all that `devices` and `device_type` can name are covered.
    """
    state = get_rng_state() if enabled else None
    try:
        yield
    finally:
        if state is not None:
            set_rng_state(state)


_publish(__name__)
