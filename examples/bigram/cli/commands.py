"""What `train` and `test` do with their options."""

from __future__ import annotations

import argparse
import json
import os
import pathlib
import tempfile

from ... import _ranks as ranks
from ..._tables import Examples, Layout, Precedent, read_examples
from ..classifier import Classifier, load
from ..features import Features
from ..fitting import fit
from ..progress import best_epoch, merit_in
from ..settings import Training, settings_from
from . import plots
from .console import tell
from .reports import MERITS, MultiLabelReport, Report

__all__ = ["check_output", "checkpoint_of", "precedent_of", "test", "train"]


def checkpoint_of(model: pathlib.Path) -> pathlib.Path:
    """Where an unfinished training of this model is kept."""
    return pathlib.Path(f"{model}.resume")


def train(options: argparse.Namespace) -> None:
    """Read, fit and save. Whatever can be refused is refused before the training."""
    device = ranks.join(options.device)
    options.quiet |= not ranks.is_first()
    features, training = settings_from(Features, vars(options)), settings_from(Training, vars(options))
    checkpoint = checkpoint_of(options.out)
    if ranks.is_first():
        check_output("--out", options.out, options.file, options.valid)
        check_output("the checkpoint", checkpoint, options.file, options.valid)
        _check_plot(options.plot, options.file, options.valid, options.out)
    resume = options.resume and checkpoint.exists()
    if options.resume and not resume and ranks.is_first():
        tell(f"There is no {checkpoint}, so training starts from the beginning.")
    examples = _examples(options, "train", Precedent())
    precedent = Precedent(set(examples.counts()), examples.text_column, examples.label_column)
    valid = _read(options.valid, options, precedent) if options.valid else options.dataset and _split(options, "val")
    if not options.quiet:
        tell(
            f"Training on {len(examples.texts):,} texts (column '{examples.text_column}') "
            f"with {len(precedent.labels):,} labels (column '{examples.label_column}')."
        )
    classifier = fit(
        examples.texts,
        _label_lists(examples) if training.multi_label else examples.labels,
        valid=(valid.texts, _label_lists(valid) if training.multi_label else valid.labels) if valid else None,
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
    if (key := merit_in(history[0])) is None:
        return "To measure the accuracy while training, add --holdout 0.1 or --valid FILE."
    best = best_epoch(history)
    return f"Kept epoch {best['epoch']} of {len(history)}, with validation {MERITS[key]} {best[key]:.4f}."


def test(options: argparse.Namespace) -> None:
    """Print the report on a labelled file."""
    _check_plot(options.plot, options.file, options.model)
    classifier = load(options.model, device=options.device)
    if options.multi_label and not classifier.multi_label:
        raise ValueError(f"{options.model} gives one label to a text. Train it with --multi-label.")
    options.multi_label, precedent = classifier.multi_label, precedent_of(classifier)
    examples = _examples(options, "test", precedent)
    answers = [answer.given for answer in classifier.answers(examples.texts)]
    report: MultiLabelReport
    if classifier.multi_label:
        guesses = [[str(label) for label, _ in given] for given in answers]
        report = MultiLabelReport(_label_lists(examples), guesses, precedent.labels)
    else:
        labels, chances = zip(*(given[0] for given in answers))
        report = Report(examples.labels, list(map(str, labels)), precedent.labels, chances)
    if options.plot:
        plots.plot_report(report, options.plot)
    print(json.dumps(report.as_dict(), indent=2) if options.json else report)


def precedent_of(classifier: Classifier) -> Precedent:
    """How its training file was read. A model fitted in Python may have integers for labels."""
    return Precedent(set(map(str, classifier.labels)), *classifier.columns)


def _label_lists(examples: Examples) -> list[list[str]]:
    return examples.label_lists or [[label] for label in examples.labels]  # a public data set has one for each


def _examples(options: argparse.Namespace, split: str, precedent: Precedent) -> Examples:
    return _split(options, split) if options.dataset else _read(options.file, options, precedent)


def _split(options: argparse.Namespace, split: str) -> Examples:
    from .. import datasets  # its networking would slow every other start

    if split == "train" and ranks.is_first():
        tell(datasets.CLINC150_CREDIT)
    return datasets.clinc150(progress=not options.quiet)[split]


def _read(path: pathlib.Path, options: argparse.Namespace, precedent: Precedent) -> Examples:
    examples = read_examples(path, settings_from(Layout, vars(options)), precedent)
    for note in examples.notes if ranks.is_first() else ():
        tell(f"{path}: {note}")
    return examples


def _check_plot(path: pathlib.Path | None, *others: pathlib.Path | None) -> None:
    if path:
        check_output("--plot", path, *others)
        plots.check_can_plot(path)


def check_output(role: str, path: pathlib.Path, *others: pathlib.Path | None) -> None:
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
