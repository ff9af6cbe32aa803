"""Checks for one-line programs, which are written as text so that each is its own test id."""

import copy
import pickle
import warnings

import numpy as np
import pytest

import minitorch

from .oracle import builtin_class


def each(lines):
    return pytest.mark.parametrize("line", [line.strip() for line in lines.strip().splitlines()])


def evaluate(framework, line, **names):
    framework.manual_seed(0)
    with warnings.catch_warnings(action="error" if framework is minitorch else "ignore"):
        return eval(line, {"t": framework, "np": np, "copy": copy, "pickle": pickle, **names})


def assert_prints_alike(torch, line):
    assert repr(evaluate(minitorch, line)).replace("minitorch.", "torch.") == repr(evaluate(torch, line))


def assert_fails_alike(torch, line):
    with pytest.raises(Exception) as theirs:
        evaluate(torch, line)
    with pytest.raises(builtin_class(theirs.value)) as ours:
        evaluate(minitorch, line)
    assert str(ours.traceback[-1].statement).lstrip().startswith("raise")
