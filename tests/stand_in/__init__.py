"""A strict stand-in for CuPy, which computes with NumPy and needs no GPU.

It refuses what CuPy refuses, copies its silent differences from NumPy, and logs transfers and waits.
"""

import functools
import sys
import types

import numpy as np

from . import arrays, kernels, runtime, signatures


def _module(name, **members):
    module = types.ModuleType(name)
    vars(module).update(members)
    return module


def _members(source, names):
    return {name: getattr(source, name) for name in names.split()}


def build():
    """The modules `cupy` and `cupyx`, holding the names that minitorch uses directly."""
    calls = _members(runtime, "getDevice getDeviceCount getDeviceProperties memGetInfo")
    classes = _members(runtime, "Device Event get_allocator set_allocator get_elapsed_time")
    tricks = _module("cupy.lib.stride_tricks", as_strided=arrays.as_strided)
    cupy = _module(
        "cupy",
        cuda=_module("cupy.cuda", runtime=_module("cupy.cuda.runtime", **calls), **classes),
        lib=_module("cupy.lib", stride_tricks=tricks),
        RawKernel=kernels.RawKernel,
        get_default_memory_pool=runtime.get_default_memory_pool,
        **_members(arrays, "ndarray asarray asnumpy from_dlpack"),
    )
    for name in signatures.KNOWN:
        if "." not in name and name not in vars(cupy):
            setattr(cupy, name, functools.partial(arrays.call_function, name, getattr(np, name)))
    for name in ("add", "maximum", "minimum"):
        getattr(cupy, name).at = functools.partial(arrays.at, getattr(np, name))
    return {"cupy": cupy, "cupyx": _module("cupyx", errstate=runtime.errstate)}


def install():
    """Make `import cupy` give the stand-in, for the rest of this process."""
    sys.modules.update(build())
