"""Loading old pickles, which name each function and class by the module that it was in at the time.

A former module can still be imported. It looks for a name in the public namespaces, so the code is free to move again.
"""

import inspect
import sys
from operator import attrgetter
from types import ModuleType
from typing import cast

# For each place below `minitorch`, the former modules whose names are there, or else at the top level or in `Tensor`.
_PLACES = {
    "": """_interop _legacy _methods _methods.algebra _methods.graph _printing nn.modules.hooks nn.modules.state
        nn.modules.tree ops.arithmetic ops.axes ops.compare ops.complex ops.counting ops.creation ops.determinants
        ops.diagonals ops.einsum ops.extremes ops.facts ops.gather ops.generator ops.in_place ops.in_place_methods
        ops.indexing ops.join ops.layouts ops.logic ops.matrix ops.norms ops.older_algebra ops.pointwise ops.products
        ops.quantiles ops.random ops.ranges ops.rearrange ops.reduce ops.rounding ops.sampling ops.scan ops.scatter
        ops.shape ops.softmax ops.sorting ops.special ops.statistics ops.trigonometry ops.windows tape tape.mode
        tape.state""",
    "Tensor": "ops.casts ops.convert",
    "_tensor.copying": "_copying",
    "_tensor.hooks": "tape.hooks",
    "_tensor.quantized": "_quantized",
    "_tensor.storage": "_storage",
    "autograd": "tape.gradients",
    "fft": "ops.fourier",
    "jit": "compat.jit",
    "linalg": "ops.decompositions ops.eigen ops.elimination ops.least_squares ops.matrix_functions ops.solving",
    "nn.functional": "ops.piecewise",
    "special": "ops.classical",
}
FORMER_MODULES = {f"minitorch.{module}": place for place, modules in _PLACES.items() for module in modules.split()}

# The names that the search would miss.
_PATHS = {
    **dict.fromkeys(["AlgebraMethods", "GraphMethods"], "Tensor"),
    **dict.fromkeys(["Hooked", "Stateful", "Tree"], "nn.Module"),
    **{name: f"Tensor.__{name}__" for name in ["delitem", "getitem", "invert", "setitem"]},
    "export": "Tensor.__dlpack__",
    "export_device": "Tensor.__dlpack_device__",
    "keep_where": "Tensor.where",
    "matmul_operator": "Tensor.__matmul__",
    "polygamma_of": "Tensor.polygamma",
    "split_method": "Tensor.split",
    "vector_norm": "linalg.vector_norm",
}


def find(module: str, name: str) -> object | None:
    """What a former module had under `name`, or None."""
    if module not in FORMER_MODULES or name.startswith("__"):
        return None
    root = sys.modules["minitorch"]
    if name in _PATHS:
        return cast("object", attrgetter(_PATHS[name])(root))
    for place in (FORMER_MODULES[module], "", "Tensor"):
        found = inspect.getattr_static(attrgetter(place)(root) if place else root, name, None)  # which loads nothing
        if found is not None and not isinstance(found, ModuleType):
            return cast("object", found)
    return None


def forward(module: ModuleType) -> None:
    """Make a former module answer to the names that have left it."""

    def moved(name: str) -> object:
        if (found := find(module.__name__, name)) is None:
            raise AttributeError(f"module {module.__name__!r} has no attribute {name!r}", name=name, obj=module)
        return found

    vars(module).setdefault("__getattr__", moved)
