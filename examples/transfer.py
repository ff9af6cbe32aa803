"""Transfer learning: teach new classes to a ResNet that was trained on ImageNet.

Its layers already turn an image into 512 useful features, so a few examples are enough to train a new last layer.
The first run downloads the weights (45 MB), unless --weights names a file of them.
"""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from tqdm import tqdm

import minitorch
from minitorch import Tensor, nn, optim
from minitorch.serialization import safetensors
from minitorch.utils.data import DataLoader, Dataset, TensorDataset, random_split
from minitorch.vision import datasets, models

from . import _digit_images
from ._command import Parser, plain_errors

WEIGHTS = models.ResNet18_Weights.DEFAULT


def pretrained(file: Path | None) -> models.ResNet:
    if file is None:
        return models.resnet18(weights=WEIGHTS)
    state = safetensors.load_file(file) if file.suffix == ".safetensors" else minitorch.load(file)
    if not isinstance(state, dict):
        raise ValueError(f"'{file}' holds a {type(state).__name__}, and not a state dict")
    model = models.resnet18()
    model.load_state_dict(state)
    return model


def labelled_images(folder: Path | None, size: int) -> Dataset[Any]:
    prepare = WEIGHTS.transforms(crop_size=size, resize_size=size * 8 // 7)  # as ImageNet's images were prepared
    if folder is not None:
        found = datasets.ImageFolder(folder, prepare)
        if len(found.classes) < 2 or "train" in found.classes:
            raise ValueError(
                f"--data needs a subfolder for each of several classes, but '{folder}' has {found.classes}"
            )
        print(f"Classes: {', '.join(found.classes)}")
        return found
    images, labels = _digit_images.load(None)[1]
    return TensorDataset(prepare(images.expand(-1, 3, -1, -1)), labels)


@minitorch.no_grad()
def features_of(backbone: nn.Module, images: Dataset[Any], device: str) -> tuple[Tensor, Tensor]:
    """The backbone is frozen, so each image needs to go through it only once."""
    loader: DataLoader[Any] = DataLoader(images, batch_size=32)
    features, labels = zip(*[(backbone(x.to(device)), y.to(device)) for x, y in tqdm(loader, unit="batch")])
    return minitorch.cat(features), minitorch.cat(labels)


def train(head: nn.Module, features: Tensor, labels: Tensor, steps: int) -> None:
    optimizer = optim.Adam(head.parameters(), lr=0.01)
    for _ in range(steps):
        optimizer.zero_grad()
        nn.functional.cross_entropy(head(features), labels).backward()
        optimizer.step()


def main(arguments: Sequence[str] | None = None) -> None:
    parser = Parser(__doc__, data="a folder with a subfolder of images for each class (default: digits drawn here)")
    parser.add_argument("--weights", type=Path, metavar="FILE", help="a ResNet-18's state dict, or its safetensors")
    parser.add_count("--size", 112, "the side of the images that the model sees")
    parser.add_count("--steps", 200, "steps of training")
    options = parser.start(arguments)
    with plain_errors():
        model = pretrained(options.weights).to(options.device).eval()  # batch norm keeps ImageNet's statistics
        width = model.fc.in_features
        model.set_submodule("fc", nn.Identity())  # in place of the layer that scores ImageNet's classes
        parts = random_split(labelled_images(options.data, options.size), [0.8, 0.2])
        if not len(parts[1]):
            raise ValueError("at least 5 images are needed, since a fifth are kept for the test")
        (features, labels), (test_features, test_labels) = (features_of(model, part, options.device) for part in parts)

    head = nn.Linear(width, int(max(labels.max(), test_labels.max())) + 1).to(options.device)
    train(head, features, labels, options.steps)
    accuracy = (head(test_features).argmax(dim=1) == test_labels).float().mean().item()
    print(f"Accuracy on {len(test_labels):,} held-out images, after training on {len(labels):,}: {accuracy:.1%}")


if __name__ == "__main__":
    main()
