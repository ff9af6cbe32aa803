"""The command line."""

from __future__ import annotations

import argparse
import pathlib
import sys
from collections.abc import Sequence

from . import demo
from .classifier import load
from .features import Features
from .files import read_examples
from .fitting import accuracy, fit


def train(file: pathlib.Path, valid: pathlib.Path | None, out: pathlib.Path, **settings: object) -> None:
    fit(*read_examples(file), valid=valid and read_examples(valid), **settings).save(out)


def test(model: pathlib.Path, file: pathlib.Path, device: str) -> None:
    print(f"accuracy {accuracy(load(model, device), *read_examples(file)):.4f}")


def predict(model: pathlib.Path, text: list[str], device: str) -> None:
    classifier = load(model, device)
    best = classifier.probabilities(text or [line.rstrip("\n") for line in sys.stdin]).max(dim=1)
    for number, probability in zip(best.indices.tolist(), best.values.tolist()):
        print(f"{classifier.labels[number]}\t{probability:.4f}")


def main(arguments: Sequence[str] | None = None) -> None:
    parser = argparse.ArgumentParser(prog="python -m minitorch.examples.bigram", description="A text classifier.")
    parser.set_defaults(command=demo.run)
    commands = parser.add_subparsers()
    training, testing, predicting = (commands.add_parser(name) for name in ("train", "test", "predict"))
    training.add_argument("file", type=pathlib.Path)
    training.add_argument("--valid", type=pathlib.Path)
    training.add_argument("--out", type=pathlib.Path, required=True)
    training.add_argument("--seed", type=int, default=0)
    training.add_argument("--buckets", type=int, default=Features.buckets)
    training.add_argument("--char-ngrams", action=argparse.BooleanOptionalAction, default=True)
    training.add_argument("--dimensions", type=int, default=64)
    for flag in ("--epochs", "--batch-size"):
        training.add_argument(flag, type=int)
    for flag in ("--lr", "--token-dropout", "--label-smoothing"):
        training.add_argument(flag, type=float)
    testing.add_argument("model", type=pathlib.Path)
    testing.add_argument("file", type=pathlib.Path)
    predicting.add_argument("model", type=pathlib.Path)
    predicting.add_argument("text", nargs="*")
    for subparser, command in ((training, train), (testing, test), (predicting, predict)):
        subparser.add_argument("--device", default="cpu")
        subparser.set_defaults(command=command)
    options = vars(parser.parse_args(arguments))
    options.pop("command")(**options)
