"""The recorded cases, which check PyTorch's and TensorFlow's answers without either installed.

Values, shapes and dtypes must agree, and where the answer is an exception, its builtin class. TensorFlow's cases
compare only the kind of dtype, and accept any builtin error that names a bad value, type or index.
"""

import importlib
import json
import re
import warnings
from pathlib import Path

import numpy as np
import pytest

from ..recorded import autograd_cases, basic_cases, tensor_cases, tf_cases, training_cases

PYTORCH_CASES = (basic_cases, tensor_cases, autograd_cases, training_cases)
REFUSALS = {"ValueError", "TypeError", "IndexError", "RuntimeError"}
TOLERANCE = {"float16": 5e-3, "float64": 1e-7, "complex128": 1e-7}


def plain(value):
    """`value` as JSON: tensors become their dtype, shape and entries."""
    if hasattr(value, "row_splits"):
        return {"dtype": dtype_name(value), "ragged": plain(value.to_list())}
    if hasattr(value, "dtype") and not isinstance(value, np.generic):
        if hasattr(value, "detach"):
            value = value.detach()
        entries = value.tolist() if hasattr(value, "tolist") else np.asarray(value.numpy()).tolist()
        return {"dtype": dtype_name(value), "shape": [int(n) for n in value.shape], "entries": plain(entries)}
    if isinstance(value, dict):
        return {"dict": [[str(key), plain(item)] for key, item in value.items()]}
    if isinstance(value, (list, tuple)):
        return [plain(item) for item in value]
    if isinstance(value, np.generic):
        return plain(value.item())
    if isinstance(value, complex):
        return [value.real, value.imag]
    if isinstance(value, bytes):
        return value.decode()
    if value is None or isinstance(value, (bool, int, float)):
        return value
    return str(value).replace("minitorch.", "torch.")


def dtype_name(tensor):
    found = re.search(r"(b?float|u?int|complex)\d+|bool", str(tensor.dtype))
    return found.group() if found else "string"


def outcome(case, module):
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", UserWarning)
            return {"value": plain(case(module))}
    except Exception as error:
        builtin = [kind.__name__ for kind in type(error).__mro__ if kind.__module__ == "builtins"]
        return {"raises": builtin[:-3] or ["Exception"], "message": str(error)[:200]}


def difference(got, want, loose, tolerance=2e-4):
    """Where `got` first departs from `want`, or None."""
    if isinstance(want, dict) and isinstance(got, dict) and got.keys() == want.keys():
        if "dtype" in want:
            names = [side["dtype"].rstrip("0123456789") if loose else side["dtype"] for side in (got, want)]
            if names[0] != names[1]:
                return f"dtype {got['dtype']}, expected {want['dtype']}"
            tolerance = tolerance if loose else TOLERANCE.get(want["dtype"], tolerance)
        pairs = [(key, got[key], want[key]) for key in want if key != "dtype"]
    elif isinstance(want, list) and isinstance(got, list) and len(got) == len(want):
        pairs = [(index, *pair) for index, pair in enumerate(zip(got, want))]
    elif isinstance(want, float) and isinstance(got, (int, float)):
        close = np.isclose(got, want, rtol=tolerance, atol=tolerance / 10, equal_nan=True)
        return None if close else f"{got}, expected {want}"
    else:
        return None if got == want else f"{str(got)[:80]}, expected {str(want)[:80]}"
    for key, ours, theirs in pairs:
        if found := difference(ours, theirs, loose, tolerance):
            return f"[{key}] {found}"
    return None


def verdict(got, want, loose):
    if "raises" in want:
        accepted = REFUSALS if loose else set(want["raises"][:1])
        raised = got.get("raises", [])
        refused = accepted & set(raised) and (raised[0] != "NotImplementedError" or raised == want["raises"])
        return (
            None if refused else f"expected {' or '.join(sorted(accepted))}, got {raised[0] if raised else 'a result'}"
        )
    if "raises" in got:
        return f"{got['raises'][0]}: {got['message']}"
    return difference(got["value"], want["value"], loose)


def cases(file, framework):
    answers = json.loads(Path(file.__file__).with_suffix(".json").read_text(encoding="utf-8"))
    return [pytest.param(getattr(file, name), framework, answer, id=name) for name, answer in answers.items()]


@pytest.mark.parametrize(
    ("case", "framework", "answer"),
    [case for file in PYTORCH_CASES for case in cases(file, "minitorch")] + cases(tf_cases, "minitorch.tf"),
)
def test_case_gives_the_recorded_answer(case, framework, answer):
    got = outcome(case, importlib.import_module(framework))
    assert verdict(got, answer, loose=framework.endswith(".tf")) is None
