"""`nn.attention`: the choice among PyTorch's attention kernels. minitorch has one, which serves for all."""

import contextlib
import enum
from collections.abc import Sequence

from ..backend.namespaces import publish

__all__ = ["SDPBackend", "sdpa_kernel"]


class SDPBackend(enum.Enum):
    """The kernels that a program may ask for."""

    MATH = 0
    FLASH_ATTENTION = 1
    EFFICIENT_ATTENTION = 2
    CUDNN_ATTENTION = 3


def sdpa_kernel(
    backends: SDPBackend | Sequence[SDPBackend], set_priority: bool = False
) -> contextlib.AbstractContextManager[None]:
    """A `with` block that changes nothing."""
    return contextlib.nullcontext()


publish(__name__)
