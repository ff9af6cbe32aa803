"""VGG (Simonyan and Zisserman, 2014): nothing but 3×3 convolutions, and a pooling after every few."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from minitorch import Tensor, nn

from ._initial import initialize
from ._weights import WeightsEnum, builder, imagenet

__all__ = [
    "VGG",
    "VGG11_BN_Weights",
    "VGG11_Weights",
    "VGG13_BN_Weights",
    "VGG13_Weights",
    "VGG16_BN_Weights",
    "VGG16_Weights",
    "VGG19_BN_Weights",
    "VGG19_Weights",
    "vgg11",
    "vgg11_bn",
    "vgg13",
    "vgg13_bn",
    "vgg16",
    "vgg16_bn",
    "vgg19",
    "vgg19_bn",
]


def _plan(*depths: int) -> list[int | str]:
    """Five stages with that many convolutions."""
    stages: list[list[int | str]] = [[*[width] * depth, "M"] for width, depth in zip((64, 128, 256, 512, 512), depths)]
    return [step for stage in stages for step in stage]


# The columns of the paper's table.
cfgs = {"A": _plan(1, 1, 2, 2, 2), "B": _plan(2, 2, 2, 2, 2), "D": _plan(2, 2, 3, 3, 3), "E": _plan(2, 2, 4, 4, 4)}


def make_layers(cfg: Sequence[int | str], batch_norm: bool = False) -> nn.Sequential:
    """A convolution to that many channels for each number in `cfg`, and a max pooling for each "M"."""
    layers, channels = nn.Sequential(), 3
    for step in cfg:
        if isinstance(step, str):
            layers.append(nn.MaxPool2d(2, stride=2))
            continue
        layers.append(nn.Conv2d(channels, step, 3, padding=1))
        if batch_norm:
            layers.append(nn.BatchNorm2d(step))
        layers.append(nn.ReLU(inplace=True))
        channels = step
    return layers


class VGG(nn.Module):
    """`features`, which must end in 512 channels, and then three linear layers."""

    def __init__(
        self, features: nn.Module, num_classes: int = 1000, init_weights: bool = True, dropout: float = 0.5
    ) -> None:
        super().__init__()
        self.features = features
        self.avgpool = nn.AdaptiveAvgPool2d((7, 7))
        self.classifier = nn.Sequential()
        for width in (512 * 7 * 7, 4096):
            self.classifier.extend([nn.Linear(width, 4096), nn.ReLU(inplace=True), nn.Dropout(dropout)])
        self.classifier.append(nn.Linear(4096, num_classes))
        if init_weights:
            initialize(self)

    def forward(self, x: Tensor) -> Tensor:
        scores: Tensor = self.classifier(self.avgpool(self.features(x)).flatten(1))
        return scores


_LOADED = {"init_weights": False}


def _vgg(column: str, batch_norm: bool, **options: Any) -> VGG:
    return VGG(make_layers(cfgs[column], batch_norm), **options)


class VGG11_Weights(WeightsEnum):
    """The weights for `vgg11`."""

    IMAGENET1K_V1 = DEFAULT = imagenet("vgg11-8a719046", 132_863_336, 69.02, 88.628)


class VGG11_BN_Weights(WeightsEnum):
    """The weights for `vgg11_bn`."""

    IMAGENET1K_V1 = DEFAULT = imagenet("vgg11_bn-6002323d", 132_868_840, 70.37, 89.81)


class VGG13_Weights(WeightsEnum):
    """The weights for `vgg13`."""

    IMAGENET1K_V1 = DEFAULT = imagenet("vgg13-19584684", 133_047_848, 69.928, 89.246)


class VGG13_BN_Weights(WeightsEnum):
    """The weights for `vgg13_bn`."""

    IMAGENET1K_V1 = DEFAULT = imagenet("vgg13_bn-abd245e5", 133_053_736, 71.586, 90.374)


class VGG16_Weights(WeightsEnum):
    """The weights for `vgg16`."""

    IMAGENET1K_V1 = DEFAULT = imagenet("vgg16-397923af", 138_357_544, 71.592, 90.382)


class VGG16_BN_Weights(WeightsEnum):
    """The weights for `vgg16_bn`."""

    IMAGENET1K_V1 = DEFAULT = imagenet("vgg16_bn-6c64b313", 138_365_992, 73.36, 91.516)


class VGG19_Weights(WeightsEnum):
    """The weights for `vgg19`."""

    IMAGENET1K_V1 = DEFAULT = imagenet("vgg19-dcbb9e9d", 143_667_240, 72.376, 90.876)


class VGG19_BN_Weights(WeightsEnum):
    """The weights for `vgg19_bn`."""

    IMAGENET1K_V1 = DEFAULT = imagenet("vgg19_bn-c79401a0", 143_678_248, 74.218, 91.842)


vgg11 = builder("vgg11", VGG11_Weights, _vgg, "A", False, when_pretrained=_LOADED)
vgg11_bn = builder("vgg11_bn", VGG11_BN_Weights, _vgg, "A", True, when_pretrained=_LOADED)
vgg13 = builder("vgg13", VGG13_Weights, _vgg, "B", False, when_pretrained=_LOADED)
vgg13_bn = builder("vgg13_bn", VGG13_BN_Weights, _vgg, "B", True, when_pretrained=_LOADED)
vgg16 = builder("vgg16", VGG16_Weights, _vgg, "D", False, when_pretrained=_LOADED)
vgg16_bn = builder("vgg16_bn", VGG16_BN_Weights, _vgg, "D", True, when_pretrained=_LOADED)
vgg19 = builder("vgg19", VGG19_Weights, _vgg, "E", False, when_pretrained=_LOADED)
vgg19_bn = builder("vgg19_bn", VGG19_BN_Weights, _vgg, "E", True, when_pretrained=_LOADED)
