"""The command line of `python -m minitorch`."""

from __future__ import annotations

import argparse
import contextlib
import os
import runpy
import sys
from types import TracebackType

import minitorch

from . import install


def main() -> None:
    """Run the program named on the command line as `python` would, with `torch` meaning minitorch."""
    parser = _parser()
    options = parser.parse_args()
    if options.install_as_torch:
        if options.command:
            parser.error("--install-as-torch runs no script")
        from . import _shim  # which a run has no need to load

        sys.exit(_shim.install())
    if not options.command:
        parser.error("name the script to run")
    if not options.module and not os.path.exists(options.command[0]):
        parser.error(f"there is no file {options.command[0]!r}")
    sys.argv = options.command
    install()
    try:
        with minitorch.debug.check() if options.check else contextlib.nullcontext():
            _run(options.command[0], options.module)
    except SystemExit:
        raise
    except BaseException as error:
        error.__traceback__ = _from_the_program(error.__traceback__)
        sys.excepthook(type(error), error, error.__traceback__)
        sys.exit(130 if isinstance(error, KeyboardInterrupt) else 1)


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="python -m minitorch",
        usage="%(prog)s [--check] (script.py | -m module) [arguments ...]\n       %(prog)s --install-as-torch",
        description="Run a PyTorch program, unedited, on minitorch.",
    )
    parser.add_argument("--version", action="version", version=f"minitorch {minitorch.__version__}")
    parser.add_argument("--check", action="store_true", help="warn about common training mistakes")
    parser.add_argument(
        "--install-as-torch",
        action="store_true",
        help="make pip count torch and torchvision as installed, and a plain `import torch` give minitorch",
    )
    parser.add_argument("-m", dest="module", action="store_true", help="run a module, as python -m does")
    parser.add_argument("command", nargs=argparse.REMAINDER, help="the script or module, and its own arguments")
    return parser


def _run(program: str, is_module: bool) -> None:
    if is_module:
        runpy.run_module(program, run_name="__main__", alter_sys=True)
        return
    if not sys.flags.safe_path:
        sys.path[0] = os.path.dirname(os.path.realpath(program))
    runpy.run_path(os.path.abspath(program), run_name="__main__")


def _from_the_program(trace: TracebackType | None) -> TracebackType | None:
    """A traceback without the frames that only started the program."""
    while trace is not None and trace.tb_frame.f_globals.get("__name__") in (__name__, "runpy"):
        trace = trace.tb_next
    return trace
