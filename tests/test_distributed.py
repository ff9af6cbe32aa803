"""minitorch.distributed and DistributedDataParallel, in real MPI jobs."""

import re
import sys

import numpy as np
import pytest

import minitorch
from minitorch import distributed, nn
from minitorch.examples import bigram, digits
from minitorch.examples.bigram.cli import main as bigram_main
from minitorch.utils.data import DistributedSampler
from tests.launching import ROOT, launch
from tests.project.test_docs import examples

CHECKS = re.findall(r"^def (check_\w+)", (ROOT / "tests" / "rank_checks.py").read_text(encoding="utf-8"), re.MULTILINE)
QUERIES = ROOT / "examples" / "bigram" / "queries.tsv"


@pytest.mark.parametrize("ranks", [2, 3])
def test_checks_on_every_rank(ranks):
    job = launch(ranks, "-m", "tests.rank_checks", *CHECKS)
    assert (job.returncode, job.stdout.split()) == (0, CHECKS), job.stderr


def launch_with_fault(fault, seconds=600):
    """Rank 1 does `fault` while rank 0 waits for it."""
    program = f"""
import datetime, os, signal, sys, time, minitorch, minitorch.distributed as dist
dist.init_process_group()
dist.destroy_process_group()  # so that a slow start does not count against the timeout
dist.init_process_group(timeout=datetime.timedelta(seconds={seconds}))
if dist.get_rank() == 1:
    {fault}
dist.all_reduce(minitorch.ones(2))
print("went on")
"""
    return launch(2, "-c", program)


@pytest.mark.parametrize(
    ("fault", "message"),
    [
        ("raise KeyError('lost')", "Rank 1 is ending the job. It raised KeyError"),
        ("sys.exit(0)", "rank 1 is about to exit"),
        ("dist.destroy_process_group(); sys.exit(3)", "rank 1 is about to exit"),
        ("from mpi4py import MPI; MPI.Finalize()", "rank 1 is about to exit"),
        ("dist.all_reduce(minitorch.ones(3))", "float32[2]; rank 1 is about to all_reduce (SUM) float32[3]"),
    ],
)
def test_a_failing_rank_ends_the_job(fault, message):
    job = launch_with_fault(fault)
    assert job.returncode != 0 and message in job.stderr and "went on" not in job.stdout


@pytest.mark.parametrize("ranks", [(0, 1), (1,)])
def test_a_program_may_finalize_mpi_itself(ranks):
    program = f"""
import minitorch, minitorch.distributed as dist
from mpi4py import MPI
dist.init_process_group()
dist.all_reduce(minitorch.ones(2))
if dist.get_rank() in {ranks}:
    MPI.Finalize()
    try:
        dist.barrier()
    except RuntimeError as error:
        print(error, flush=True)
    dist.destroy_process_group()
"""
    job = launch(2, "-c", program)
    assert (job.returncode, job.stderr, job.stdout.count("after MPI.Finalize()")) == (0, "", len(ranks))


def test_a_stuck_rank_ends_the_job_at_the_timeout():
    job = launch_with_fault("time.sleep(600)", seconds=0.2)
    assert job.returncode != 0 and "Rank 0 waited 0.2 s" in job.stderr


@pytest.mark.parametrize("fault", ["os.kill(os.getpid(), signal.SIGKILL)", "os._exit(0)"])
def test_a_killed_rank_ends_the_job(fault):
    job = launch_with_fault(f"print('dying', flush=True); {fault}")  # this launcher's exit status tells nothing
    assert job.stdout.split()[:1] == ["dying"] and "went on" not in job.stdout


def test_a_rank_that_never_joins_ends_the_job_at_the_timeout():
    program = """
import datetime, os, minitorch.distributed as dist
if os.environ["PMI_RANK"] == "0":
    dist.init_process_group(timeout=datetime.timedelta(seconds=1))
"""
    job = launch(2, "-c", program)
    assert job.returncode != 0 and "Timeout" in job.stderr


def test_outside_a_job():
    assert not distributed.is_initialized() and not distributed.is_mpi_launched()
    for call in (
        distributed.init_process_group,
        distributed.get_rank,
        lambda: DistributedSampler(range(4)),
        lambda: nn.parallel.DistributedDataParallel(nn.Linear(1, 1)),
    ):
        with pytest.raises(ValueError, match="mpiexec -n 2"):
            call()


def test_without_mpi4py(monkeypatch):
    monkeypatch.setitem(sys.modules, "mpi4py.MPI", None)
    with pytest.raises(ImportError, match=r"pip install .*\[mpi\]"):
        distributed.init_process_group(world_size=1)
    assert not distributed.is_initialized()


def assert_one_bar_and_one_file(job, folder):
    assert job.returncode == 0, job.stderr
    assert len(re.findall(r" 0/\d+ \[", job.stderr)) == 1
    assert [path.name for path in folder.iterdir()] == ["two"]


def test_two_ranks_train_the_same_classifier_as_one(tmp_path):
    arguments = ["train", str(QUERIES), "--epochs", "1", "--batch-size", "269", "--out"]  # the last batch has one text
    job = launch(2, "-m", "minitorch.examples.bigram", *arguments, tmp_path / "two")
    assert_one_bar_and_one_file(job, tmp_path)
    assert job.stderr.count("Saved") == 1
    bigram_main([*arguments, str(tmp_path / "one")])
    one, two = bigram.load(tmp_path / "one"), bigram.load(tmp_path / "two")
    assert two.history[0]["loss"] == pytest.approx(one.history[0]["loss"], abs=1e-5)
    np.testing.assert_allclose(two.model.head.weight.detach(), one.model.head.weight.detach(), atol=1e-4)


def test_two_ranks_train_the_same_digit_reader_as_one(tmp_path):
    arguments = ["--epochs", "1", "--batch-size", "333", "--out"]
    job = launch(2, "-m", "minitorch.examples.digits", *arguments, tmp_path / "two")
    assert_one_bar_and_one_file(job, tmp_path)
    assert job.stdout.count("Accuracy") == 1
    digits.main([*arguments, str(tmp_path / "one")])
    one, two = minitorch.load(tmp_path / "one"), minitorch.load(tmp_path / "two")
    np.testing.assert_allclose(two["9.bias"], one["9.bias"], atol=1e-4)


def test_the_manuals_program_learns_the_same_with_two_ranks(tmp_path, monkeypatch):
    ((_, program),) = examples(ROOT / "docs" / "distributed.md")
    job = launch(2, "-c", program.replace('"line.pt"', repr(str(tmp_path / "two.pt"))))
    assert job.returncode == 0, job.stderr
    monkeypatch.chdir(tmp_path)
    exec(program, {})
    one, two = minitorch.load("line.pt"), minitorch.load("two.pt")
    np.testing.assert_allclose(one["weight"], [[2, -3]], atol=0.01)
    np.testing.assert_allclose(two["weight"], one["weight"], atol=1e-5)
