import pytest

from minitorch.kernels.dispatch import Kernel


@pytest.fixture(params=["numpy", "native"])
def runner(request, monkeypatch):
    """Each of the two ways to run a program."""
    if request.param == "native":
        pytest.importorskip("numba")
    monkeypatch.setattr(Kernel, "enabled", request.param == "native")
    return request.param
