"""CUDA kernels on the host. The source is compiled as C++, and runs as a grid of one thread, which does all the work.

That tests a kernel's arithmetic and indexing. Only a GPU tests how its threads work together.
"""

import ctypes
import functools
import shutil
import subprocess
import tempfile
from pathlib import Path

import numpy as np

from .arrays import ndarray, require_current
from .signatures import Refused

COMPILER = shutil.which("c++")
_ONE_THREAD = """
#include <math.h>
#define __global__
#define __device__
#define __launch_bounds__(threads)
#define __shared__
#define __syncthreads()
const struct { int x; } threadIdx = {0}, blockIdx = {0}, blockDim = {1}, gridDim = {1};
const int warpSize = 1;
template <class T> T __shfl_xor_sync(unsigned, T value, int) { return value; }
"""


@functools.cache
def _library(code):
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        path = str(Path(folder, "kernels.so"))
        command = [COMPILER, "-std=c++14", "-w", "-shared", "-fPIC", "-o", path, "-x", "c++", "-"]
        subprocess.run(command, input=_ONE_THREAD + code, text=True, check=True)
        return ctypes.CDLL(path)


def _passed(arg):
    if arg is None or isinstance(arg, ndarray):
        return ctypes.c_void_p(None if arg is None else arg.data.ptr)
    if not isinstance(arg, np.generic):
        raise Refused(f"A CUDA kernel takes device arrays and numbers of a stated type, but got {type(arg).__name__}")
    return np.ctypeslib.as_ctypes_type(arg.dtype)(arg.item())


class RawKernel:
    def __init__(self, code, name):
        self.code, self.name = code, name

    def __call__(self, grid, block, args):
        if min(grid) < 1 or not 1 <= block[0] <= 1024:
            raise Refused(f"CUDA cannot launch {grid} blocks of {block} threads")
        require_current(args)
        getattr(_library(self.code), self.name)(*map(_passed, args))
