"""For each view, the function that gives its elements in new memory: `t_copy(x)` is `x.t().clone()`."""

from __future__ import annotations

import inspect
from collections.abc import Callable
from typing import ParamSpec, TypeVar, cast

from ...backend.formats import contiguous_format
from ...backend.nests import map_leaves
from . import diagonals, join, reshaping, windows

__all__ = [
    "alias_copy", "as_strided_copy", "diagonal_copy", "expand_copy", "narrow_copy", "permute_copy", "select_copy",
    "split_with_sizes_copy", "squeeze_copy", "t_copy", "transpose_copy", "unbind_copy", "unfold_copy", "unsqueeze_copy",
    "view_copy",
]  # fmt: skip

P = ParamSpec("P")
R = TypeVar("R")


def _copying(view: Callable[P, R]) -> Callable[P, R]:
    def form(*args: P.args, **options: P.kwargs) -> R:
        return cast("R", map_leaves(lambda part: part.clone(memory_format=contiguous_format), view(*args, **options)))

    form.__name__ = form.__qualname__ = f"{view.__name__}_copy"
    form.__doc__ = f"`{view.__name__}`, as a contiguous copy."
    vars(form)["__signature__"] = inspect.signature(view)
    return form


def alias(input: R) -> R:
    """The tensor itself."""
    return input


alias_copy = _copying(alias)
as_strided_copy = _copying(windows.as_strided)
diagonal_copy = _copying(diagonals.diagonal)
expand_copy = _copying(reshaping.expand)
narrow_copy = _copying(windows.narrow)
permute_copy = _copying(reshaping.permute)
select_copy = _copying(windows.select)
split_with_sizes_copy = _copying(join.split_with_sizes)
squeeze_copy = _copying(reshaping.squeeze)
t_copy = _copying(reshaping.t)
transpose_copy = _copying(reshaping.transpose)
unbind_copy = _copying(join.unbind)
unfold_copy = _copying(windows.unfold)
unsqueeze_copy = _copying(reshaping.unsqueeze)
view_copy = _copying(reshaping.view)
