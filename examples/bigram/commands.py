"""What `train`, `test` and `predict` do with their options."""

from __future__ import annotations

import argparse
import dataclasses
import io
import json
import os
import pathlib
import sys
import tempfile
import typing
from collections.abc import Iterable

from .. import _ranks as ranks
from . import plots
from .classifier import load
from .console import printable, tell
from .features import Features
from .files import Examples, Layout, Precedent, batches_of_lines, read_examples
from .fitting import fit
from .progress import best_epoch
from .reports import Report
from .settings import Training

__all__ = ["checkpoint_of", "predict", "test", "train"]

_Settings = typing.TypeVar("_Settings", Features, Training, Layout)
_EXPLAINED = 5  # features for each prediction


def checkpoint_of(model: pathlib.Path) -> pathlib.Path:
    """Where an unfinished training of this model is kept."""
    return pathlib.Path(f"{model}.resume")


def train(options: argparse.Namespace) -> None:
    """Read, fit and save. Whatever can be refused is refused before the training."""
    device = ranks.join(options.device)
    options.quiet |= not ranks.is_first()
    features, training = _settings(Features, options), _settings(Training, options)
    checkpoint = checkpoint_of(options.out)
    if ranks.is_first():
        _check_output("--out", options.out, options.file, options.valid)
        _check_output("the checkpoint", checkpoint, options.file, options.valid)
        _check_plot(options.plot, options.file, options.valid, options.out)
    resume = options.resume and checkpoint.exists()
    if options.resume and not resume and ranks.is_first():
        tell(f"There is no {checkpoint}, so training starts from the beginning.")
    examples = _examples(options, "train", Precedent())
    precedent = Precedent(set(examples.labels), examples.text_column, examples.label_column)
    valid = _read(options.valid, options, precedent) if options.valid else options.dataset and _split(options, "val")
    if not options.quiet:
        tell(
            f"Training on {len(examples.texts):,} texts (column '{examples.text_column}') "
            f"with {len(precedent.labels):,} labels (column '{examples.label_column}')."
        )
    classifier = fit(
        examples.texts,
        examples.labels,
        valid=(valid.texts, valid.labels) if valid else None,
        features=features,
        training=training,
        device=device,
        progress=not options.quiet,
        checkpoint=checkpoint,
        resume=resume,
    )
    if not ranks.is_first():
        return
    classifier.columns = (examples.text_column, examples.label_column)
    classifier.save(options.out)
    checkpoint.unlink(missing_ok=True)
    if not options.quiet:
        tell(_outcome(classifier.history))
        tell(f"Saved {options.out} ({options.out.stat().st_size / 1e6:.1f} MB).")
    if options.plot:
        plots.plot_history(classifier.history, options.plot)


def _outcome(history: list[dict[str, float]]) -> str:
    if "valid_accuracy" not in history[0]:
        return "To measure the accuracy while training, add --holdout 0.1 or --valid FILE."
    best = best_epoch(history)
    return f"Kept epoch {best['epoch']} of {len(history)}, with validation accuracy {best['valid_accuracy']:.4f}."


def test(options: argparse.Namespace) -> None:
    """Print the report on a labelled file."""
    _check_plot(options.plot, options.file, options.model)
    classifier = load(options.model, device=options.device)
    trained = set(map(str, classifier.labels))  # a model fitted in Python may have integers
    examples = _examples(options, "test", Precedent(trained, *classifier.columns))
    predictions = list(map(str, classifier.predict(examples.texts)))
    report = Report(examples.labels, predictions, trained)
    if options.plot:
        plots.plot_confusions(report, options.plot)
    print(json.dumps(report.as_dict(), indent=2) if options.json else report)


def predict(options: argparse.Namespace) -> None:
    """Print one line for each text."""
    classifier = load(options.model, device=options.device)
    batches: Iterable[list[str]] = [options.text]
    for name in filter(os.path.isfile, options.text):
        tell(f"'{name}' is taken as a text. To label that file's lines, give it as standard input: < {name}")
    if not options.text:
        batches = batches_of_lines(typing.cast(io.BufferedIOBase, sys.stdin.buffer), options.encoding)
    for texts in batches:
        best = classifier.probabilities(texts).topk(min(options.top, len(classifier.labels)), dim=1)
        lines = []
        for text, numbers, chances in zip(texts, best.indices.tolist(), best.values.tolist()):
            ranking = [(str(classifier.labels[number]), chance) for number, chance in zip(numbers, chances)]
            reasons = classifier.explain(text, _EXPLAINED) if options.explain else None
            lines.append(_as_json(text, ranking, reasons) if options.json else _as_fields(ranking, reasons))
        print("\n".join(lines), flush=True)


def _as_fields(ranking: list[tuple[str, float]], reasons: list[tuple[str, float]] | None) -> str:
    fields = [f"{printable(label)}\t{chance:.4f}" for label, chance in ranking]
    if reasons is not None:
        fields.append(", ".join(f"{printable(feature)} ({weight:+.2f})" for feature, weight in reasons))
    return "\t".join(fields)


def _as_json(text: str, ranking: list[tuple[str, float]], reasons: list[tuple[str, float]] | None) -> str:
    top = [{"label": label, "probability": chance} for label, chance in ranking]
    answer = {"text": text, **top[0], "top": top}
    if reasons is not None:
        answer["explanation"] = [{"feature": feature, "weight": weight} for feature, weight in reasons]
    return json.dumps(answer)


def _settings(kind: type[_Settings], options: argparse.Namespace) -> _Settings:
    return kind(**{field.name: getattr(options, field.name) for field in dataclasses.fields(kind)})


def _examples(options: argparse.Namespace, split: str, precedent: Precedent) -> Examples:
    return _split(options, split) if options.dataset else _read(options.file, options, precedent)


def _split(options: argparse.Namespace, split: str) -> Examples:
    from . import datasets  # its networking would slow every other start

    if split == "train" and ranks.is_first():
        tell(datasets.CLINC150_CREDIT)
    return datasets.clinc150(progress=not options.quiet)[split]


def _read(path: pathlib.Path, options: argparse.Namespace, precedent: Precedent) -> Examples:
    examples = read_examples(path, _settings(Layout, options), precedent)
    for note in examples.notes if ranks.is_first() else ():
        tell(f"{path}: {note}")
    return examples


def _check_plot(path: pathlib.Path | None, *others: pathlib.Path | None) -> None:
    if path:
        _check_output("--plot", path, *others)
        plots.check_can_plot(path)


def _check_output(role: str, path: pathlib.Path, *others: pathlib.Path | None) -> None:
    """Refuse a path that cannot be written, or that is another of the command's files under any name."""
    for other in filter(None, others):
        if path.samefile(other) if path.exists() and other.exists() else path.resolve() == other.resolve():
            raise ValueError(f"{role} {path} would overwrite {other}. Choose another name.")
    if path.is_dir():
        raise ValueError(f"{role} {path} is a folder. Name a file in it.")
    if path.exists() and not os.access(path, os.W_OK):
        raise ValueError(f"{role} {path} is read-only. Choose another name.")
    try:
        tempfile.TemporaryFile(dir=path.resolve().parent).close()
    except OSError as error:
        raise ValueError(f"{role} {path} cannot be written in {path.resolve().parent}: {error.strerror}.") from None
