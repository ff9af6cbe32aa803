"""Every public operation has a row in the table."""

import inspect

import pytest

import minitorch

from ..table import all_rows
from .test_in_place import NAMES as CHECKED_AGAINST_THEIR_OP

ROW_NAMES = {row.name.split()[0] for row in all_rows()}

# The functions that compute no tensor: settings, questions, and ways in and out of the graph or the library.
NOT_OPS_BY_PREFIX = ("set_", "get_", "is_", "register_")
NOT_OPS = {
    "as_subclass", "backward", "broadcast_shapes", "can_cast", "cuda", "data_ptr", "detach", "detach_", "dim",
    "initial_seed", "item", "manual_seed", "ndimension", "numpy", "pin_memory", "qscheme", "requires_grad_",
    "retain_grad", "seed", "share_memory_", "size", "storage", "storage_offset", "stride", "to_dlpack", "tolist",
    "typename", "untyped_storage",
}  # fmt: skip
NEEDS_AN_EXTRA = {"bfloat16"}  # the table runs without any
TESTED_IN_THEIR_OWN_FILES = ("minitorch.nn.", "minitorch.compat.", "minitorch.serialization.", "minitorch.transforms.")


def functions_of(namespace):
    names = getattr(namespace, "__all__", None) or [name for name in dir(namespace) if not name.startswith("_")]
    return {name: getattr(namespace, name) for name in names if inspect.isfunction(getattr(namespace, name))}


def needs_a_row(name, function):
    elsewhere = function.__module__.startswith(TESTED_IN_THEIR_OWN_FILES) or name in CHECKED_AGAINST_THEIR_OP
    is_functional = getattr(minitorch.nn.functional, name, None) is function
    return not (elsewhere or is_functional or name in NOT_OPS | NEEDS_AN_EXTRA or name.startswith(NOT_OPS_BY_PREFIX))


@pytest.mark.parametrize("namespace", [minitorch, minitorch.Tensor], ids=["functions", "methods"])
def test_each_op_has_a_row(namespace):
    ops = {name for name, function in functions_of(namespace).items() if needs_a_row(name, function)}
    assert "exp" in ops
    assert sorted(ops - ROW_NAMES) == []


@pytest.mark.parametrize("module", ["linalg", "special"])
def test_each_op_of_a_module_has_a_row_or_is_a_top_level_op(module):
    functions = functions_of(getattr(minitorch, module))
    own = {f"{module}.{name}" for name, function in functions.items() if getattr(minitorch, name, None) is not function}
    assert own
    assert sorted(own - ROW_NAMES) == []


def test_the_exceptions_exist():
    assert [name for name in NOT_OPS if not hasattr(minitorch, name) and not hasattr(minitorch.Tensor, name)] == []
