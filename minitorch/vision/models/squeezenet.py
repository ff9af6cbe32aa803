"""SqueezeNet (Iandola and others, 2016): AlexNet's accuracy from a fiftieth of the parameters."""

from __future__ import annotations

from minitorch import Tensor, cat, nn

from ._weights import WeightsEnum, builder, imagenet

__all__ = ["SqueezeNet", "SqueezeNet1_0_Weights", "SqueezeNet1_1_Weights", "squeezenet1_0", "squeezenet1_1"]


# For each version: the first convolution's channels and size, and the fire modules that a pooling comes before.
_VERSIONS = {"1_0": (96, 7, (0, 3, 7)), "1_1": (64, 3, (0, 2, 4))}


class Fire(nn.Module):
    """Squeezes its input to a few channels, and expands those with 1×1 and 3×3 convolutions side by side."""

    def __init__(self, inplanes: int, squeeze_planes: int, expand1x1_planes: int, expand3x3_planes: int) -> None:
        super().__init__()
        self.inplanes = inplanes
        self.squeeze = nn.Conv2d(inplanes, squeeze_planes, 1)
        self.squeeze_activation = nn.ReLU(inplace=True)
        self.expand1x1 = nn.Conv2d(squeeze_planes, expand1x1_planes, 1)
        self.expand1x1_activation = nn.ReLU(inplace=True)
        self.expand3x3 = nn.Conv2d(squeeze_planes, expand3x3_planes, 3, padding=1)
        self.expand3x3_activation = nn.ReLU(inplace=True)

    def forward(self, x: Tensor) -> Tensor:
        few = self.squeeze_activation(self.squeeze(x))
        near, wide = self.expand1x1_activation(self.expand1x1(few)), self.expand3x3_activation(self.expand3x3(few))
        return cat([near, wide], dim=1)


class SqueezeNet(nn.Module):
    """Eight fire modules. The classifier is a convolution too, whose scores are averaged over the image."""

    def __init__(self, version: str = "1_0", num_classes: int = 1000, dropout: float = 0.5) -> None:
        super().__init__()
        if version not in _VERSIONS:
            raise ValueError(f"version must be one of {list(_VERSIONS)}, but got {version!r}.")
        self.num_classes = num_classes
        channels, size, pooled = _VERSIONS[version]
        self.features = nn.Sequential(nn.Conv2d(3, channels, size, stride=2), nn.ReLU(inplace=True))
        for number, few in enumerate((16, 16, 32, 32, 48, 48, 64, 64)):
            if number in pooled:
                self.features.append(nn.MaxPool2d(3, stride=2, ceil_mode=True))
            self.features.append(Fire(channels, few, 4 * few, 4 * few))
            channels = 8 * few
        head = nn.Conv2d(channels, num_classes, 1)
        self.classifier = nn.Sequential(nn.Dropout(dropout), head, nn.ReLU(inplace=True), nn.AdaptiveAvgPool2d((1, 1)))
        for module in self.features.modules():
            if isinstance(module, nn.Conv2d):
                nn.init.kaiming_uniform_(module.weight)
        nn.init.normal_(head.weight, std=0.01)
        for name, parameter in self.named_parameters():
            if name.endswith("bias"):
                nn.init.zeros_(parameter)

    def forward(self, x: Tensor) -> Tensor:
        scores: Tensor = self.classifier(self.features(x))
        return scores.flatten(1)


class SqueezeNet1_0_Weights(WeightsEnum):
    """The weights for `squeezenet1_0`."""

    IMAGENET1K_V1 = DEFAULT = imagenet("squeezenet1_0-b66bff10", 1_248_424, 58.092, 80.42)


class SqueezeNet1_1_Weights(WeightsEnum):
    """The weights for `squeezenet1_1`."""

    IMAGENET1K_V1 = DEFAULT = imagenet("squeezenet1_1-b8a52dc0", 1_235_496, 58.178, 80.624)


squeezenet1_0 = builder("squeezenet1_0", SqueezeNet1_0_Weights, SqueezeNet, "1_0")
squeezenet1_1 = builder("squeezenet1_1", SqueezeNet1_1_Weights, SqueezeNet, "1_1")
