"""Compiling the `.cu` files, and passing arguments to their kernels."""

from __future__ import annotations

import functools
import re
from importlib import resources
from typing import Any, TypeAlias

import numpy as np

from ...backend.arrays import Array
from ...backend.devices import cupy

Grid: TypeAlias = tuple[int, int]
"""The number of blocks, and of threads in each."""

C_TYPES = {"f": "float", "d": "double"}
"""What `T` may stand for, by NumPy's letter for it. Half precision is widened before it gets here."""

_OTHER_TYPES: dict[str, type[np.generic]] = {"Long": np.int64, "Word": np.uint64, "bool": np.bool_}
_WARP, _MOST_THREADS, _MOST_BLOCKS = 32, 1024, 2**16


def each(count: int) -> Grid:
    """A thread for each of `count` things."""
    return min(-(-count // 256), _MOST_BLOCKS), 256


def each_row(count: int, length: int) -> Grid:
    """A block for each of `count` rows, in whole warps, with about four elements to a thread."""
    return min(count, _MOST_BLOCKS), min((length // (4 * _WARP) + 1) * _WARP, _MOST_THREADS)


def blank(like: Array, *shape: int) -> Array:
    """An unfilled, contiguous array with the dtype of `like`, and by default its shape."""
    array: Array = cupy().empty(shape or like.shape, like.dtype)
    return array


def alike(first: Array, *others: Array | None) -> bool:
    """Whether the arrays that are given have one shape, so that one flat loop stays within them all."""
    return all(other is None or other.shape == first.shape for other in others)


def source(file: str, letter: str) -> str:
    """The whole program in `file`, for one dtype."""
    return f"typedef {C_TYPES[letter]} T;\n" + _read("machine/prelude.cu") + f'#line 1 "{file}"\n' + _read(file)


def launch(file: str, name: str, grid: Grid, *args: Any) -> bool:
    """Start a kernel, and say whether it did start. `T` is the dtype of the first argument, or else float.

    CUDA checks nothing that it is passed. So each number is converted to the type that the kernel declares, and the
    launch is declined if an array has gaps or another dtype. None is a null pointer.
    """
    letter = args[0].dtype.char if args[0].dtype.char in C_TYPES else "f"
    kernel, parameters = _compiled(file, name, letter)
    passed = []
    for arg, (kind, is_pointer) in zip(args, parameters, strict=True):
        if is_pointer and arg is not None and (arg.dtype != kind or not arg.flags.c_contiguous):
            return False
        passed.append(arg if is_pointer else kind(arg))
    if grid[0]:
        kernel(grid[:1], grid[1:], tuple(passed))
    return True


def _read(file: str) -> str:
    return resources.files("minitorch.kernels").joinpath(file).read_text("utf-8")


@functools.cache
def _compiled(file: str, name: str, letter: str) -> tuple[Any, list[tuple[type[np.generic], bool]]]:
    """A kernel, which CuPy compiles at its first launch and keeps on disk, and the types of its parameters."""
    code, types = source(file, letter), _OTHER_TYPES | {"T": np.dtype(letter).type}
    declared = code.partition(f"KERNEL {name}(")[2].partition(")")[0]
    parameters = [(types[kind], bool(star)) for kind, star in re.findall(r"(\w+)(\*?) \w+(?:,|\s*$)", declared)]
    return cupy().RawKernel(code, name), parameters
