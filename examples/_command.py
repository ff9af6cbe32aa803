"""What the examples' command lines share."""

from __future__ import annotations

import argparse
import contextlib
import sys
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import minitorch
from minitorch.backend.extras import require

if TYPE_CHECKING:
    from matplotlib.figure import Figure


class Parser(argparse.ArgumentParser):
    """Has `--device` and `--seed`, and also `--data` and `--plot` if it is given their help."""

    def __init__(self, description: str | None, data: str = "", plot: str = "") -> None:
        super().__init__(description=description, formatter_class=argparse.RawDescriptionHelpFormatter)
        self.add_argument("--device", default="cpu", help="cpu or cuda (default: cpu)")
        self.add_argument("--seed", type=int, default=0, help="decides every random draw (default: 0)")
        if data:
            self.add_argument("--data", type=Path, metavar="PATH", help=data)
        if plot:
            self.add_argument("--plot", type=_image, metavar="IMAGE", help=f"draw {plot}")

    def add_count(self, flag: str, default: int, help: str) -> None:
        self.add_argument(flag, type=_count, default=default, metavar="N", help=f"{help} (default: {default})")

    def start(self, arguments: Sequence[str] | None) -> argparse.Namespace:
        """The options, with the seed set and the device tried."""
        options = self.parse_args(arguments)
        with plain_errors():
            minitorch.manual_seed(options.seed)
            minitorch.empty(0, device=options.device)
        return options


@contextlib.contextmanager
def plain_errors() -> Iterator[None]:
    """For the steps that depend on the user's files and machine: end with one line instead of a traceback."""
    try:
        yield
    except (OSError, ValueError, RuntimeError, ImportError) as error:
        sys.exit(f"error: {error}")


@contextlib.contextmanager
def drawing(path: Path, width: float, height: float) -> Iterator[Figure]:
    """A figure, measured in inches, that is saved at the end of the block."""
    from matplotlib.figure import Figure

    figure = Figure(figsize=(width, height), layout="constrained")
    yield figure
    with plain_errors():
        figure.savefig(path, dpi=120)


def _count(text: str) -> int:
    if not text.isdecimal() or int(text) < 1:
        raise argparse.ArgumentTypeError(f"expected a whole number from 1, but got '{text}'")
    return int(text)


def _image(text: str) -> Path:
    """Refuses now what would otherwise fail after the training."""
    path = Path(text)
    if path.suffix.lower() not in (".png", ".svg", ".pdf", ".jpg") or not path.parent.is_dir():
        raise argparse.ArgumentTypeError(
            f"expected a .png, .svg, .pdf or .jpg in a folder that exists, but got '{text}'"
        )
    with plain_errors():
        require("matplotlib", "plot", "--plot")
    return path
