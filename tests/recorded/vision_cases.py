"""Calls of the image transforms, and what torchvision 0.29.1 gives for them.

To record again, run this file with a Python that has torchvision.
"""

import json
import random
from pathlib import Path

import numpy as np

RECORD = Path(__file__).with_suffix(".json")

# Each is applied several times after one seed, to every form of image.
TRANSFORMS = """
T.Resize(7)
T.Resize((20, 9), Mode.BICUBIC)
T.Resize([9], max_size=10, antialias=False)
T.Resize((5, 30), 0)
T.Resize((5, 7), Mode.NEAREST_EXACT)
T.CenterCrop(6)
T.CenterCrop((16, 10))
T.CenterCrop((8, 21))
T.Pad(2)
T.Pad((1, 2), fill=1)
T.Pad((1, 2, 3, 4), padding_mode="reflect")
T.Pad((3, -2, 0, 4), padding_mode="symmetric")
T.Pad([2], padding_mode="edge")
T.RandomCrop(8)
T.RandomCrop((13, 18))
T.RandomCrop(12, padding=4, padding_mode="reflect")
T.RandomCrop((16, 20), pad_if_needed=True, fill=1)
T.RandomResizedCrop(8)
T.RandomResizedCrop((6, 9), (0.99, 1.0), (0.3, 0.4))
T.RandomResizedCrop(6, (0.99, 1.0), (3, 4), Mode.NEAREST)
T.RandomHorizontalFlip()
T.RandomVerticalFlip(0.7)
T.Grayscale()
T.Grayscale(3)
T.RandomGrayscale(0.5)
T.RandomRotation(40)
T.RandomRotation((10, 170), Mode.BILINEAR, expand=True, fill=1)
T.RandomRotation((80, 100), expand=True)
T.RandomRotation(30, expand=True, center=(2, 3))
T.RandomAffine(20)
T.RandomAffine(0, (0.3, 0.2))
T.RandomAffine(30, (0.1, 0.2), (0.7, 1.4), 15, Mode.BILINEAR)
T.RandomAffine(10, shear=(0, 20, -30, 5), fill=1, center=(4, 5))
T.ColorJitter(0.5)
T.ColorJitter(contrast=0.8)
T.ColorJitter(saturation=(0.2, 2))
T.ColorJitter(hue=0.5)
T.ColorJitter(0.4, 0.4, 0.4, 0.1)
T.GaussianBlur(3)
T.GaussianBlur((5, 3), 1.5)
T.RandomApply([T.CenterCrop(5), T.Pad(1)], 0.6)
T.RandomChoice([T.CenterCrop(5), T.Pad(1)], [1, 2])
T.RandomOrder([T.CenterCrop(5), T.Pad(1)])
T.Compose([T.RandomCrop(9, 2), T.RandomHorizontalFlip(), T.Lambda(F.vflip)])
""".strip().splitlines()
FORMS = ("rgb", "grey", "floats", "levels", "batch")

CALLS = """
T.ToTensor()(rgb)
T.ToTensor()(grey.convert("1"))
T.ToTensor()(rgb.convert("RGBA"))
T.ToTensor()(grey.convert("I"))
T.ToTensor()(pixels[::2])
T.ToTensor()(pixels[..., 0] / 7)
T.PILToTensor()(rgb)
T.ToPILImage()(floats)
T.ToPILImage()(floats[0])
T.ToPILImage()(levels[:2])
T.ToPILImage("F")(floats[:1])
T.ToPILImage("HSV")(pixels)
T.ToPILImage()(levels[0].int())
T.ConvertImageDtype(torch.uint8)(floats)
T.ConvertImageDtype(torch.float64)(levels)
T.ConvertImageDtype(torch.int16)(levels)
T.ConvertImageDtype(torch.uint8)(levels.short() * 100)
T.Normalize((0.5, 0.4, 0.3), (0.2, 0.3, 0.4))(floats)
T.Normalize(0.5, 2)(batch)
T.Normalize(torch.tensor([0.5]), np.array([0.2]), inplace=True)(floats)
T.RandomErasing(1)(floats)
T.RandomErasing(1, value="random")(floats)
T.RandomErasing(1, value=(1, 2, 3))(batch)
T.RandomErasing(1, (1, 1))(floats)
torch.nn.Sequential(T.CenterCrop(4), T.Normalize(0.5, 0.5))(batch)
T.v2.ToImage()(pixels)
T.v2.Compose([T.v2.ToImage(), T.v2.ToDtype(torch.float32, scale=True)])(rgb)
T.v2.ToDtype(torch.float32)(levels)
F.crop(floats, -2, 15, 6, 8)
F.crop(rgb, -2, 15, 6, 8)
F.pad(rgb, 2, (255, 0, 9))
F.pad(rgb.convert("P"), 2, padding_mode="edge").convert("RGB")
F.pad(grey, 30, padding_mode="reflect")
F.pad(floats[0], 1, 0.5)
F.resize(rgb, 5, Mode.LANCZOS)
F.rotate(floats, 33, Mode.BILINEAR)
F.rotate(floats, 33, fill=[0.1, 0.2, 0.3])
F.affine(floats, 10, [1, 2], 1.1, [12])
F.affine(rgb, 10, [1, 2], 1.1, 12, Mode.BICUBIC)
F.gaussian_blur(floats, [7, 5])
torch.tensor([*F.get_image_size(rgb), *F.get_dimensions(batch), F.get_image_num_channels(grey)])
make_grid(batch)
make_grid([floats[:1]] * 5, nrow=2, padding=1, pad_value=0.5)
make_grid(batch * 3 - 1, normalize=True)
make_grid(batch - batch[:, :1, :1, :1] * 2, normalize=True, scale_each=True)
make_grid(batch, normalize=True, value_range=(0.2, 0.6))
make_grid(floats[0])
make_grid([levels, levels], padding=0)
""".strip().splitlines()


def names(torch, vision):
    """What the lines above may use."""
    from PIL import Image

    pixels = np.random.RandomState(0).randint(0, 256, (13, 18, 3)).astype(np.uint8)
    levels = torch.from_numpy(pixels).permute(2, 0, 1).contiguous()
    transforms, floats = vision.transforms, levels / 255
    return {
        "torch": torch, "np": np, "T": transforms, "F": transforms.functional, "Mode": transforms.InterpolationMode,
        "make_grid": vision.utils.make_grid, "pixels": pixels, "rgb": Image.fromarray(pixels),
        "grey": Image.fromarray(pixels[..., 0]), "levels": levels, "floats": floats,
        "batch": torch.stack([floats, floats.flip(0) ** 2]).double(),
    }  # fmt: skip


def summary(images):
    """The kinds and shapes of `images`, and a sum of their values in which every position has its own weight."""
    arrays = [np.array(image.tolist() if hasattr(image, "dtype") else image, float) for image in images]
    kinds = [str(image.dtype).split(".")[1] if hasattr(image, "dtype") else image.mode for image in images]
    values = np.concatenate([array.ravel() for array in arrays])
    total = values @ np.random.RandomState(1).randn(len(values)) / np.linalg.norm(values)
    return [
        " ".join(dict.fromkeys(f"{kind}{list(array.shape)}" for kind, array in zip(kinds, arrays))),
        round(total, 6),
    ]


def outcome(line, torch, vision):
    """What is recorded of a line. The last draw shows that the same amount of randomness was used."""
    known = names(torch, vision)
    torch.manual_seed(0)
    random.seed(0)
    value = eval(line, known)
    if line in CALLS:
        return {"results": [summary([value])], "next": torch.randint(10**6, ()).item()}
    results = [summary([value(known[form]) for _ in range(3)]) for form in FORMS]
    return {"results": results, "next": torch.randint(10**6, ()).item(), "repr": repr(value)}


if __name__ == "__main__":
    import torch
    import torchvision.transforms.v2

    rows = [f"{json.dumps(line)}: {json.dumps(outcome(line, torch, torchvision))}" for line in TRANSFORMS + CALLS]
    RECORD.write_text("{\n" + ",\n".join(rows) + "\n}\n")
