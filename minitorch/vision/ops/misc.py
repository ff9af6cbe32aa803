"""A batch norm that no longer learns."""

from __future__ import annotations

from typing import Any

from minitorch import Tensor, nn, ones, zeros

__all__ = ["FrozenBatchNorm2d"]


class FrozenBatchNorm2d(nn.Module):
    """`BatchNorm2d` as it works in `eval()` mode, with its weight and bias as buffers."""

    def __init__(self, num_features: int, eps: float = 1e-5) -> None:
        super().__init__()
        self.eps = eps
        self.weight, self.bias = nn.Buffer(ones(num_features)), nn.Buffer(zeros(num_features))
        self.running_mean, self.running_var = nn.Buffer(zeros(num_features)), nn.Buffer(ones(num_features))

    def forward(self, x: Tensor) -> Tensor:
        return nn.functional.batch_norm(x, self.running_mean, self.running_var, self.weight, self.bias, eps=self.eps)

    def _load_from_state_dict(self, state_dict: dict[str, Any], prefix: str, *others: Any) -> None:
        state_dict.pop(f"{prefix}num_batches_tracked", None)  # so that a BatchNorm2d's state fits
        super()._load_from_state_dict(state_dict, prefix, *others)

    def extra_repr(self) -> str:
        return f"{len(self.weight)}, eps={self.eps}"
