import pytest
from hypothesis import settings

import minitorch

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=50)
settings.load_profile("seeded")


def pytest_addoption(parser):
    parser.addoption("--device", default="cpu", help="where the tests that take a device put their tensors")
    parser.addoption("--no-skips", action="store_true", help="fail if a test skips for want of an oracle or extra")


def pytest_sessionfinish(session):
    skipped = session.config.pluginmanager.get_plugin("terminalreporter").stats.get("skipped")
    if skipped and session.config.getoption("--no-skips"):
        session.exitstatus = pytest.ExitCode.TESTS_FAILED


@pytest.fixture
def device(request):
    return request.config.getoption("--device")


@pytest.fixture(scope="session")
def torch():
    """The oracle."""
    return pytest.importorskip("torch")


@pytest.fixture(autouse=True)
def seeded():
    minitorch.manual_seed(0)
