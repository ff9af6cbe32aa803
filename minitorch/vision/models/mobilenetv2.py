"""MobileNetV2 (Sandler and others, 2018), whose 3×3 convolutions treat each channel apart and so cost little."""

from __future__ import annotations

from collections.abc import Callable, Sequence

from minitorch import Tensor, nn

from ._initial import initialize
from ._weights import WeightsEnum, builder, imagenet

__all__ = ["MobileNetV2", "MobileNet_V2_Weights", "mobilenet_v2"]


_Norm = Callable[[int], nn.Module]

# The paper's table: each stage's expansion, its channels, its number of blocks, and the stride of the first.
_STAGES = [(1, 16, 1, 1), (6, 24, 2, 2), (6, 32, 3, 2), (6, 64, 4, 2), (6, 96, 3, 1), (6, 160, 3, 2), (6, 320, 1, 1)]


class Conv2dNormActivation(nn.Sequential):
    """A convolution, a normalization and a ReLU6."""


def _unit(before: int, after: int, size: int, norm: _Norm, stride: int = 1, groups: int = 1) -> nn.Module:
    convolution = nn.Conv2d(before, after, size, stride, size // 2, groups=groups, bias=False)
    return Conv2dNormActivation(convolution, norm(after), nn.ReLU6(inplace=True))


def _rounded(channels: float, multiple: int) -> int:
    """The nearest multiple, unless that loses more than a tenth."""
    nearest = max(int(channels / multiple + 0.5), 1) * multiple
    return nearest if nearest >= 0.9 * channels else nearest + multiple


class InvertedResidual(nn.Module):
    """Widens by `expand_ratio`, filters each channel, and narrows again. If the shape is kept, the input is added."""

    def __init__(self, inp: int, oup: int, stride: int, expand_ratio: float, norm_layer: _Norm | None = None) -> None:
        super().__init__()
        norm, wide = norm_layer or nn.BatchNorm2d, round(inp * expand_ratio)
        self.stride, self.out_channels, self.use_res_connect = stride, oup, stride == 1 and inp == oup
        self.conv = nn.Sequential() if expand_ratio == 1 else nn.Sequential(_unit(inp, wide, 1, norm))
        self.conv.append(_unit(wide, wide, 3, norm, stride, groups=wide))
        self.conv.extend([nn.Conv2d(wide, oup, 1, bias=False), norm(oup)])  # with no ReLU, which would lose too much

    def forward(self, x: Tensor) -> Tensor:
        out: Tensor = self.conv(x)
        return x + out if self.use_res_connect else out


class MobileNetV2(nn.Module):
    """Stages of inverted residuals. `width_mult` scales all their channels, to multiples of `round_nearest`."""

    def __init__(
        self,
        num_classes: int = 1000,
        width_mult: float = 1.0,
        inverted_residual_setting: Sequence[Sequence[int]] | None = None,
        round_nearest: int = 8,
        block: Callable[..., nn.Module] | None = None,
        norm_layer: _Norm | None = None,
        dropout: float = 0.2,
    ) -> None:
        super().__init__()
        stages = _STAGES if inverted_residual_setting is None else inverted_residual_setting
        if not stages or any(len(stage) != 4 for stage in stages):
            raise ValueError(f"Each stage is [expansion, channels, blocks, stride], but got {stages}.")
        norm, make = norm_layer or nn.BatchNorm2d, block or InvertedResidual
        before = _rounded(32 * width_mult, round_nearest)
        self.features = nn.Sequential(_unit(3, before, 3, norm, stride=2))
        for expansion, channels, count, stride in stages:
            after = _rounded(channels * width_mult, round_nearest)
            for number in range(count):
                self.features.append(make(before, after, 1 if number else stride, expansion, norm_layer=norm))
                before = after
        self.last_channel = _rounded(1280 * max(width_mult, 1), round_nearest)
        self.features.append(_unit(before, self.last_channel, 1, norm))
        self.classifier = nn.Sequential(nn.Dropout(dropout), nn.Linear(self.last_channel, num_classes))
        initialize(self)

    def forward(self, x: Tensor) -> Tensor:
        scores: Tensor = self.classifier(self.features(x).mean(dim=(2, 3)))
        return scores


class MobileNet_V2_Weights(WeightsEnum):
    """The weights for `mobilenet_v2`."""

    IMAGENET1K_V1 = imagenet("mobilenet_v2-b0353104", 3_504_872, 71.878, 90.286)
    IMAGENET1K_V2 = DEFAULT = imagenet("mobilenet_v2-7ebf99e0", 3_504_872, 72.154, 90.822, resize_size=232)


mobilenet_v2 = builder("mobilenet_v2", MobileNet_V2_Weights, MobileNetV2)
