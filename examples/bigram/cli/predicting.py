"""What `predict` does with its options: a line for each text, or a table with a row for each record."""

from __future__ import annotations

import argparse
import contextlib
import io
import itertools
import json
import os
import sys
import typing
from collections.abc import Iterable, Iterator

from minitorch.serialization import atomic_write

from ..._tables import FORMS, Layout, batches_of_lines, looks_like_table, open_records, write_table
from ..classifier import Answer, Classifier, load
from ..settings import settings_from
from .commands import check_output, precedent_of
from .console import Terminal, printable, tell

__all__ = ["predict"]

_EXPLAINED = 5  # features for each prediction
_BATCH = 200_000  # characters of a table's records that are held at once

_Reasons = list[tuple[str, float]] | None


def predict(options: argparse.Namespace) -> None:
    """Label the arguments, standard input or a file."""
    classifier = load(options.model, device=options.device)
    if options.file:
        _label_table(classifier, options)
        return
    for name in filter(os.path.isfile, options.text):
        tell(f"'{name}' is taken as a text. To label that file, give --file {name}, or for its lines < {name}")
    for texts in [options.text] if options.text else _standard_input(classifier, options.encoding):
        for text, (answer, reasons) in zip(texts, _answers(classifier, texts, options)):
            if options.json:
                print(_as_json(text, answer, reasons, classifier.multi_label))
            else:
                print(_as_fields(answer, reasons, classifier.multi_label, options))
        sys.stdout.flush()


def _standard_input(classifier: Classifier, encoding: str | None) -> Iterator[list[str]]:
    for number, lines in enumerate(batches_of_lines(typing.cast(io.BufferedIOBase, sys.stdin.buffer), encoding)):
        if number == 0 and looks_like_table(lines, precedent_of(classifier)):
            tell("Standard input looks like a table, but each line is taken as one text. For its records, use --file.")
        yield lines


def _answers(
    classifier: Classifier, texts: list[str], options: argparse.Namespace
) -> Iterator[tuple[Answer, _Reasons]]:
    for text, answer in zip(texts, classifier.answers(texts, options.top, options.threshold)):
        given, top = ([(str(label), chance) for label, chance in part] for part in answer)
        yield Answer(given, top), classifier.explain(text, _EXPLAINED) if options.explain else None


def _ranked(answer: Answer, threshold: float | None) -> list[tuple[str | None, float]]:
    """The likeliest labels, with None for those below the threshold."""
    return [(label if chance >= (threshold or 0) else None, chance) for label, chance in answer.top]


def _explanation(reasons: list[tuple[str, float]]) -> str:
    return ", ".join(f"{printable(feature)} ({weight:+.2f})" for feature, weight in reasons)


def _as_fields(answer: Answer, reasons: _Reasons, multi_label: bool, options: argparse.Namespace) -> str:
    if multi_label and options.top == 1:
        labels = ",".join(printable(label) for label, _ in answer.given)
        fields = [labels, ",".join(f"{chance:.4f}" for _, chance in answer.given)]
    else:
        fields = [f"{printable(label or '')}\t{chance:.4f}" for label, chance in _ranked(answer, options.threshold)]
    return "\t".join(fields if reasons is None else [*fields, _explanation(reasons)])


def _as_json(text: str, answer: Answer, reasons: _Reasons, multi_label: bool) -> str:
    keys = ("labels", "probabilities") if multi_label else ("label", "probability")
    record = {"text": text, **dict(zip(keys, _verdict(answer, multi_label)))}
    record["top"] = [{"label": label, "probability": chance} for label, chance in answer.top]
    if reasons is not None:
        record["explanation"] = [{"feature": feature, "weight": weight} for feature, weight in reasons]
    return json.dumps(record)


def _verdict(answer: Answer, multi_label: bool) -> list[object]:
    """The label and its probability, or a list of each. The probability stays where a threshold takes the label."""
    if multi_label:
        return [[label for label, _ in answer.given], [chance for _, chance in answer.given]]
    label, chance = answer.top[0]
    return [label if answer.given else None, chance]


def _label_table(classifier: Classifier, options: argparse.Namespace) -> None:
    form = _form_asked(options)
    first_extra = 1 if classifier.multi_label and options.top > 1 else 2  # the others are in `predicted` already
    ranks = range(first_extra, min(options.top, len(classifier.labels)) + 1)
    added = [f"{name}{rank}" for rank in ("", *(f"_{n}" for n in ranks)) for name in ("predicted", "probability")]
    added += ["explanation"] * options.explain
    count = 0

    def labelled(rows: Iterable[tuple[str, list[str]]]) -> Iterator[tuple[list[str], list[object]]]:
        nonlocal count
        for batch in _batches(rows):
            count += len(batch)
            for (_, cells), (answer, reasons) in zip(batch, _answers(classifier, [text for text, _ in batch], options)):
                values = _verdict(answer, classifier.multi_label)
                values += itertools.chain(*_ranked(answer, options.threshold)[first_extra - 1 :])
                yield cells, values if reasons is None else [*values, _explanation(reasons)]

    with open_records(options.file, settings_from(Layout, vars(options)), precedent_of(classifier)) as records:
        screen = typing.cast("typing.IO[bytes]", Terminal()) if sys.stdout.isatty() else sys.stdout.buffer
        with atomic_write(options.out) if options.out else contextlib.nullcontext(screen) as file:
            notes = write_table(file, form or records.form, records.names, added, labelled(records.rows))
    for note in records.notes + notes:
        tell(f"{options.file}: {note}")
    saved = f", and saved {options.out}" if options.out else ""
    tell(f"Labelled {count:,} record{'s' * (count != 1)} (column '{records.text_column}'){saved}.")


def _form_asked(options: argparse.Namespace) -> str | None:
    """The form that the flags ask for. Without one, a table is printed in the form that it came in."""
    if not options.out:
        return ".jsonl" if options.json else None
    check_output("--out", options.out, options.file, options.model)
    if (form := options.out.suffix.lower()) not in (forms := (".jsonl",) if options.json else FORMS):
        raise ValueError(f"--out {options.out} must end in {' or '.join(forms)}, which says how to write it.")
    return str(form)


def _batches(rows: Iterable[tuple[str, list[str]]]) -> Iterator[list[tuple[str, list[str]]]]:
    batch, size = [], 0
    for row in rows:
        batch.append(row)
        if (size := size + sum(map(len, row[1])) + len(row[1])) > _BATCH:
            yield batch
            batch, size = [], 0
    yield batch
