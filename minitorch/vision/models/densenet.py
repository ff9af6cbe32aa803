"""DenseNet (Huang, Liu, van der Maaten and Weinberger, 2016): a layer sees all the earlier results in its block."""

from __future__ import annotations

import re
from collections.abc import Sequence
from typing import Any

from minitorch import Tensor, cat, nn
from minitorch.nn import functional as F
from minitorch.utils.checkpoint import checkpoint

from ._weights import WeightsEnum, builder, imagenet

__all__ = [
    "DenseNet",
    "DenseNet121_Weights",
    "DenseNet161_Weights",
    "DenseNet169_Weights",
    "DenseNet201_Weights",
    "densenet121",
    "densenet161",
    "densenet169",
    "densenet201",
]


class _DenseLayer(nn.Module):
    """`growth` new channels from all the earlier ones, through a 1×1 convolution to `narrow` and a 3×3."""

    def __init__(self, channels: int, narrow: int, growth: int, drop_rate: float, memory_efficient: bool) -> None:
        super().__init__()
        self.norm1, self.relu1 = nn.BatchNorm2d(channels), nn.ReLU(inplace=True)
        self.conv1 = nn.Conv2d(channels, narrow, 1, bias=False)
        self.norm2, self.relu2 = nn.BatchNorm2d(narrow), nn.ReLU(inplace=True)
        self.conv2 = nn.Conv2d(narrow, growth, 3, padding=1, bias=False)
        self.drop_rate, self.memory_efficient = drop_rate, memory_efficient

    def _narrowed(self, earlier: list[Tensor]) -> Tensor:
        narrow: Tensor = self.conv1(self.relu1(self.norm1(cat(earlier, dim=1))))
        return narrow

    def forward(self, input: list[Tensor]) -> Tensor:
        narrow = checkpoint(self._narrowed, list(input)) if self.memory_efficient else self._narrowed(input)
        return F.dropout(self.conv2(self.relu2(self.norm2(narrow))), self.drop_rate, self.training)


class _DenseBlock(nn.ModuleDict):
    def forward(self, init_features: Tensor) -> Tensor:
        found = [init_features]
        for layer in self.values():
            found.append(layer(found))
        return cat(found, dim=1)


class _Transition(nn.Sequential):
    """Halves the channels and the image between two blocks."""

    def __init__(self, channels: int) -> None:
        super().__init__()
        self.norm, self.relu = nn.BatchNorm2d(channels), nn.ReLU(inplace=True)
        self.conv, self.pool = nn.Conv2d(channels, channels // 2, 1, bias=False), nn.AvgPool2d(2, stride=2)


class DenseNet(nn.Module):
    """Blocks of `block_config[i]` layers, each of which adds `growth_rate` channels.

    With `memory_efficient`, the joined inputs are not kept for the backward pass, but computed again.
    """

    def __init__(
        self,
        growth_rate: int = 32,
        block_config: Sequence[int] = (6, 12, 24, 16),
        num_init_features: int = 64,
        bn_size: int = 4,
        drop_rate: float = 0,
        num_classes: int = 1000,
        memory_efficient: bool = False,
    ) -> None:
        super().__init__()
        channels = num_init_features
        parts: dict[str, nn.Module] = {
            "conv0": nn.Conv2d(3, channels, 7, stride=2, padding=3, bias=False),
            "norm0": nn.BatchNorm2d(channels),
            "relu0": nn.ReLU(inplace=True),
            "pool0": nn.MaxPool2d(3, stride=2, padding=1),
        }
        for number, depth in enumerate(block_config, 1):
            parts[f"denseblock{number}"] = block = _DenseBlock()
            for layer in range(1, depth + 1):
                settings = bn_size * growth_rate, growth_rate, drop_rate, memory_efficient
                block[f"denselayer{layer}"] = _DenseLayer(channels, *settings)
                channels += growth_rate
            if number < len(block_config):
                parts[f"transition{number}"] = _Transition(channels)
                channels //= 2
        self.features = nn.Sequential(parts | {"norm5": nn.BatchNorm2d(channels)})
        self.classifier = nn.Linear(channels, num_classes)
        for name, parameter in self.named_parameters():
            if parameter.ndim == 4:  # a convolution's
                nn.init.kaiming_normal_(parameter)
            elif name == "classifier.bias":
                nn.init.zeros_(parameter)

    def forward(self, x: Tensor) -> Tensor:
        scores: Tensor = self.classifier(self.features(x).relu_().mean(dim=(2, 3)))
        return scores

    def _load_from_state_dict(self, state_dict: dict[str, Any], prefix: str, *others: Any) -> None:
        """The published files write `denselayer1.norm.1` for `denselayer1.norm1`."""
        for key in [key for key in state_dict if key.startswith(prefix)]:
            state_dict[re.sub(r"(denselayer\d+\.(?:norm|conv))\.([12])", r"\1\2", key)] = state_dict.pop(key)
        super()._load_from_state_dict(state_dict, prefix, *others)


class DenseNet121_Weights(WeightsEnum):
    """The weights for `densenet121`."""

    IMAGENET1K_V1 = DEFAULT = imagenet("densenet121-a639ec97", 7_978_856, 74.434, 91.972)


class DenseNet161_Weights(WeightsEnum):
    """The weights for `densenet161`."""

    IMAGENET1K_V1 = DEFAULT = imagenet("densenet161-8d451a50", 28_681_000, 77.138, 93.56)


class DenseNet169_Weights(WeightsEnum):
    """The weights for `densenet169`."""

    IMAGENET1K_V1 = DEFAULT = imagenet("densenet169-b2777c0a", 14_149_480, 75.6, 92.806)


class DenseNet201_Weights(WeightsEnum):
    """The weights for `densenet201`."""

    IMAGENET1K_V1 = DEFAULT = imagenet("densenet201-c1103571", 20_013_928, 76.896, 93.37)


densenet121 = builder("densenet121", DenseNet121_Weights, DenseNet, 32, (6, 12, 24, 16), 64)
densenet161 = builder("densenet161", DenseNet161_Weights, DenseNet, 48, (6, 12, 36, 24), 96)
densenet169 = builder("densenet169", DenseNet169_Weights, DenseNet, 32, (6, 12, 32, 32), 64)
densenet201 = builder("densenet201", DenseNet201_Weights, DenseNet, 32, (6, 12, 48, 32), 64)
