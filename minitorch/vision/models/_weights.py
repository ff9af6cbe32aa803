"""Pretrained weights: where they are, what their images looked like, and putting them into a model."""

from __future__ import annotations

import enum
import functools
import warnings
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Protocol, Self, TypeVar

import minitorch
from minitorch import Tensor, nn
from minitorch._download import cache_folder, download
from minitorch.compat import hub

from .._pictures import Picture
from ..transforms import InterpolationMode
from ..transforms import functional as F

Model = TypeVar("Model", bound=nn.Module, covariant=True)

_HOST = "https://download.pytorch.org/models"
_CATEGORIES = (
    "https://raw.githubusercontent.com/pytorch/hub/a6fc887fbbbda0dd37c440bf8a145f1da6707d6b/imagenet_classes.txt",
    "1f386e0d1cb6e28b9c2dac651c3dea6801e98ad1b41a14ce6bb1a093d72069f5",
)


class ImageClassification(nn.Module):
    """Prepares a PIL image, or a tensor of one or several, as ImageNet's were: resized, cropped and normalized."""

    def __init__(
        self,
        *,
        crop_size: int,
        resize_size: int = 256,
        mean: tuple[float, ...] = (0.485, 0.456, 0.406),
        std: tuple[float, ...] = (0.229, 0.224, 0.225),
        interpolation: InterpolationMode = InterpolationMode.BILINEAR,
        antialias: bool | None = True,
    ) -> None:
        super().__init__()
        self.crop_size, self.resize_size, self.mean, self.std = [crop_size], [resize_size], list(mean), list(std)
        self.interpolation, self.antialias = interpolation, antialias

    def forward(self, img: Picture) -> Tensor:
        resized = F.resize(img, self.resize_size, self.interpolation, antialias=self.antialias)
        cropped = F.center_crop(resized, self.crop_size)
        pixels = cropped if isinstance(cropped, Tensor) else F.pil_to_tensor(cropped)
        return F.normalize(F.convert_image_dtype(pixels, minitorch.float32), self.mean, self.std)

    def __repr__(self) -> str:
        shown = ("crop_size", "resize_size", "mean", "std", "interpolation")
        return "ImageClassification(\n" + "".join(f"    {name}={getattr(self, name)}\n" for name in shown) + ")"


class _Meta(dict[str, Any]):
    """Facts about weights. The names of the classes are downloaded when "categories" is first asked for."""

    def __contains__(self, key: object) -> bool:
        return key == "categories" or super().__contains__(key)

    def get(self, key: str, default: Any = None, /) -> Any:
        return self[key] if key in self else default  # noqa: SIM401

    def __missing__(self, key: str) -> list[str]:
        if key != "categories":
            raise KeyError(key)
        url, digest = _CATEGORIES
        path = download([url], cache_folder() / "imagenet_classes.txt", digest, progress=False)
        names = self[key] = path.read_text(encoding="utf-8").splitlines()
        return names


@dataclass(eq=False)
class Weights:
    """A file of weights, the maker of its images' transform, and facts about it."""

    url: str
    transforms: Callable[..., nn.Module]
    meta: dict[str, Any]


def imagenet(file: str, num_params: int, top1: float, top5: float, resize_size: int = 256) -> Weights:
    """Weights that the torchvision project trained on ImageNet, with the accuracies that it reports."""
    transforms = functools.partial(ImageClassification, crop_size=224, resize_size=resize_size)
    meta = _Meta(num_params=num_params, _metrics={"ImageNet-1K": {"acc@1": top1, "acc@5": top5}})
    return Weights(f"{_HOST}/{file}.pth", transforms, meta)


class WeightsEnum(enum.Enum):
    """The weights that exist for one model. `DEFAULT` is the most accurate."""

    _value_: Weights

    @property
    def url(self) -> str:
        """Where the file is. Its name ends in the start of its SHA-256."""
        return self._value_.url

    @property
    def transforms(self) -> Callable[..., nn.Module]:
        """`weights.transforms()` prepares an image as these weights expect."""
        return self._value_.transforms

    @property
    def meta(self) -> dict[str, Any]:
        """Has "categories", the names of the classes, and "num_params"."""
        return self._value_.meta

    def get_state_dict(self, progress: bool = True, check_hash: bool = True, **options: Any) -> dict[str, Tensor]:
        """The weights, which are downloaded the first time."""
        state: dict[str, Tensor] = hub.load_state_dict_from_url(
            self.url, progress=progress, check_hash=check_hash, **options
        )
        return state

    @classmethod
    def verify(cls, obj: object) -> Self | None:
        """The member that `obj` is or names. None stays None."""
        if obj is None or isinstance(obj, cls):
            return obj
        choices = f"Pass {cls.__name__}.DEFAULT, one of {list(cls.__members__)}, or None for an untrained model."
        if not isinstance(obj, str):
            raise TypeError(f"This model cannot take the weights {obj!r}. {choices}")
        if (name := obj.removeprefix(f"{cls.__name__}.")) not in cls.__members__:
            raise KeyError(f"There are no weights named {obj!r}. {choices}")
        return cls[name]

    def __repr__(self) -> str:
        return f"{type(self).__name__}.{self.name}"

    def __reduce_ex__(self, protocol: object) -> tuple[Any, ...]:
        return getattr, (type(self), self.name)


class Builder(Protocol[Model]):
    """A function such as `resnet18`."""

    def __call__(self, *, weights: WeightsEnum | str | None = None, progress: bool = True, **kwargs: Any) -> Model: ...


builders: dict[str, tuple[Builder[nn.Module], type[WeightsEnum]]] = {}


def builder(
    name: str,
    choices: type[WeightsEnum],
    architecture: Callable[..., Model],
    *settings: Any,
    when_pretrained: dict[str, bool] | None = None,
) -> Builder[Model]:
    """The function that makes `architecture(*settings)`, with one of the `choices` of weights or with none."""

    def build(*, weights: WeightsEnum | str | None = None, progress: bool = True, **kwargs: Any) -> Model:
        if (chosen := choices.verify(weights)) is None:
            return architecture(*settings, **kwargs)
        if kwargs.get("num_classes", 1000) != 1000:
            raise ValueError(
                f"These weights are for 1000 classes, but num_classes is {kwargs['num_classes']}. Build the model "
                "without num_classes, and then replace its last layer."
            )
        model = architecture(*settings, **(when_pretrained or {}) | kwargs)
        model.load_state_dict(chosen.get_state_dict(progress))
        return model

    build.__name__ = build.__qualname__ = name
    build.__module__ = choices.__module__
    build.__doc__ = f"A new model, untrained unless `weights` is one of `{choices.__name__}` or its name."
    function = _taking_pretrained(build)
    builders[name] = function, choices
    return function


def _taking_pretrained(build: Builder[Model]) -> Builder[Model]:
    """Accept the older `resnet18(pretrained=True)` and `resnet18(True)`, which mean the first weights."""

    @functools.wraps(build)
    def either_way(pretrained: bool | None = None, progress: bool = True, **kwargs: Any) -> Model:
        if pretrained is not None:
            weights = kwargs.setdefault("weights", "IMAGENET1K_V1" if pretrained is True else pretrained or None)
            warnings.warn(f"pretrained= is deprecated. Write weights={weights!r}.", stacklevel=2)
        return build(progress=progress, **kwargs)

    return either_way
