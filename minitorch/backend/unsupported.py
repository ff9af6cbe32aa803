"""Functions that can be imported, and say when called that minitorch does without them."""

from collections.abc import Callable
from typing import NoReturn


def unsupported(name: str, remedy: str) -> Callable[..., NoReturn]:
    def refuse(*args: object, **kwargs: object) -> NoReturn:
        raise NotImplementedError(f"{name} is not supported by minitorch. {remedy}")

    refuse.__name__ = refuse.__qualname__ = name.rpartition(".")[2]
    refuse.__doc__ = f"Not supported. {remedy}"
    return refuse
