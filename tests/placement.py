"""Running a program that names no device on the one that `pytest --device` chose."""

import contextlib
import sys
from unittest import mock

import minitorch
from minitorch.backend import devices
from minitorch.ops.random import generator

chosen = "cpu"
_DECORATORS = {"minitorch.ops.api", "minitorch.backend.errors"}
_MAKERS = {"device", "options"}  # a function with one of these variables could have been told a device


def _module_of(frame):
    """Text that a test evaluates among a module's names is still the test's."""
    return "" if frame.f_code.co_filename == "<string>" else frame.f_globals.get("__name__", "")


class _OnlyForTheProgram(list):
    """A default device for the factories and constructors that a test calls, but not for minitorch's own calls.

    So an operation that makes a tensor and forgets the device of its input is found out.
    """

    def __getitem__(self, place):
        frame, entry = sys._getframe(1), None
        while (module := _module_of(frame)).startswith(("minitorch", "contextlib")):
            entry = entry if module in _DECORATORS else frame.f_code
            frame = frame.f_back
        arguments = entry.co_varnames[: entry.co_argcount + entry.co_kwonlyargcount + 2] if entry else ()
        if len(self) > 1 or not entry or entry.co_name == "__init__" or _MAKERS.intersection(arguments):
            return super().__getitem__(place)
        return devices.CPU


@contextlib.contextmanager
def on_the_chosen_device():
    """New tensors go there. They are filled from the CPU's random stream, which is the one that PyTorch matches."""
    if chosen == "cpu":
        yield
        return
    with (
        mock.patch.object(devices._defaults, "blocks", _OnlyForTheProgram([devices.resolve(chosen)])),
        mock.patch.object(generator, "default_generator_of", lambda place: minitorch.default_generator),
    ):
        yield
