"""The table of operations. Each file here lists `ROWS` for one family, and `ops/test_table.py` checks them all."""

import dataclasses
import importlib
import pkgutil
from collections.abc import Callable

import numpy as np

SIZES = {"a": 2, "b": 3, "c": 4, "d": 5, "e": 6, "1": 1}


def anywhere(values):
    return values


def positive(values):
    return np.abs(values) + 0.5


def inside_unit(values):
    return 0.9 * np.tanh(values)


@dataclasses.dataclass
class Row:
    """One way to call an operation.

    `name` is the public name, with any remark after a space. `shapes` spells the inputs' shapes with the letters
    of `SIZES`: "ab,b" is a matrix and a vector. `call(framework, *inputs)` defaults to the function of that name.
    """

    name: str
    shapes: str
    call: Callable | None = None
    domain: Callable = anywhere  # maps normal draws to where the operation is defined
    dtype: str = "float64"
    complex: bool = False  # whether to check complex gradients too
    named: bool = True  # whether grad_fn has PyTorch's name
    in_pytorch: bool = True  # if not, the family's own tests check its values

    def __call__(self, framework, inputs):
        call = self.call or (lambda framework, *inputs: getattr(framework, self.name.split()[0])(*inputs))
        outputs = call(framework, *inputs)
        return list(outputs) if isinstance(outputs, list | tuple) else [outputs]


def all_rows():
    families = (importlib.import_module(f"{__name__}.{found.name}") for found in pkgutil.iter_modules(__path__))
    return [row for family in families for row in family.ROWS]
