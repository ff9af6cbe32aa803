"""The machine code on disk is used, but never trusted."""

import os

import numpy as np
import pytest

from ..scripts import forking, output_of

numba = pytest.importorskip("numba")


def halve(x):
    return x[0] / 2 if x.itemsize == 4 else -x[0] / 2


@pytest.fixture
def run(monkeypatch, tmp_path):
    """Calls `halve` for two dtypes as a new process would, checks the results, and says how many were compiled."""
    from minitorch.kernels.machine.compiling import compiled

    monkeypatch.setattr(numba.config, "CACHE_DIR", str(tmp_path))

    def run():
        function = compiled(halve)
        assert [function(np.full(1, 3, dtype)) for dtype in "fd"] == [1.5, -1.5]
        return sum(function.stats.cache_misses.values())

    return run


def cut(first, second):
    return first[: len(first) // 2], b""


def swap(first, second):
    return second, first


def flip_a_bit(*contents):
    return [each[:2000] + bytes([each[2000] ^ 1]) + each[2001:] for each in contents]


@pytest.mark.parametrize("damage", [cut, swap, flip_a_bit])
def test_damaged_files_are_compiled_and_written_again(run, tmp_path, damage):
    assert (run(), run()) == (2, 0)
    files = [path for path in tmp_path.rglob("*") if path.is_file()]
    for file, contents in zip(files, damage(*(file.read_bytes() for file in files)), strict=True):
        file.write_bytes(contents)
    assert (run(), run()) == (2, 0)


def test_code_from_other_sources_is_replaced(run, tmp_path, monkeypatch):
    run()
    monkeypatch.setattr("minitorch.kernels.machine.cache._ORIGIN", bytes(32))
    assert (run(), run(), len(list(tmp_path.rglob("*.kernel")))) == (2, 0, 2)


def test_files_that_can_be_neither_read_nor_written_are_left(run, tmp_path):
    run()
    for file in list(tmp_path.rglob("*.kernel")):
        file.unlink()
        file.mkdir()
    assert (run(), run()) == (2, 2)


def test_no_folder_can_be_written(run, monkeypatch):
    def refuse(*args, **kwargs):
        raise PermissionError

    monkeypatch.setattr(os, "makedirs", refuse)
    assert (run(), run()) == (2, 2)


@forking
def test_a_full_disk_and_then_a_first_and_a_second_run(tmp_path):
    script = """
import os, resource, minitorch
from numba.core import event
if "FULL" in os.environ:
    resource.setrlimit(resource.RLIMIT_FSIZE, (4096, 4096))
with event.install_recorder("numba:compile") as compilations:
    print(int((minitorch.ones(300, 300) @ minitorch.ones(300, 300)).relu().sum()), bool(compilations.buffer))
"""
    settings = {"NUMBA_CACHE_DIR": str(tmp_path), "MINITORCH_FAST": "1", "PYTHONDONTWRITEBYTECODE": "1"}
    outputs = [output_of(tmp_path, script, **settings, **more) for more in ({"FULL": "1"}, {}, {})]
    assert outputs == [f"{300**3} True", f"{300**3} True", f"{300**3} False"]
