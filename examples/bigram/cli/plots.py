"""Learning curves and the confusion matrix, drawn with matplotlib. The file's extension chooses the format."""

from __future__ import annotations

import contextlib
import pathlib
import warnings
from collections.abc import Iterable, Iterator, Sequence
from typing import TYPE_CHECKING

import numpy as np

from minitorch.backend.extras import require
from minitorch.serialization import atomic_write

from ..progress import best_epoch, merit_in
from .console import printable
from .reports import MERITS, MultiLabelReport, Report

if TYPE_CHECKING:
    from matplotlib.figure import Figure

__all__ = ["check_can_plot", "plot_history", "plot_report"]

_FORMATS = (".png", ".svg", ".pdf", ".jpg", ".jpeg")
_CLASSES = 30  # a larger matrix cannot be read, so it is cut down to the classes that are confused most


def check_can_plot(path: pathlib.Path) -> None:
    """Fail now rather than after the training."""
    if path.suffix.lower() not in _FORMATS:
        raise ValueError(f"--plot {path} must end in one of {', '.join(_FORMATS)}.")
    require("matplotlib", "plot", "--plot")


def plot_history(history: Sequence[dict[str, float]], path: pathlib.Path) -> None:
    """The loss after each epoch, and the validation accuracy or micro-F1 if there is one."""
    merit = merit_in(history[0])
    validated = merit is not None
    epochs = [row["epoch"] for row in history]
    with _figure(path, (9 if validated else 5, 3.6), "DejaVu Sans") as figure:
        panels = figure.subplots(1, 1 + validated, squeeze=False)[0]
        panels[0].plot(epochs, [row["loss"] for row in history], "o-", label="training, with smoothing and dropout")
        panels[0].set(title="Loss")
        if merit is not None:
            merits = [row[merit] for row in history]
            panels[0].plot(epochs, [row["valid_loss"] for row in history], "s-", color="C1", label="validation")
            panels[1].plot(epochs, merits, "s-", color="C1")
            panels[1].set(title=f"Validation {MERITS[merit]} (best {max(merits):.4f})")
            panels[1].axvline(best_epoch(history)["epoch"], color="grey", linestyle=":", label="kept")
            panels[1].legend()
        panels[0].legend()
        for panel in panels:
            panel.set_xlabel("epoch")
            panel.locator_params(axis="x", integer=True, min_n_ticks=1)
            panel.grid(alpha=0.3)


def plot_report(report: MultiLabelReport, path: pathlib.Path) -> None:
    """The confusion matrix. Where a text has several labels there is none, so each label's precision and recall."""
    if isinstance(report, Report):
        _plot_confusions(report, path)
        return
    labels = sorted(report.classes, key=lambda label: -report.classes[label].support)[:_CLASSES]
    scores, places = [report.classes[label] for label in labels], np.arange(len(labels))
    fonts, missing = _fonts_for(labels)
    with _figure(path, (7, 1.6 + 0.28 * len(labels)), *fonts) as figure:
        panel = figure.subplots()
        panel.barh(places - 0.2, [each.precision for each in scores], 0.4, label="precision")
        panel.barh(places + 0.2, [each.recall for each in scores], 0.4, label="recall")
        names = [f"{_shortened(printable(label), missing)} ({each.support})" for label, each in zip(labels, scores)]
        panel.set_yticks(places, names)
        part = f": {len(labels)} commonest of {len(report.classes)} labels" * (len(labels) < len(report.classes))
        panel.set(xlim=(0, 1), ylim=(len(labels) - 0.5, -0.5), title=f"Micro-F1 {report.micro_f1:.4f}{part}")
        panel.set_ylabel("label (examples)")
        figure.legend(loc="outside lower center", ncols=2)


def _plot_confusions(report: Report, path: pathlib.Path) -> None:
    """A row for each true label, with counts, shaded by their share of the row."""
    labels = _most_confused(report)
    counts = np.array([[report.counts[true, guess] for guess in labels] for true in labels])
    shares = counts / np.array([[report.classes[label].support or 1] for label in labels])
    fonts, missing = _fonts_for(labels)
    names = [_shortened(printable(label), missing) for label in labels]
    side = 3.5 + 0.25 * len(labels) + 0.05 * max(map(len, names))
    with _figure(path, (side + 1, side), *fonts) as figure:
        panel = figure.subplots()
        image = panel.imshow(shares**0.5, cmap="Blues", vmin=0, vmax=1)  # the root keeps rare mistakes visible
        marks = [0, 0.05, 0.25, 0.5, 1]
        scale = figure.colorbar(image, shrink=0.6, label="share of the true label")
        scale.set_ticks(np.sqrt(marks).tolist(), labels=[f"{mark:.0%}" for mark in marks])
        for row, column in np.argwhere(counts):
            colour = "white" if shares[row, column] > 0.4 else "black"
            size = 10 if len(labels) < 10 else 7
            panel.text(column, row, str(counts[row, column]), ha="center", va="center", color=colour, size=size)
        panel.set_xticks(range(len(labels)), names, rotation=45, ha="right", rotation_mode="anchor")
        panel.set_yticks(range(len(labels)), names)
        part = f": {len(labels)} most confused of {len(report.classes)} classes" * (len(labels) < len(report.classes))
        panel.set(xlabel="predicted", ylabel="true", title=f"Accuracy {report.accuracy:.4f}{part}")


def _most_confused(report: Report) -> list[str]:
    """All the labels if they fit. Otherwise those of the commonest mistakes, with each pair side by side."""
    if len(report.classes) <= _CLASSES:
        return list(report.classes)
    mistaken = [label for true, guess, _ in report.confusions() for label in (true, guess)]
    return list(dict.fromkeys([*mistaken, *report.classes]))[:_CLASSES]


def _fonts_for(labels: Iterable[str]) -> tuple[list[str], set[str]]:
    """Installed fonts that between them have the labels' letters, and the letters that none has."""
    from matplotlib import font_manager

    missing, fonts = set(printable("".join(labels))), ["DejaVu Sans"]
    for entry in sorted(font_manager.fontManager.ttflist, key=lambda entry: (entry.name not in fonts, entry.name)):
        if missing and entry.style == "normal" and entry.weight in (400, "normal") and "Resort" not in entry.name:
            with contextlib.suppress(OSError, RuntimeError):  # removed since it was listed, or only in fixed sizes
                font = font_manager.get_font(entry.fname)
                if found := {letter for letter in missing if font.get_char_index(ord(letter))}:
                    missing -= found
                    fonts.append(entry.name)
    if missing:
        warnings.warn(
            "no installed font has some of the labels' letters; one such as Noto Sans CJK would", stacklevel=1
        )
    return fonts, missing


def _shortened(name: str, missing: set[str]) -> str:
    """A name that fits beside the matrix. Codes in place of missing letters tell labels apart, as boxes would not."""
    name = "".join(ascii(letter)[1:-1] if letter in missing else letter for letter in name)
    return name if len(name) <= 30 else f"{name[:19]}…{name[-10:]}"


@contextlib.contextmanager
def _figure(path: pathlib.Path, size: tuple[float, float], *fonts: str) -> Iterator[Figure]:
    """A figure that needs no display and is saved at the end. A `$` in a label starts no formula."""
    import matplotlib.figure

    with matplotlib.rc_context({"text.parse_math": False, "text.usetex": False, "font.family": list(fonts)}):
        figure = matplotlib.figure.Figure(size, layout="constrained")
        yield figure
        with atomic_write(path) as file:
            figure.savefig(file, format=path.suffix[1:].lower(), dpi=130)
