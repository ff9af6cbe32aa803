"""Residual networks (He, Zhang, Ren and Sun, 2015). Each block learns a correction to its input: `x + f(x)`."""

from __future__ import annotations

from collections.abc import Callable, Sequence

from minitorch import Tensor, nn

from ._weights import WeightsEnum, builder, imagenet

__all__ = [
    "ResNet",
    "ResNet18_Weights",
    "ResNet34_Weights",
    "ResNet50_Weights",
    "ResNet101_Weights",
    "ResNet152_Weights",
    "resnet18",
    "resnet34",
    "resnet50",
    "resnet101",
    "resnet152",
]


_Norm = Callable[[int], nn.Module]


def conv3x3(in_planes: int, out_planes: int, stride: int = 1, groups: int = 1, dilation: int = 1) -> nn.Conv2d:
    """A convolution that keeps the image's size at stride 1. The normalization after it has the bias."""
    return nn.Conv2d(in_planes, out_planes, 3, stride, dilation, dilation, groups, bias=False)


def conv1x1(in_planes: int, out_planes: int, stride: int = 1) -> nn.Conv2d:
    """A convolution that only mixes the channels."""
    return nn.Conv2d(in_planes, out_planes, 1, stride, bias=False)


class BasicBlock(nn.Module):
    """Two 3×3 convolutions beside a shortcut. `downsample` brings the shortcut to the shape of their result."""

    expansion = 1

    def __init__(
        self,
        inplanes: int,
        planes: int,
        stride: int = 1,
        downsample: nn.Module | None = None,
        groups: int = 1,
        base_width: int = 64,
        dilation: int = 1,
        norm_layer: _Norm | None = None,
    ) -> None:
        super().__init__()
        if (groups, base_width, dilation) != (1, 64, 1):
            raise ValueError("A BasicBlock has no groups, other width or dilation. Use a Bottleneck.")
        norm = norm_layer or nn.BatchNorm2d
        self.conv1, self.bn1 = conv3x3(inplanes, planes, stride), norm(planes)
        self.relu = nn.ReLU(inplace=True)
        self.conv2, self.bn2 = conv3x3(planes, planes), norm(planes)
        self.downsample, self.stride = downsample, stride

    def forward(self, x: Tensor) -> Tensor:
        correction = self.bn2(self.conv2(self.relu(self.bn1(self.conv1(x)))))
        out: Tensor = self.relu(correction + (x if self.downsample is None else self.downsample(x)))
        return out


class Bottleneck(nn.Module):
    """A 3×3 convolution on few channels, between a 1×1 that narrows and a 1×1 that widens, beside a shortcut.

    The 3×3 takes the stride, as the pretrained weights expect. In the paper the first 1×1 does.
    """

    expansion = 4

    def __init__(
        self,
        inplanes: int,
        planes: int,
        stride: int = 1,
        downsample: nn.Module | None = None,
        groups: int = 1,
        base_width: int = 64,
        dilation: int = 1,
        norm_layer: _Norm | None = None,
    ) -> None:
        super().__init__()
        norm = norm_layer or nn.BatchNorm2d
        narrow, wide = planes * base_width // 64 * groups, planes * self.expansion
        self.conv1, self.bn1 = conv1x1(inplanes, narrow), norm(narrow)
        self.conv2, self.bn2 = conv3x3(narrow, narrow, stride, groups, dilation), norm(narrow)
        self.conv3, self.bn3 = conv1x1(narrow, wide), norm(wide)
        self.relu = nn.ReLU(inplace=True)
        self.downsample, self.stride = downsample, stride

    def forward(self, x: Tensor) -> Tensor:
        narrow = self.relu(self.bn1(self.conv1(x)))
        correction = self.bn3(self.conv3(self.relu(self.bn2(self.conv2(narrow)))))
        out: Tensor = self.relu(correction + (x if self.downsample is None else self.downsample(x)))
        return out


class ResNet(nn.Module):
    """Four stages with `layers[i]` blocks each. From one to the next the channels double and the image halves.

    `replace_stride_with_dilation` says which of the last three stages keep the image's size instead.
    With `zero_init_residual` each block starts as the identity.
    """

    layer1: nn.Sequential
    layer2: nn.Sequential
    layer3: nn.Sequential
    layer4: nn.Sequential

    def __init__(
        self,
        block: type[BasicBlock | Bottleneck],
        layers: Sequence[int],
        num_classes: int = 1000,
        zero_init_residual: bool = False,
        groups: int = 1,
        width_per_group: int = 64,
        replace_stride_with_dilation: Sequence[bool] | None = None,
        norm_layer: _Norm | None = None,
    ) -> None:
        super().__init__()
        dilated = [False, *(replace_stride_with_dilation or [False] * 3)]
        if len(dilated) != 4 or len(layers) != 4:
            raise ValueError("A ResNet has 4 layers, and replace_stride_with_dilation has a flag for the last 3.")
        self._norm_layer = norm_layer or nn.BatchNorm2d
        self.inplanes, self.dilation, self.groups, self.base_width = 64, 1, groups, width_per_group
        self.conv1, self.bn1 = nn.Conv2d(3, 64, 7, stride=2, padding=3, bias=False), self._norm_layer(64)
        self.relu = nn.ReLU(inplace=True)
        self.maxpool = nn.MaxPool2d(3, stride=2, padding=1)
        for stage, (count, dilate) in enumerate(zip(layers, dilated)):
            self.add_module(f"layer{stage + 1}", self._make_layer(block, 64 << stage, count, 2 if stage else 1, dilate))
        self.avgpool = nn.AdaptiveAvgPool2d((1, 1))
        self.fc = nn.Linear(self.inplanes, num_classes)
        for module in self.modules():
            if isinstance(module, nn.Conv2d):
                nn.init.kaiming_normal_(module.weight, mode="fan_out", nonlinearity="relu")
            elif zero_init_residual and isinstance(module, BasicBlock | Bottleneck):
                nn.init.zeros_(module.get_parameter("bn2.weight" if isinstance(module, BasicBlock) else "bn3.weight"))

    def _make_layer(
        self, block: type[BasicBlock | Bottleneck], planes: int, blocks: int, stride: int = 1, dilate: bool = False
    ) -> nn.Sequential:
        """The next stage. Only its first block changes the shape."""
        before, after, norm = self.inplanes, planes * block.expansion, self._norm_layer
        first_dilation, self.inplanes = self.dilation, after
        if dilate:
            self.dilation, stride = self.dilation * stride, 1
        keeps_shape = stride == 1 and before == after
        shortcut = None if keeps_shape else nn.Sequential(conv1x1(before, after, stride), norm(after))
        width = self.groups, self.base_width
        return nn.Sequential(
            block(before, planes, stride, shortcut, *width, first_dilation, norm),
            *(block(after, planes, 1, None, *width, self.dilation, norm) for _ in range(blocks - 1)),
        )

    def forward(self, x: Tensor) -> Tensor:
        x = self.maxpool(self.relu(self.bn1(self.conv1(x))))
        x = self.layer4(self.layer3(self.layer2(self.layer1(x))))
        scores: Tensor = self.fc(self.avgpool(x).flatten(1))
        return scores


class ResNet18_Weights(WeightsEnum):
    """The weights for `resnet18`."""

    IMAGENET1K_V1 = DEFAULT = imagenet("resnet18-f37072fd", 11_689_512, 69.758, 89.078)


class ResNet34_Weights(WeightsEnum):
    """The weights for `resnet34`."""

    IMAGENET1K_V1 = DEFAULT = imagenet("resnet34-b627a593", 21_797_672, 73.314, 91.42)


class ResNet50_Weights(WeightsEnum):
    """The weights for `resnet50`."""

    IMAGENET1K_V1 = imagenet("resnet50-0676ba61", 25_557_032, 76.13, 92.862)
    IMAGENET1K_V2 = DEFAULT = imagenet("resnet50-11ad3fa6", 25_557_032, 80.858, 95.434, resize_size=232)


class ResNet101_Weights(WeightsEnum):
    """The weights for `resnet101`."""

    IMAGENET1K_V1 = imagenet("resnet101-63fe2227", 44_549_160, 77.374, 93.546)
    IMAGENET1K_V2 = DEFAULT = imagenet("resnet101-cd907fc2", 44_549_160, 81.886, 95.78, resize_size=232)


class ResNet152_Weights(WeightsEnum):
    """The weights for `resnet152`."""

    IMAGENET1K_V1 = imagenet("resnet152-394f9c45", 60_192_808, 78.312, 94.046)
    IMAGENET1K_V2 = DEFAULT = imagenet("resnet152-f82ba261", 60_192_808, 82.284, 96.002, resize_size=232)


resnet18 = builder("resnet18", ResNet18_Weights, ResNet, BasicBlock, (2, 2, 2, 2))
resnet34 = builder("resnet34", ResNet34_Weights, ResNet, BasicBlock, (3, 4, 6, 3))
resnet50 = builder("resnet50", ResNet50_Weights, ResNet, Bottleneck, (3, 4, 6, 3))
resnet101 = builder("resnet101", ResNet101_Weights, ResNet, Bottleneck, (3, 4, 23, 3))
resnet152 = builder("resnet152", ResNet152_Weights, ResNet, Bottleneck, (3, 8, 36, 3))
