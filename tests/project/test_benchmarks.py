"""The benchmarks compare like with like, and say so when they cannot. Nothing here depends on a time."""

import itertools
import runpy
from pathlib import Path

import pytest

import minitorch
from benchmarks import growth, other_workloads, steps, table, workloads
from benchmarks.arguments import by_name
from benchmarks.contestant import ALL_WORKLOADS, CHECKED_STEPS
from benchmarks.race import LOSS_TOLERANCE, OURS, PYTORCH, RIVALS, Race

PLAIN = OURS[1]


@pytest.fixture(autouse=True)
def in_the_repository(monkeypatch):
    monkeypatch.chdir(Path(__file__).parents[2])


@pytest.fixture
def race_against(tmp_path, monkeypatch):
    """A race on `tiny_mlp` against a package called torch, which has the given source."""

    def run(source):
        (tmp_path / "torch.py").write_text(source)
        monkeypatch.setenv("PYTHONPATH", str(tmp_path))
        return Race("tiny_mlp", [PLAIN, PYTORCH], rounds=1)

    return run


def test_each_workload_has_a_name_of_its_own():
    assert len(by_name(ALL_WORKLOADS)) == len(ALL_WORKLOADS)


@pytest.mark.filterwarnings("ignore::UserWarning")  # a held-out step is free to run plain
@pytest.mark.parametrize("name", by_name(other_workloads.WORKLOADS))
def test_a_held_out_workload_reaches_pytorchs_loss(name, torch):
    def loss(framework, wrap=lambda step: step):
        framework.manual_seed(0)
        step, batches = runpy.run_path(other_workloads.__file__)[name](framework)
        step = wrap(step)
        return [step(*batch).item() for batch in itertools.islice(itertools.cycle(batches), CHECKED_STEPS)][-1]

    assert [loss(minitorch), loss(minitorch, minitorch.capture)] == pytest.approx([loss(torch)] * 2, rel=LOSS_TOLERANCE)


@pytest.mark.parametrize(
    ("source", "reason"),
    [
        ("import no_such_package", "not installed: no_such_package"),
        ("raise OSError('no compiler\\nSome advice')", "failed: OSError: no compiler"),
        ("raise SystemExit(3)", "ended with status 3"),
    ],
)
def test_a_rival_that_cannot_run_is_a_blank_with_its_reason(race_against, source, reason):
    race = race_against(source)
    _, ours, theirs = table.results(race)
    assert theirs.endswith(f"-  {reason}")
    assert f"{race.figure(PLAIN, 'loss'):#.5g}" in ours
    assert table.mean_speed([race], PLAIN, PYTORCH) == "-"
    assert not list(race.faults())


@pytest.mark.parametrize(("seed", "faults"), [(0, 0), (1, 1)])
def test_a_loss_that_differs_is_a_fault(race_against, seed, faults):
    race = race_against(f"""
import minitorch
from minitorch import nn, optim, randint, randn
def manual_seed(_): minitorch.manual_seed({seed})
""")
    assert not race.failures
    assert len(list(race.faults())) == faults


def test_a_failure_of_ours_is_a_fault():
    (fault,) = Race("tiny_mlp", [PLAIN], rounds=1, device="abacus").faults()
    assert fault.startswith("tiny_mlp, minitorch, no Numba: failed")


def test_the_chart_has_a_bar_or_a_reason_for_each_entrant(race_against):
    figure = pytest.importorskip("matplotlib.figure").Figure()
    from benchmarks import chart

    race, axes = race_against("import no_such_package"), figure.add_subplot()
    chart.draw_panel(axes, race, chart.memory_bar)
    peak = race.figure(PLAIN, "peak")
    assert [bar.get_width() for bar in axes.patches] == [peak, 0]
    assert [text.get_text() for text in axes.texts] == [f"{peak:.0f}", "not installed"]


def test_options_choose_the_workloads_and_the_rivals():
    usual, chosen = steps.parse([]), steps.parse(["--others", "--rivals", "jax,torch"])
    assert (usual.suite, usual.rivals) == (workloads, RIVALS)
    assert (chosen.suite, [rival.label for rival in chosen.rivals]) == (other_workloads, ["PyTorch", "JAX jit"])


@pytest.mark.parametrize("argv", [["nothing"], ["--rivals", "nothing"], ["--python", "nothing"], ["--rounds", "0"]])
def test_a_wrong_argument_is_named(argv, capsys):
    with pytest.raises(SystemExit):
        steps.parse(argv)
    assert argv[-1] in capsys.readouterr().err.splitlines()[-1]


@pytest.mark.parametrize("workload", workloads.DENSE, ids=lambda each: each.__name__)
def test_growth_makes_ten_times_the_batch(workload):
    _, batches = workload(minitorch)
    assert [len(part) for part in growth.tenfold(minitorch, batches)] == [10 * len(part) for part in batches[0]]
