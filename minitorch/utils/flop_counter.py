"""Counting the arithmetic in a model's matrix products and convolutions, which is nearly all of it."""

from __future__ import annotations

import contextlib
import math
from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from typing import Any, Self

from .._table import tabulate
from ..backend.namespaces import publish
from ..core.mode import Interpreter
from ..core.primitive import Primitive
from ..nn.modules.module import Module, register_module_forward_hook, register_module_forward_pre_hook

__all__ = ["FlopCounterMode"]

# For each product, its multiplications from its result and its first two operands.
_MULTIPLICATIONS: dict[str, Callable[..., int]] = {
    "matmul": lambda out, x, y: out.numel() * x.shape[-1],
    "linear": lambda out, x, weight: out.numel() * x.shape[-1],
    "outer_sum": lambda out, x, y: x.numel() * y.shape[-1],
    "convolve": lambda out, x, weight: out.numel() * math.prod(weight.shape[1:]),
    "convolve_back": lambda out, y, weight: y.numel() * math.prod(weight.shape[1:]),
    "filter_gradient": lambda out, x, y: y.numel() * math.prod(out.shape[1:]),
}
_MADE_OF_PRODUCTS = ("attend", "attend_rows", "recurrence", "recurrent_step")


class FlopCounterMode(Interpreter):
    """A `with` block that counts floating-point operations: two, a multiplication and an addition, for each term.

    Each counts under "Global", and under every module whose `forward` is running. With `display`, the end of the
    block prints a table of the modules down to `depth`. `mods` is no longer needed, in PyTorch either.
    """

    def __init__(self, mods: object = None, depth: int = 2, display: bool = True) -> None:
        self.depth, self.display = depth, display
        self.flop_counts: defaultdict[str, Counter[str]] = defaultdict(Counter)
        self._paths: dict[Module, str] = {}
        self._running = ["Global"]
        self._hooks = contextlib.ExitStack()

    def __enter__(self) -> Self:
        self.flop_counts.clear()
        self._hooks.enter_context(register_module_forward_pre_hook(self._enter_module))
        self._hooks.enter_context(register_module_forward_hook(self._leave_module, always_call=True))
        return super().__enter__()

    def __exit__(self, *exception: object) -> None:
        super().__exit__()
        self._hooks.close()
        if self.display:
            print(self.get_table())

    def _enter_module(self, module: Module, args: object) -> None:
        if module not in self._paths:
            self._paths |= {each: path for path, each in module.named_modules(prefix=type(module).__name__)}
        self._running.append(self._paths[module])

    def _leave_module(self, module: Module, args: object, output: object) -> None:
        self._running.pop()

    def call(self, primitive: Primitive, args: Sequence[Any]) -> Any:
        if primitive.name in _MADE_OF_PRODUCTS and primitive.decomposition:
            return self.inline(primitive.decomposition, *args), None
        result = primitive(*args)
        if multiplications := _MULTIPLICATIONS.get(primitive.name):
            for path in set(self._running):
                self.flop_counts[path][primitive.name] += 2 * multiplications(result, *args[:2])
        return result

    def get_total_flops(self) -> int:
        """All that was counted."""
        return self.flop_counts["Global"].total()

    def get_flop_counts(self) -> dict[str, dict[str, int]]:
        """For "Global" and each module's path, the count of each kind of product."""
        return {path: dict(counts) for path, counts in self.flop_counts.items()}

    def get_table(self, depth: int | None = None) -> str:
        """The counts of the modules down to `depth`."""
        total, depth = self.get_total_flops() or 1, self.depth if depth is None else depth
        counts = {path: each.total() for path, each in sorted(self.flop_counts.items()) if path.count(".") < depth}
        rows = [(path, f"{count:,}", f"{count / total:.1%}") for path, count in counts.items()]
        return tabulate(("Module", "FLOP", "Share"), rows, text_columns=1)


publish(__name__)
