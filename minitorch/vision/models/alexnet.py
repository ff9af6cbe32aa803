"""AlexNet, in its form for one device (Krizhevsky, "One weird trick", 2014)."""

from __future__ import annotations

from minitorch import Tensor, nn

from ._weights import WeightsEnum, builder, imagenet

__all__ = ["AlexNet", "AlexNet_Weights", "alexnet"]


# For each convolution: its channels, kernel size, stride and padding, and whether a pooling follows.
_CONVOLUTIONS = [
    (64, 11, 4, 2, True),
    (192, 5, 1, 2, True),
    (384, 3, 1, 1, False),
    (256, 3, 1, 1, False),
    (256, 3, 1, 1, True),
]


class AlexNet(nn.Module):
    """Five convolutions, and then three linear layers."""

    def __init__(self, num_classes: int = 1000, dropout: float = 0.5) -> None:
        super().__init__()
        self.features, before = nn.Sequential(), 3
        for channels, size, stride, padding, pools in _CONVOLUTIONS:
            self.features.extend([nn.Conv2d(before, channels, size, stride, padding), nn.ReLU(inplace=True)])
            if pools:
                self.features.append(nn.MaxPool2d(3, stride=2))
            before = channels
        self.avgpool = nn.AdaptiveAvgPool2d((6, 6))
        self.classifier = nn.Sequential()
        for width in (256 * 6 * 6, 4096):
            self.classifier.extend([nn.Dropout(dropout), nn.Linear(width, 4096), nn.ReLU(inplace=True)])
        self.classifier.append(nn.Linear(4096, num_classes))

    def forward(self, x: Tensor) -> Tensor:
        scores: Tensor = self.classifier(self.avgpool(self.features(x)).flatten(1))
        return scores


class AlexNet_Weights(WeightsEnum):
    """The weights for `alexnet`."""

    IMAGENET1K_V1 = DEFAULT = imagenet("alexnet-owt-7be5be79", 61_100_840, 56.522, 79.066)


alexnet = builder("alexnet", AlexNet_Weights, AlexNet)
