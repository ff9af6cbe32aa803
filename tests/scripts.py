"""Running a program in a Python of its own."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]

forking = pytest.mark.skipif(sys.platform != "linux", reason="needs fork to be the safe way to start a process")


def run_script(folder, text, **environment):
    """The finished process. One that hangs is stopped, and fails the test."""
    (folder / "script.py").write_text(text)
    environment = os.environ | {"PYTHONPATH": str(ROOT)} | environment
    return subprocess.run(
        [sys.executable, "script.py"], cwd=folder, env=environment, capture_output=True, text=True, timeout=120
    )


def output_of(folder, text, **environment):
    """What a script prints. It must succeed."""
    process = run_script(folder, text, **environment)
    assert process.returncode == 0, process.stderr
    return process.stdout.strip()
