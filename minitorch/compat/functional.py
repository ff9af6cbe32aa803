"""PyTorch's second home for some top-level functions. Programs mostly import it by mistake for `nn.functional`."""

from minitorch import (
    atleast_1d,
    atleast_2d,
    atleast_3d,
    block_diag,
    broadcast_shapes,
    broadcast_tensors,
    cartesian_prod,
    cdist,
    einsum,
    meshgrid,
    norm,
    split,
    tensordot,
    unique,
    unique_consecutive,
    unravel_index,
)

from ..backend.namespaces import publish
from ..nn import functional as F  # noqa: F401  # editors suggest `from torch.functional import F`

__all__ = [
    "atleast_1d", "atleast_2d", "atleast_3d", "block_diag", "broadcast_shapes", "broadcast_tensors",
    "cartesian_prod", "cdist", "einsum", "meshgrid", "norm", "split", "tensordot", "unique", "unique_consecutive",
    "unravel_index",
]  # fmt: skip

publish(__name__)
