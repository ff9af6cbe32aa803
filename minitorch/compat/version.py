"""The release of PyTorch that minitorch follows, for programs that check it."""

from __future__ import annotations

import operator
import re
from collections.abc import Callable

from ..backend.namespaces import publish

__all__ = ["TorchVersion", "__version__", "cuda", "debug", "hip"]


def _release(version: object) -> tuple[int, ...] | None:
    """The numbers that open a version, without trailing zeros: (2, 1) for "2.1.0+cpu" or for (2, 1, 0)."""
    text = ".".join(map(str, version)) if isinstance(version, tuple | list) else str(version)
    found = re.match(r"v?(\d+(?:\.\d+)*)", text)
    return tuple(map(int, re.sub(r"(\.0+)+$", "", found[1]).split("."))) if found else None


def _by_release(compare: Callable[[tuple[int, ...], tuple[int, ...]], bool]) -> Callable[[str, object], bool]:
    def method(self: str, other: object) -> bool:
        ours, theirs = _release(self), _release(other)
        return NotImplemented if ours is None or theirs is None else compare(ours, theirs)

    return method


class TorchVersion(str):
    """A string that compares as a version, with strings and tuples: "2.13.0" is above "2.9" and above (2, 9)."""

    __lt__ = _by_release(operator.lt)
    __le__ = _by_release(operator.le)
    __eq__ = _by_release(operator.eq)
    __ne__ = _by_release(operator.ne)
    __ge__ = _by_release(operator.ge)
    __gt__ = _by_release(operator.gt)
    __hash__ = str.__hash__

    def __reduce__(self) -> tuple[type[str], tuple[str]]:
        return str, (str(self),)  # so that a checkpoint that notes the version loads anywhere


__version__ = TorchVersion("2.13.0+minitorch")

# minitorch is built against no GPU toolkit.
cuda: str | None = None
hip: str | None = None
debug = False

publish(__name__)
