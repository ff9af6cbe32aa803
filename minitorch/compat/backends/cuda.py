"""The switches of PyTorch's CUDA kernels. minitorch has one matrix product and one attention."""

import importlib.util
from types import SimpleNamespace

from ...backend.namespaces import publish

__all__ = ["enable_flash_sdp", "enable_math_sdp", "enable_mem_efficient_sdp", "is_built", "matmul"]

matmul = SimpleNamespace(
    allow_tf32=False,
    allow_bf16_reduced_precision_reduction=True,
    allow_fp16_reduced_precision_reduction=True,
    fp32_precision="none",
)


def is_built() -> bool:
    """Whether CuPy is installed, with or without a GPU."""
    return importlib.util.find_spec("cupy") is not None


def enable_flash_sdp(enabled: bool) -> None:
    """Nothing, since there is no choice of attention kernels."""


enable_math_sdp = enable_mem_efficient_sdp = enable_flash_sdp

publish(__name__)
