"""`python -m minitorch --install-as-torch`: two tiny packages, named torch and torchvision, that lead to minitorch.

They are built here and handed to pip, which then fetches no PyTorch for a library that asks for it. PyPI would refuse
them twice over: their versions have a local part, and their classifier is private.
"""

from __future__ import annotations

import base64
import hashlib
import importlib.metadata
import importlib.util
import subprocess
import sys
import tempfile
import zipfile
from pathlib import Path

from .. import vision
from . import version

_VERSIONS = {"torch": str(version.__version__), "torchvision": vision.__version__}

# They do not require minitorch, because pip would then look for it on PyPI, where it is someone else's.
_METADATA = """\
Metadata-Version: 2.1
Name: {name}
Version: {version}
Summary: Not PyTorch. It makes `import {name}` give minitorch.
Classifier: Private :: Do Not Upload
"""
_WHEEL = "Wheel-Version: 1.0\nGenerator: minitorch\nRoot-Is-Purelib: true\nTag: py3-none-any\n"
_MODULE = '''\
"""Not PyTorch: importing this gives minitorch. `pip uninstall torch torchvision` removes it."""

import importlib
import sys

try:
    import minitorch.compat
except ImportError as error:
    remedy = "Install minitorch again, or remove this with: pip uninstall torch torchvision"
    raise ImportError(f"This {__name__} only leads to minitorch, which cannot be imported. {remedy}") from error

del sys.modules[__name__]
minitorch.compat.install()
__getattr__ = importlib.import_module(__name__).__getattribute__  # for a thread that was waiting for this module
'''


def install() -> int:
    """Install the two packages into this Python's environment, and return the exit status."""
    for name in _VERSIONS:
        if _is_real(name):
            sys.exit(
                f"The real {name} is installed here, and is left as it is. Use a fresh environment, or run a program "
                "with: python -m minitorch script.py"
            )
    if importlib.util.find_spec("pip") is None:
        sys.exit("This environment has no pip. Add it with: python -m ensurepip")
    with tempfile.TemporaryDirectory() as folder:
        if subprocess.run(
            [sys.executable, "-c", "import minitorch.compat"], cwd=folder, capture_output=True
        ).returncode:
            sys.exit("minitorch can be imported from this folder only. Install it first, with: pip install .")
        for name in _VERSIONS:
            build_wheel(name, Path(folder))
        wanted = [f"{name}=={release}" for name, release in _VERSIONS.items()]  # by name, for `pip freeze` to repeat
        pip = [sys.executable, "-m", "pip", "install", "--no-index", "--force-reinstall", "--find-links", folder]
        status = subprocess.call([*pip, *wanted])
    if not status:
        print("`import torch` now gives minitorch. To undo that: pip uninstall torch torchvision")
    return status


def _is_real(name: str) -> bool:
    try:
        return not importlib.metadata.version(name).endswith("+minitorch")
    except importlib.metadata.PackageNotFoundError:
        spec = importlib.util.find_spec(name)
        return spec is not None and spec.origin is not None  # a folder that an uninstall left behind has no origin


def build_wheel(name: str, folder: Path) -> Path:
    stem = f"{name}-{_VERSIONS[name]}"
    files = {
        f"{name}/__init__.py": _MODULE,
        f"{stem}.dist-info/METADATA": _METADATA.format(name=name, version=_VERSIONS[name]),
        f"{stem}.dist-info/WHEEL": _WHEEL,
    }
    record = [f"{path},sha256={_digest(text)},{len(text)}\n" for path, text in files.items()]
    files[f"{stem}.dist-info/RECORD"] = "".join(record) + f"{stem}.dist-info/RECORD,,\n"
    wheel = folder / f"{stem}-py3-none-any.whl"
    with zipfile.ZipFile(wheel, "w") as archive:
        for path, text in files.items():
            archive.writestr(path, text)
    return wheel


def _digest(text: str) -> str:
    return base64.urlsafe_b64encode(hashlib.sha256(text.encode()).digest()).decode().rstrip("=")
