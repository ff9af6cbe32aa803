"""`utils.benchmark`, on a clock that only the timed statement moves."""

import importlib
import itertools
import pickle

import pytest

import minitorch
from minitorch.utils import benchmark


class Clock:
    def __init__(self, *steps):
        self.now, self.steps = 0.0, itertools.cycle(steps)

    def run(self):
        self.now += next(self.steps)

    def timer(self, module=benchmark):
        return module.Timer("clock.run()", timer=lambda: self.now, globals={"clock": self})


@pytest.fixture
def theirs(torch):
    return importlib.import_module("torch.utils.benchmark")


def measured(module, times, number=1, stmt="a + b", setup="pass", **task):
    return module.Measurement(number, times, module.TaskSpec(stmt, setup, **task))


def test_timeit_warms_up_and_divides_by_the_runs():
    result = Clock(100, 100, 1, 2, 3, 6).timer().timeit(4)
    assert (result.raw_times, result.times, result.stmt) == ([12], [3], "clock.run()")
    assert pickle.loads(pickle.dumps(result)) == result


def test_blocks_are_timed_until_there_are_enough():
    heard = []
    result = Clock(2**-12).timer().blocked_autorange(lambda *block: heard.append(block), min_run_time=1)
    assert heard == [(10, 10 * 2**-12)] * 410 and result.times == [2**-12] * 410


def test_unsteady_times_are_measured_for_longer():
    assert Clock(1).timer().adaptive_autorange().times == [1] * 4
    unsteady = Clock(1, 3).timer().adaptive_autorange(max_run_time=19)
    assert len(unsteady.times) == 10 and "WARNING: The IQR is 100.0%" in repr(unsteady)


def test_the_statement_sees_torch_its_setup_and_its_threads():
    seen, before = [], minitorch.get_num_threads()
    names = {"seen": seen}
    statement = """
        seen.append((torch.get_num_threads(), x.item()))
    """
    benchmark.Timer(statement, "x = torch.ones(1)", globals=names, num_threads=before + 1).timeit(1)
    assert seen == [(before + 1, 1)] * 3 and list(names) == ["seen"]
    with pytest.raises(ZeroDivisionError):
        benchmark.Timer("1 / 0", num_threads=before + 1).blocked_autorange()
    assert minitorch.get_num_threads() == before


@pytest.mark.parametrize(
    ("times", "options"),
    [
        ([1e-3], {"number": 100}),
        ([2, 2.1, 2.2], {"number": 1000, "setup": "x = 1", "label": "L", "sub_label": "S", "description": "D"}),
        ([1, 1.01, 1.02, 1.03], {"number": 10, "stmt": "a\nb", "setup": "c\nd", "sub_label": "S", "num_threads": 2}),
        ([1, 1.001, 1.002] * 9, {"number": 10**7, "sub_label": "S"}),
        ([1, 1.001, 1.002] * 9, {}),
    ],
)
def test_a_measurement_agrees(theirs, times, options):
    ours, expected = (measured(module, times, **options) for module in (benchmark, theirs))
    assert repr(ours).splitlines()[1:] == repr(expected).splitlines()[1:]
    for name in ("times", "mean", "median", "iqr", "significant_figures", "has_warnings", "title"):
        assert getattr(ours, name) == pytest.approx(getattr(expected, name))


@pytest.mark.parametrize(
    "call", ["", "trim_significant_figures()", "highlight_warnings()", "colorize()", "colorize(rowwise=True)"]
)
def test_tables_agree(theirs, call):
    rows = [
        (1.234e-6, 1.001, {"label": "mm", "sub_label": "[1, 1]"}),
        (3.4567e-4, 1.2, {"label": "mm", "sub_label": "[100, 1000]"}),
        (2e-2, 1.01, {"env": "old"}),
        (2.1e-2, 1.01, {"env": "recent"}),
        (6e-2, 1.01, {"env": "recent", "stmt": "c"}),
    ]

    def lines(module):
        results = [
            measured(module, [time * cost * drift**k for k in range(4)], description=name, num_threads=threads, **task)
            for time, drift, task in rows
            for name, cost in [("mul/sum", 1), ("bmm", 13)]
            for threads in (4, 1)
        ]
        table = module.Compare(results[:-1] + results[:2])
        if call:
            eval(f"table.{call}")
        if "warnings" in call:  # the footnote is worded differently, and PyTorch shifts unmarked times by a space
            return [line.split() for line in str(table).splitlines() if not line.startswith("(!")]
        return str(table).split("\n")

    assert lines(benchmark) == lines(theirs)


@pytest.mark.parametrize(
    ("call", "error", "words"),
    [
        (lambda: benchmark.Timer(print), ValueError, "strings"),
        (lambda: benchmark.Timer(language="c++"), NotImplementedError, "language"),
        (lambda: benchmark.Timer(num_threads=0), ValueError, "num_threads"),
        (lambda: benchmark.Timer().timeit(0), ValueError, "number"),
        (lambda: benchmark.Compare([benchmark.Timer()]), ValueError, "not a Timer"),
    ],
)
def test_mistakes_are_explained(call, error, words):
    with pytest.raises(error, match=words):
        call()
