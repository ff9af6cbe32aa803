"""The first weights of the models that need no special ones."""

from __future__ import annotations

from minitorch import nn


def initialize(model: nn.Module) -> None:
    """He's normal draw for the convolutions, a small one for the linear layers, and zeros for their biases."""
    for module in model.modules():
        if isinstance(module, nn.Conv2d):
            nn.init.kaiming_normal_(module.weight, mode="fan_out", nonlinearity="relu")
        elif isinstance(module, nn.Linear):
            nn.init.normal_(module.weight, std=0.01)
        else:
            continue
        if module.bias is not None:
            nn.init.zeros_(module.bias)
