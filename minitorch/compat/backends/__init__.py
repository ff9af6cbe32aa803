"""Switches for libraries that PyTorch calls and minitorch does not. They keep what is set, and change nothing."""

from ...backend.namespaces import publish as _publish
from . import cuda, cudnn

__all__ = ["cuda", "cudnn"]

_publish(__name__, dict.fromkeys(["mkl", "mkldnn", "mps", "openmp"], "compat.absent"))
