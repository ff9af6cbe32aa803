"""`python -m minitorch` and `compat.install()`. Each case needs a process of its own."""

import multiprocessing
import os
import subprocess
import sys
import textwrap
from pathlib import Path

import pytest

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
