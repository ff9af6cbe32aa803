"""`python -m minitorch` and `compat.install()`. Each case needs a process of its own."""

import multiprocessing
import os
import pickle
import subprocess
import sys
import textwrap
import zipfile
from pathlib import Path

import pytest

import minitorch
from minitorch import nn
from minitorch.compat import _shim

ROOT = Path(__file__).parents[2]


@pytest.fixture
def python(tmp_path):
    """Write `source` to course/main.py, and run Python with `arguments` in the folder above it."""
    (tmp_path / "course").mkdir()

    def run(source, *arguments):
        (tmp_path / "course" / "main.py").write_text(textwrap.dedent(source))
        command = [sys.executable, *(arguments or ("-m", "minitorch", "course/main.py"))]
        environment = os.environ | {"PYTHONPATH": str(ROOT)}
        return subprocess.run(command, cwd=tmp_path, env=environment, capture_output=True, text=True, timeout=100)

    return run


def printed(result):
    assert result.returncode == 0, result.stderr
    return result.stdout.splitlines()


def test_torch_is_minitorch_in_imports_metadata_and_print(python):
    source = """
        import importlib, importlib.metadata, importlib.util, sys
        print(importlib.util.find_spec("torch") is not None, importlib.util.find_spec("torch.nothing"))
        import torch.backends.cudnn as cudnn, torch.nn.functional as F, torch, minitorch
        from torch.optim.lr_scheduler import StepLR
        for name in ("nn.modules.linear", "utils.data.sampler", "utils.tensorboard", "cuda.amp", "backends.mps"):
            assert importlib.import_module(f"torch.{name}") is importlib.import_module(f"minitorch.{name}")
        from torch.utils.tensorboard.writer import SummaryWriter
        from torch.utils.benchmark import Timer
        from torch.distributions.relaxed_categorical import ExpRelaxedCategorical
        assert SummaryWriter is torch.utils.tensorboard.SummaryWriter and Timer is minitorch.utils.benchmark.Timer
        from torchvision.transforms import functional
        assert functional is minitorch.vision.transforms.functional
        assert torch is minitorch and F is minitorch.nn.functional and cudnn is minitorch.compat.backends.cudnn
        modules = {module for name, module in sys.modules.items() if "torch" in name}
        assert len({module.__file__ for module in modules}) == len(modules)
        assert all(module.__spec__.name == module.__name__ for module in modules)
        minitorch.compat.install()
        print(importlib.metadata.version("torch"), torch.__version__ > "2.9", torch.__version__ < (3,))
        x = torch.ones(2)
        print(x.shape, x.dtype, x.type(), type(x), type(x.shape), type(torch.nn.Parameter(x)))
        print(repr(x.max(0)).splitlines()[0])
    """
    assert printed(python(source)) == [
        "True None",
        "2.13.0+minitorch True True",
        "torch.Size([2]) torch.float32 torch.FloatTensor <class 'torch.Tensor'> <class 'torch.Size'> "
        "<class 'torch.nn.parameter.Parameter'>",
        "torch.return_types.max(",
    ]


@pytest.mark.parametrize(("program", "first_path"), [(["course/main.py"], "course"), (["-m", "course.main"], "")])
def test_a_program_gets_its_arguments_path_and_exit_status(python, tmp_path, program, first_path):
    source = "import sys, torch; print(__name__, torch.__name__, *sys.argv[1:]); print(sys.path[0]); sys.exit(3)"
    result = python(source, "-m", "minitorch", *program, "--check", "-m", "-h")
    words, path = result.stdout.splitlines()
    assert (result.returncode, words) == (3, "__main__ minitorch --check -m -h")
    assert Path(path).samefile(tmp_path / first_path)


@pytest.mark.parametrize("source", ["def f():\n    1 / 0\nf()", "def f(:"])
def test_a_traceback_is_the_one_that_python_prints(python, tmp_path, source):
    script = str(tmp_path.resolve() / "course" / "main.py")
    ours, plain = python(source, "-m", "minitorch", script), python(source, script)
    assert (ours.returncode, ours.stderr) == (1, plain.stderr)


def test_a_missing_script_is_named(python):
    assert "there is no file 'absent.py'" in python("", "-m", "minitorch", "absent.py").stderr


@pytest.mark.parametrize("method", multiprocessing.get_all_start_methods())
def test_workers_have_the_alias(python, method):
    source = f"""
        import torch

        class Names(torch.utils.data.Dataset):
            def __len__(self):
                return 1

            def __getitem__(self, index):
                return f"{{torch.__name__}} {{torch.int8}}"

        if __name__ == "__main__":
            print(*next(iter(torch.utils.data.DataLoader(Names(), num_workers=1, multiprocessing_context={method!r}))))
    """
    assert printed(python(source)) == ["minitorch torch.int8"]


def test_nothing_is_aliased_unless_asked_and_asking_late_is_an_error(python, tmp_path):
    source = """
        import minitorch.compat, minitorch.backends.cudnn, torch
        print(torch.__name__, minitorch.float32)
        minitorch.compat.install()
    """
    (tmp_path / "course" / "torch.py").touch()
    result = python(source, "course/main.py")
    assert result.stdout.split() == ["torch", "minitorch.float32"]
    assert "RuntimeError: minitorch cannot stand in for torch, which is already imported" in result.stderr


@pytest.mark.parametrize("flags", [[], ["--check"]])
def test_check_warns_about_mistakes(python, flags):
    source = """
        import torch
        scores = torch.randn(4, 3, requires_grad=True)
        torch.nn.functional.cross_entropy(scores.softmax(1), torch.zeros(4).long())
    """
    result = python(source, "-m", "minitorch", *flags, "course/main.py")
    assert (result.returncode, "main.py:4" in result.stderr) == (0, bool(flags))


def test_placeholders_exist_only_under_the_alias_and_refuse_to_be_used(python):
    source = """
        import importlib, importlib.util, minitorch
        print(hasattr(minitorch, "fx"), hasattr(minitorch.cuda, "Stream"), importlib.util.find_spec("minitorch.fx"))
        minitorch.compat.install()
        from minitorch.compat._placeholders import _PLACEHOLDERS, WORKING
        for path, names in [*((path, names.split()) for path, names in _PLACEHOLDERS.items()), *WORKING.items()]:
            module = importlib.import_module(f"torch.{path}".rstrip("."))
            assert all(hasattr(module, name) for name in names), path

        import torch
        from torch.distributed.tensor import DTensor
        from torch.nn.attention.flex_attention import flex_attention

        class Mine(DTensor):
            def method(self, other: DTensor | None) -> torch.futures.Future[int]: ...

        assert not isinstance(torch.ones(1), DTensor) and torch.finfo(torch.float8_e4m3fn).max == 448
        for use in (Mine, flex_attention, lambda: torch.ones(1).to(torch.float8_e5m2)):
            try:
                use()
            except NotImplementedError as error:
                print(str(error).partition(" by minitorch")[0])
    """
    assert printed(python(source, "course/main.py")) == [
        "False False None",
        "torch.distributed.tensor.DTensor is not supported",
        "torch.nn.attention.flex_attention.flex_attention is not supported",
        "torch.float8_e5m2 is not supported",
    ]


def test_what_is_stored_under_the_alias_loads_without_it(python, tmp_path):
    source = """
        import pickle, torch
        things = [torch.ones(1), torch.nn.Parameter(torch.ones(1)), torch.nn.Linear(1, 1), torch.Size([1])]
        print(torch.Tensor.__module__.partition(".")[0])
        open("autoray.py", "w").close()
        import sys; sys.path.insert(0, "."); import autoray
        print(type(things[0]).__module__, type(things[1]).__module__)
        open("plain", "wb").write(pickle.dumps(things))
        torch.save(things, "saved")
    """
    assert printed(python(source)) == ["minitorch", "torch torch.nn.parameter"]
    for things in (
        pickle.loads((tmp_path / "plain").read_bytes()),
        minitorch.load(tmp_path / "saved", weights_only=False),
    ):
        assert list(map(type, things)) == [minitorch.Tensor, nn.Parameter, nn.Linear, minitorch.Size]


@pytest.mark.parametrize("first", ["torch.nn.functional", "torchvision.models"])
def test_the_two_packages_lead_to_minitorch(python, tmp_path, first):
    for name in ("torch", "torchvision"):
        with zipfile.ZipFile(_shim.build_wheel(name, tmp_path)) as wheel:
            wheel.extractall(tmp_path / "course")
    (metadata,) = (tmp_path / "course").glob("torch-*+minitorch.dist-info/METADATA")
    assert "Private :: Do Not Upload" in metadata.read_text()
    source = f"import {first}, torch, torchvision; print(torch.__name__, torchvision.__name__, torch.ones(1).shape)"
    assert printed(python(source, "course/main.py")) == ["minitorch minitorch.vision torch.Size([1])"]


def test_they_are_not_installed_over_the_real_pytorch(python, tmp_path):
    (tmp_path / "torch.py").touch()
    result = python("", "-m", "minitorch", "--install-as-torch")
    assert (result.returncode, "The real torch is installed" in result.stderr) == (1, True)
