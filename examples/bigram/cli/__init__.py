"""The command line: run a command, and turn whatever stops it into one line and an exit status."""

from __future__ import annotations

import io
import os
import pickle
import sys
import warnings
from collections.abc import Sequence
from typing import NoReturn

from .. import demo
from . import commands, predicting
from .arguments import parse
from .console import tell

__all__ = ["main"]


def main(arguments: Sequence[str] | None = None) -> None:
    """Exits with 1 after an error, 2 for wrong arguments, and as the shell would after Ctrl-C or a closed pipe."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # for a console that lacks a label's letters
    options = parse(sys.argv[1:] if arguments is None else arguments)
    try:
        with warnings.catch_warnings():
            warnings.showwarning = lambda message, *_, **__: tell(f"warning: {message}")
            if options.command is None:
                demo.run()
            elif options.command == "predict":
                predicting.predict(options)
            else:
                getattr(commands, options.command)(options)
        sys.stdout.flush()
    except KeyboardInterrupt:
        resumable = options.command == "train" and commands.checkpoint_of(options.out).exists()
        _stop("interrupted." + " Run the same command with --resume to go on." * resumable, 130)
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())  # or Python's last flush would fail again
        _stop("the output was closed before everything was written.", 141)
    except MemoryError:
        _stop("out of memory. Try fewer --buckets or --dimensions, or a smaller file.")
    except OSError as error:
        _stop(f"{error.filename}: {error.strerror}." if error.filename else str(error))
    except (ValueError, RuntimeError, ImportError, pickle.UnpicklingError) as error:
        _stop(str(error))


def _stop(message: str, status: int = 1) -> NoReturn:
    tell(f"error: {message}")
    raise SystemExit(status)
