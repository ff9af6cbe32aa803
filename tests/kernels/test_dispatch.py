"""When a fast form runs, and when its reference does."""

import functools
import importlib
import inspect
import signal
from pathlib import Path

import numpy as np
import pytest

import minitorch
from minitorch.kernels import dispatch
from minitorch.kernels.dispatch import Kernel
from minitorch.kernels.elementwise import activations

X = np.zeros(3)
KERNELS = Path(dispatch.__file__).parent
FORMS = sorted(
    f"{file.parent.name}.{file.stem}" for form in ("numba", "cuda") for file in KERNELS.glob(f"*/*_{form}.py")
)


@pytest.fixture
def kernel_of(monkeypatch):
    """Makes kernels that say which of the two ran, with the switches and the clocks as in a new process."""
    monkeypatch.delenv("MINITORCH_FAST", raising=False)
    monkeypatch.setattr(Kernel, "enabled", True)
    monkeypatch.setattr(Kernel, "total_seconds", 0.0)
    monkeypatch.setattr(dispatch, "_has_numba", functools.cache(lambda: True))

    def make(**options):
        kernel = dispatch.kernel(**options)(lambda x: "reference")
        kernel.numba = lambda x: "numba" if x.ndim == 1 else NotImplemented
        return kernel

    return make


def test_a_fast_form_waits_until_its_reference_and_all_the_others_have_had_work(kernel_of):
    busy, idle = kernel_of(), kernel_of()
    busy.count(2 * dispatch.KERNEL_SECONDS)
    assert not busy.loaded
    busy.count(dispatch.LOADING_SECONDS)
    idle.count(dispatch.KERNEL_SECONDS / 2)
    assert (busy(X), idle(X)) == ("numba", "reference")


def test_once_numba_is_loaded_a_fast_form_waits_only_for_its_own_reference(kernel_of):
    assert dispatch.numba_works()
    kernel = kernel_of()
    kernel.count(dispatch.KERNEL_SECONDS / 2)
    assert not kernel.loaded
    kernel.count(dispatch.KERNEL_SECONDS)
    assert kernel(X) == "numba"


def test_the_environment_can_wake_every_fast_form(kernel_of, monkeypatch):
    monkeypatch.setenv("MINITORCH_FAST", "1")
    assert kernel_of()(X) == "numba"


def test_a_fast_form_chosen_by_size_runs_at_once_unless_it_declines_or_is_switched_off(kernel_of):
    kernel = kernel_of(when=lambda x: x.size >= 3)
    assert (kernel(X), kernel(X[:2]), kernel(X[None])) == ("numba", "reference", "reference")
    minitorch.set_fast_kernels(False)
    assert kernel(X) == "reference"


@pytest.mark.parametrize("name", FORMS)
def test_every_numba_and_cuda_kernel_is_named_by_its_reference(name):
    (folder, stem), form = name.split("."), name.rpartition("_")[2]
    if form == "numba":
        pytest.importorskip("numba")
    fast = importlib.import_module(f"minitorch.kernels.{name}")
    naming = [file for file in (KERNELS / folder).glob("*.py") if f'".{stem}"' in file.read_text(encoding="utf-8")]
    references = [importlib.import_module(f"minitorch.kernels.{folder}.{file.stem}") for file in naming]
    functions = [x for x in vars(fast).values() if inspect.isfunction(x) and x.__module__ == fast.__name__]
    public = {x for x in functions if not x.__name__.startswith("_")}
    assert public
    named = {getattr(x, form) for module in references for x in vars(module).values() if isinstance(x, Kernel)}
    assert public == {x for x in named if x and x.__module__ == fast.__name__}


def test_ctrl_c_waits_until_numba_has_loaded(monkeypatch):
    loaded, kernel = [], Kernel(activations.large_relu.reference, activations.large_relu.modules, None)

    def load():
        signal.raise_signal(signal.SIGINT)
        loaded.append(True)

    monkeypatch.setattr(dispatch, "_has_numba", load)
    former = signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        with pytest.raises(KeyboardInterrupt):
            kernel.numba(X)
    finally:
        restored = signal.signal(signal.SIGINT, former)
    assert loaded
    assert restored is signal.default_int_handler


def test_numba_with_its_compiler_switched_off_counts_as_missing(monkeypatch):
    config = pytest.importorskip("numba").config
    assert dispatch._has_numba.__wrapped__()
    monkeypatch.setattr(config, "DISABLE_JIT", 1)
    assert not dispatch._has_numba.__wrapped__()


@pytest.mark.parametrize(
    ("module", "error"), [(".moved_away", ModuleNotFoundError), ("minitorch.kernels.dispatch", AttributeError)]
)
def test_a_kernel_that_is_named_and_missing_is_an_error(module, error):
    with pytest.raises(error):
        _ = dispatch.kernel(cuda=module)(activations.large_relu.reference).cuda
