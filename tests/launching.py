"""Running programs as real MPI jobs, over shared memory and with a launcher that opens no network port."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]


def launch(ranks, *arguments):
    """The finished job `python *arguments`. One that hangs is stopped, and fails the test."""
    launcher = shutil.which("mpiexec.gforker", path=f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}")
    if launcher is None or not pytest.importorskip("mpi4py"):
        pytest.skip("needs MPICH's mpiexec.gforker")
    environment = os.environ | {"UCX_TLS": "self,sm", "FI_PROVIDER": "shm"}
    command = [launcher, "-n", str(ranks), sys.executable, *map(str, arguments)]
    pipes = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen(command, cwd=ROOT, env=environment, text=True, errors="replace", **pipes) as job:
        try:
            output, errors = job.communicate(timeout=90)
        except subprocess.TimeoutExpired:
            job.terminate()  # which the launcher passes on to its ranks
            pytest.fail("The job hung.")
    return subprocess.CompletedProcess(command, job.returncode, output, errors)
