"""There is no model zoo. This module exists so that a program which only imports it still runs."""

from typing import NoReturn


def __getattr__(name: str) -> NoReturn:
    raise AttributeError(
        f"minitorch.vision has no model zoo, so there is no models.{name}. Build the network from minitorch.nn; "
        "minitorch.load() reads weights that PyTorch saved."
    )
