"""Read handwritten digits with a convolutional network.

Under `mpiexec -n 2`, each process takes half of every batch, and together they learn what one would alone.
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from pathlib import Path

from tqdm import tqdm

import minitorch
from minitorch import Tensor, nn, optim

from . import _ranks as ranks
from ._command import Parser, drawing, plain_errors
from ._digit_images import Digits, load


def make_model() -> nn.Module:
    return nn.Sequential(
        nn.Conv2d(1, 16, 5),  # 28 × 28 pixels become 24 × 24
        nn.MaxPool2d(2),
        nn.ReLU(),
        nn.Conv2d(16, 32, 5),  # 12 × 12 become 8 × 8
        nn.MaxPool2d(2),
        nn.ReLU(),
        nn.Flatten(),
        nn.Linear(32 * 4 * 4, 128),
        nn.ReLU(),
        nn.Linear(128, 10),
    )


def train(model: nn.Module, digits: Digits, epochs: int, batch_size: int) -> None:
    steps = epochs * math.ceil(len(digits.labels) / batch_size)
    optimizer = optim.Adam(model.parameters())
    schedule = optim.lr_scheduler.OneCycleLR(optimizer, max_lr=0.005, total_steps=steps)

    @ranks.captured_if_alone
    def step(batch: Tensor) -> Tensor:
        ours = batch[ranks.share()].to(digits.labels.device)  # the ranks have one seed, and so the same batches
        total = nn.functional.cross_entropy(model(digits.images[ours]), digits.labels[ours], reduction="sum")
        loss = ranks.mean_loss(total, len(batch))
        optimizer.zero_grad()
        loss.backward()
        optimizer.step()
        schedule.step()
        return loss

    batches = (batch for _ in range(epochs) for batch in minitorch.randperm(len(digits.labels)).split(batch_size))
    for batch in (bar := tqdm(batches, total=steps, unit="step", disable=not ranks.is_first())):
        bar.set_postfix(loss=f"{step(batch).item():.3f}", refresh=False)


@minitorch.no_grad()
def predict(model: nn.Module, images: Tensor) -> Tensor:
    return minitorch.cat([model(batch).argmax(dim=1) for batch in images.split(250)])


def plot(digits: Digits, guesses: Tensor, path: Path) -> None:
    wrong = guesses != digits.labels
    shown = minitorch.cat([wrong.nonzero()[:16, 0], (~wrong).nonzero()[:, 0]])[:32]
    with drawing(path, 8, 5) as figure:
        figure.suptitle("What the model read: mistakes first")
        for place, index in enumerate(shown.tolist()):
            axes = figure.add_subplot(4, 8, place + 1, xticks=[], yticks=[])
            axes.imshow(digits.images[index, 0].numpy(), cmap="gray_r")
            correction = f", not {digits.labels[index]}" if wrong[index] else ""
            axes.set_title(f"{guesses[index]}{correction}", color="firebrick" if correction else "black", size=10)


def main(arguments: Sequence[str] | None = None) -> None:
    parser = Parser(__doc__, data="a folder of MNIST's files (default: digits drawn here)", plot="some test digits")
    parser.add_count("--epochs", 5, "passes over the training images")
    parser.add_count("--batch-size", 64, "images in a step, over all the processes")
    parser.add_argument("--out", type=Path, metavar="FILE", help="where to save the weights")
    options = parser.start(arguments)
    if options.out and (options.out.is_dir() or not options.out.parent.is_dir()):
        parser.error(f"--out must name a file in a folder that exists, but got '{options.out}'")
    with plain_errors():
        device = ranks.join(options.device)
        training, test = load(options.data)

    model = make_model().to(device)
    train(ranks.replicated(model), training.to(device), options.epochs, options.batch_size)
    if not ranks.is_first():
        return

    guesses = predict(model, test.images.to(device)).cpu()
    print(f"Accuracy on {len(guesses):,} held-out images: {(guesses == test.labels).float().mean().item():.2%}")
    if options.out:
        minitorch.save(model.cpu().state_dict(), options.out)
    if options.plot:
        plot(test, guesses, options.plot)


if __name__ == "__main__":
    main()
