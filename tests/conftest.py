import pytest
from hypothesis import settings

import minitorch
from minitorch.kernels.linear import matmul
from minitorch.transforms.capture import names

from . import placement, stand_in

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=50)
settings.load_profile("seeded")


def pytest_addoption(parser):
    parser.addoption("--device", default="cpu", help="run the tests that can on cuda[:N] or stand-in[:N]")
    parser.addoption("--no-skips", action="store_true", help="fail if a test skips for want of an oracle or extra")


def pytest_configure(config):
    name, colon, index = config.getoption("--device").partition(":")
    if name == "stand-in":
        if not stand_in.kernels.COMPILER:
            raise pytest.UsageError("The stand-in needs a C++ compiler, c++, to run the CUDA kernels.")
        stand_in.install()
        names._LIBRARIES += (f"{stand_in.__name__}.",)  # so that capture takes it for CuPy, not for the user's code
    placement.chosen = name.replace("stand-in", "cuda") + colon + index


def pytest_collection_modifyitems(config, items):
    """Leave out the tests that need a GPU, or on a GPU those that would use only the CPU."""

    def moves(item):
        return "device" in item.fixturenames or ("torch" in item.fixturenames and hasattr(item.module, "assert_agrees"))

    def fits(item):
        needs = {"gpu", "stand_in_log"}.intersection(item.fixturenames)
        if placement.chosen == "cpu":
            return not needs
        return moves(item) and ("stand_in_log" not in needs or config.getoption("--device").startswith("stand-in"))

    config.hook.pytest_deselected(items=[item for item in items if not fits(item)])
    items[:] = filter(fits, items)


def pytest_sessionfinish(session):
    skipped = session.config.pluginmanager.get_plugin("terminalreporter").stats.get("skipped")
    if skipped and session.config.getoption("--no-skips"):
        session.exitstatus = pytest.ExitCode.TESTS_FAILED


@pytest.fixture(scope="session")
def device():
    return placement.chosen


@pytest.fixture
def gpu(device):
    """The device, for a test that makes no sense on the CPU."""
    return device


@pytest.fixture
def stand_in_log(gpu):
    """The stand-in's count of transfers and waits, for a test that needs it or its two devices."""
    with stand_in.runtime.logged() as log:
        yield log


@pytest.fixture(scope="session")
def torch():
    """The oracle."""
    oracle = pytest.importorskip("torch")
    oracle.backends.opt_einsum.enabled = False  # if that is installed, it raises its own kinds of error
    return oracle


@pytest.fixture(autouse=True)
def seeded():
    minitorch.manual_seed(0)


@pytest.fixture
def set_threads():
    """`set_num_threads`, for the length of a test."""
    former = minitorch.get_num_threads()
    yield minitorch.set_num_threads
    minitorch.set_num_threads(former)


@pytest.fixture
def many_cores(monkeypatch):
    """Products are cut up as on a machine with this many cores."""
    monkeypatch.setattr(matmul, "_CORES", 12)
    monkeypatch.setattr(matmul, "_plan", matmul._plan.__wrapped__)
    return 12
