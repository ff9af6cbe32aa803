"""Deciding which device a loaded storage goes to."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from typing import TypeAlias

from .._tensor import Tensor
from ..backend import devices
from .errors import UnsupportedCheckpointError

Placement: TypeAlias = Callable[[Tensor, str], Tensor]
MapLocation: TypeAlias = devices.DeviceLike | Mapping[str, devices.DeviceLike] | Callable[[Tensor, str], Tensor | None]


def placement(map_location: MapLocation | None) -> Placement:
    """Any form of `map_location`, as a function of a storage on the CPU and the device that it was saved from."""
    if map_location is None:
        return _where_it_was
    if isinstance(map_location, devices.device | str | int):
        place = devices.resolve(map_location)
        return lambda storage, location: storage.to(place)
    if isinstance(map_location, Mapping):
        moves = {str(source): str(devices.device(target)) for source, target in map_location.items()}
        return lambda storage, location: _where_it_was(storage, moves.get(location, location))
    if not callable(map_location):
        raise TypeError(f"map_location must be a device, a dict or a function, but got {map_location!r}.")

    def ask(storage: Tensor, location: str) -> Tensor:
        placed = map_location(storage, location)
        if placed is None:
            return _where_it_was(storage, location)
        if not isinstance(placed, Tensor) or placed.shape != storage.shape:
            raise TypeError(f"A map_location function must return its storage, moved or not, but got {placed!r}.")
        return placed

    return ask


def _where_it_was(storage: Tensor, location: str) -> Tensor:
    try:
        place = devices.resolve(location)
    except RuntimeError as error:
        raise UnsupportedCheckpointError(
            f"The checkpoint has tensors for the device {location!r}, which is not available here. "
            f"Load it with map_location='cpu'. ({error})"
        ) from None
    return storage.to(place)
