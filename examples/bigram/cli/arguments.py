"""The command line's grammar and help."""

from __future__ import annotations

import argparse
import contextlib
import dataclasses
import pathlib
import typing
from collections.abc import Sequence

from ..features import Features
from ..settings import Training
from .console import tell

__all__ = ["parse"]

_FILE = "labelled texts: CSV, TSV, JSON, JSON Lines, fastText or xlsx, gzipped or not"


class _StoreLast(argparse.Action):
    """Stores a value, and points out a flag that is given twice."""

    given = False

    def __call__(
        self, parser: argparse.ArgumentParser, options: argparse.Namespace, value: object, flag: str | None = None
    ) -> None:
        if flag and self.given:
            advice = f" To join columns, write {flag} {options.text_column},{value}." if flag == "--text-column" else ""
            tell(f"{flag} is given more than once, and only the last counts.{advice}")
        self.given = True
        setattr(options, self.dest, value)


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> typing.NoReturn:
        tell(f"error: {message}. See: {self.prog} --help")
        raise SystemExit(2)


def parse(arguments: Sequence[str]) -> argparse.Namespace:
    """The options, with `command` as `train`, `test`, `predict`, or None for the demonstration."""
    parser = _Parser(
        prog="python -m minitorch.examples.bigram",
        description="Classify texts by their words and bigrams. Without a command, show how on bundled queries.",
    )
    commands = parser.add_subparsers(dest="command", title="commands")
    for name, declare in (("train", _train), ("test", _test), ("predict", _predict)):
        command = commands.add_parser(name, help=declare.__doc__, description=declare.__doc__)
        command.register("action", None, _StoreLast)
        declare(command)
        command.add_argument("--device", default="cpu", help="cpu or cuda (default: cpu)")
    if not arguments or arguments[0] not in commands.choices:
        return parser.parse_args(arguments)
    # A command's own parser can take flags between the positional arguments, which the main one cannot.
    command = commands.choices[arguments[0]]
    options = command.parse_intermixed_args(arguments[1:], argparse.Namespace(command=arguments[0]))
    if "dataset" in options and (options.file is None) == (options.dataset is None):
        command.error("give either FILE or --dataset")
    if options.command == "predict" and options.file and options.text:
        command.error("give either TEXT or --file")
    for name in ("out", "text_column", "header") if options.command == "predict" and not options.file else ():
        if getattr(options, name) is not None:
            command.error(f"--{name.replace('_', '-')} needs a table to label, given with --file")
    return options


def _train(parser: argparse.ArgumentParser) -> None:
    """Learn from labelled texts, and save the model."""
    _labelled_file(parser, "train and validate on a public data set, which is downloaded once")
    parser.add_argument("--out", type=pathlib.Path, required=True, metavar="MODEL", help="where to save the model")
    parser.add_argument(
        "--valid", type=pathlib.Path, metavar="FILE", help="texts to choose the best epoch and to calibrate on"
    )
    parser.add_argument("--resume", action="store_true", help="go on from MODEL.resume, which each epoch writes")
    parser.add_argument("--plot", type=pathlib.Path, metavar="IMAGE", help="draw the learning curves")
    for kind in (Features, Training):
        group, hints = parser.add_argument_group(kind.__name__.lower()), typing.get_type_hints(kind)
        for field in dataclasses.fields(kind):
            flag, default = "--" + field.name.replace("_", "-"), field.default
            explanation = field.metadata["help"].replace("%", "%%") + f" (default: {default})" * (default is not None)
            convert = (*typing.get_args(hints[field.name]), hints[field.name])[0]  # int, also for `int | None`
            if convert is bool:
                group.add_argument(flag, action=argparse.BooleanOptionalAction, default=default, help=explanation)
            else:
                letter = "N" if convert is int else "X"
                group.add_argument(flag, type=convert, default=default, metavar=letter, help=explanation)


def _test(parser: argparse.ArgumentParser) -> None:
    """Measure a model on labelled texts. The last line is the accuracy, or with several labels the micro-F1."""
    _model(parser)
    _labelled_file(parser, "test on a public data set's test split")
    parser.add_argument("--json", action="store_true", help="print the report as JSON")
    parser.add_argument("--plot", type=pathlib.Path, metavar="IMAGE", help="draw the confusion matrix")
    parser.add_argument("--multi-label", action="store_true", help=argparse.SUPPRESS)  # the model knows


def _predict(parser: argparse.ArgumentParser) -> None:
    """Print a label, a tab and a probability for each text, or add them to each record of a table."""
    _model(parser)
    parser.add_argument("text", nargs="*", default=[], metavar="TEXT", help="(default: each line of standard input)")
    parser.add_argument("--top", type=_count, default=1, metavar="K", help="print the K likeliest labels on each line")
    parser.add_argument("--explain", action="store_true", help="add the words and bigrams that decided")
    parser.add_argument("--json", action="store_true", help="print each line as a JSON object")
    parser.add_argument("--threshold", type=_probability, metavar="P", help="give no label that is less likely than P")
    parser.add_argument("--file", type=pathlib.Path, help="a table to label, in any form that train reads")
    parser.add_argument("--out", type=pathlib.Path, help="save it as .csv, .tsv, .jsonl or .xlsx (default: print it)")
    _reading(parser, labelled=False)


def _model(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("model", type=pathlib.Path, metavar="MODEL", help="a file that train saved")


def _labelled_file(parser: argparse.ArgumentParser, dataset_help: str) -> None:
    parser.add_argument("file", type=pathlib.Path, nargs="?", metavar="FILE", help=_FILE)
    parser.add_argument("--dataset", choices=["clinc150"], help=f"instead of FILE, {dataset_help}")
    parser.add_argument("--quiet", action="store_true", help="show no progress")
    _reading(parser, labelled=True)


def _reading(parser: argparse.ArgumentParser, labelled: bool) -> None:
    group = parser.add_argument_group("reading files", "Needed only where a message asks for them.")
    group.add_argument("--text-column", metavar="NAME", help="a name, JSON key or number from 1. 2,3 joins two columns")
    if labelled:
        group.add_argument("--label-column", metavar="NAME", help="the name or number of the labels' column")
    group.add_argument("--encoding", type=_encoding, help="such as cp949, shift_jis or cp1250")
    group.add_argument("--header", action=argparse.BooleanOptionalAction, help="whether the table starts with names")


def _count(value: str) -> int:
    if not value.isdecimal() or int(value) < 1:
        raise argparse.ArgumentTypeError(f"expected a whole number from 1, but got '{value}'")
    return int(value)


def _probability(value: str) -> float:
    with contextlib.suppress(ValueError):
        if 0 <= float(value) <= 1:
            return float(value)
    raise argparse.ArgumentTypeError(f"expected a probability from 0 to 1, but got '{value}'")


def _encoding(name: str) -> str:
    try:
        "a".encode(name)
    except (LookupError, UnicodeError):
        raise argparse.ArgumentTypeError(f"'{name}' is not a text encoding, such as utf-8, cp949 or cp1252") from None
    return name
