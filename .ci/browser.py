"""The checks under Pyodide. `record` runs natively, and `check` through pyodide.mjs with the file that it wrote.

python .ci/browser.py record ANSWERS
node .ci/pyodide.mjs FOLDER .ci/browser.py check ANSWERS
node .ci/pyodide.mjs FOLDER .ci/browser.py test [pytest's arguments]
"""

import json
import pickle
import runpy
import sys
import warnings
from pathlib import Path
from unittest import mock

import numpy as np
import pytest

import minitorch
from tests.ops.test_table import draw, pull_back, tensors
from tests.table import all_rows

# What the error says when a test needs threads, processes, or sizes of more than 32 bits.
LACKING = ("can't start new thread", "does not support processes", "_multiprocessing", "mkfifo", "Maximum allowed dim")


def answers():
    """The dtypes, values and gradients that each row of the op table gives, or the kind of its error."""
    for row in all_rows():
        for dtype in (row.dtype, "int32", "bool"):
            minitorch.manual_seed(0)
            inputs = tensors(minitorch, draw(row, "plain", dtype), "plain")
            try:
                outputs = row(minitorch, inputs)
                if inputs and all(x.requires_grad for x in inputs):
                    outputs += pull_back(minitorch, outputs, inputs)
            except Exception as error:
                yield f"{row.name} on {dtype}", type(error).__name__, []
            else:
                yield f"{row.name} on {dtype}", [str(x.dtype) for x in outputs], [x.tolist() for x in outputs]


def close(found, expected):
    found, expected = np.array(found), np.array(expected)
    if found.dtype.kind in "fc" and found.shape == expected.shape:
        return np.allclose(found, expected, rtol=1e-4, atol=1e-5, equal_nan=True)
    return np.array_equal(found, expected)


def check_the_op_table(path):
    native, wrong = pickle.loads(Path(path).read_bytes()), []
    for (name, kinds, values), (_, native_kinds, native_values) in zip(answers(), native, strict=True):
        if kinds != native_kinds or not all(map(close, values, native_values)):
            wrong.append(f"{name}: {kinds} {str(values)[:60]}, not {native_kinds} {str(native_values)[:60]}")
    assert not wrong, "\n".join(wrong)
    print(f"{len(native)} calls give the native answers")


def check_deep_graphs():
    for differentiate in (True, False):
        y = x = minitorch.ones(1, requires_grad=True)
        for step in range(20_000):
            y = y * 1 if step % 2 else y.view(1)
        if differentiate:
            y.backward()
            assert x.grad.item() == 1
        del y


def check_the_tour():
    """Without its plots, since PyPI has no matplotlib for Pyodide."""
    sys.modules["matplotlib"] = sys.modules["matplotlib.pyplot"] = mock.Mock()
    cells, names = json.loads(Path("docs/tour.ipynb").read_text(encoding="utf-8"))["cells"], {}
    for source in ("".join(cell["source"]) for cell in cells if cell["cell_type"] == "code"):
        exec(source, names)


def check_the_bigram_demo():
    sys.argv = ["bigram"]
    try:
        runpy.run_module("minitorch.examples.bigram", run_name="__main__")
    except SystemExit as stop:
        assert not stop.code


def check_the_alias_and_its_loader():
    minitorch.compat.install()
    import torch
    import torchvision

    assert torch is minitorch and torchvision.models.squeezenet1_1()(torch.ones(1, 3, 32, 32)).shape == (1, 1000)
    loader = torch.utils.data.DataLoader(range(3), batch_size=2, num_workers=2, persistent_workers=True)
    with warnings.catch_warnings(record=True) as said:
        warnings.simplefilter("always")
        assert [batch.tolist() for _ in range(2) for batch in loader] == [[0, 1], [2]] * 2
    assert ["without the workers" in str(each.message) for each in said] == [True]


class SkipWhatABrowserLacks:
    @pytest.hookimpl(wrapper=True)
    def pytest_runtest_makereport(self, item, call):
        report = yield
        if report.failed and any(words in str(call.excinfo.value) for words in LACKING):
            report.outcome, report.longrepr = "skipped", (str(item.path), 0, "needs what a browser lacks")
        return report


if __name__ == "__main__":
    command, *arguments = sys.argv[1:]
    if command == "record":
        Path(*arguments).write_bytes(pickle.dumps(list(answers())))
    elif command == "check":
        check_the_op_table(*arguments)
        check_deep_graphs()
        check_the_tour()
        check_the_bigram_demo()
        check_the_alias_and_its_loader()
    else:
        options = ["-p", "no:cacheprovider", "-p", "no:faulthandler", "--capture=sys", "-q"]
        options += ["-W", "ignore::tqdm.TqdmMonitorWarning"]
        sys.exit(pytest.main([*options, *arguments], plugins=[SkipWhatABrowserLacks()]))
