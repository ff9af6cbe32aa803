"""Where the time of a training step goes, operation by operation."""

from __future__ import annotations

import contextlib
import enum
import threading
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from time import perf_counter
from typing import Any, Literal, Self, TypeAlias, TypeVar

from . import cuda
from ._table import tabulate
from .autograd.evidence import computes
from .backend.namespaces import publish
from .core.graph import Gradient, InputGradients, Node
from .core.mode import Interpreter, mode
from .core.primitive import Primitive
from .core.state import is_tensor
from .optim.optimizer import Optimizer, register_optimizer_step_post_hook, register_optimizer_step_pre_hook

__all__ = ["Cost", "ProfilerActivity", "profile", "record_function"]

R = TypeVar("R")
_Phase: TypeAlias = Literal["forward", "backward"]
_OTHER = "(everything else)"


@dataclass
class Cost:
    """How often an operation was called, and the seconds that it took each way."""

    calls: int = 0
    forward: float = 0.0
    backward: float = 0.0


class ProfilerActivity(enum.Enum):
    """The kinds of device that PyTorch's profiler can be asked to watch."""

    CPU = 0
    CUDA = 2


class profile:
    """A `with` block that times this thread's operations and optimizer steps. Print it afterwards for a table.

    `costs` holds the figures by name. No moment counts twice: the operations in an optimizer's closure are not
    the optimizer's time. Time between operations is "(everything else)", and includes the profiler's own.

    With `record_shapes`, forward calls are listed apart by the shapes of their inputs. Work on a GPU is always
    waited for and counted, whatever `activities` and `use_cuda` say.
    """

    def __init__(
        self,
        *,
        activities: Iterable[ProfilerActivity] | None = None,
        use_cuda: bool = False,
        record_shapes: bool = False,
    ) -> None:
        self.record_shapes = record_shapes
        self.costs: dict[str, Cost] = {}
        self._hooks = contextlib.ExitStack()

    def __enter__(self) -> Self:
        clock = self._hooks.enter_context(_Clock(self.costs, self.record_shapes))
        self._hooks.enter_context(register_optimizer_step_pre_hook(clock.before_step))
        self._hooks.enter_context(register_optimizer_step_post_hook(clock.after_step))
        self._hooks.callback(clock.charge)
        return self

    def __exit__(self, *exception: object) -> None:
        self._hooks.close()

    def key_averages(self, group_by_input_shape: bool = False) -> profile:
        """These figures, with the calls of one operation on different shapes merged unless asked otherwise."""
        groups: dict[str, list[Cost]] = {}
        for name, cost in self.costs.items():
            groups.setdefault(name if group_by_input_shape else name.partition(" [[")[0], []).append(cost)
        merged = profile()
        merged.costs = {name: _total(costs) for name, costs in groups.items()}
        return merged

    def table(self, sort_by: str | None = None, row_limit: int | None = 20) -> str:
        """The costliest operations first, in milliseconds. `sort_by` is "count" or any of PyTorch's time columns."""
        if sort_by and sort_by != "count" and "_time" not in sort_by:
            raise ValueError(f"sort_by must be 'count' or a time, such as 'cpu_time_total', but got {sort_by!r}.")
        ranked = sorted(self.costs.items(), key=lambda item: -item[1].forward - item[1].backward)
        if sort_by == "count":
            ranked.sort(key=lambda item: -item[1].calls)
        if row_limit is not None and 0 <= row_limit < len(ranked):
            ranked[row_limit:] = [
                (f"({len(ranked) - row_limit} more)", _total([cost for _, cost in ranked[row_limit:]]))
            ]
        total = _total(list(self.costs.values()))
        seconds = total.forward + total.backward or 1
        rows = [
            (
                name,
                str(cost.calls or ""),
                f"{cost.forward * 1e3:.3f}",
                f"{cost.backward * 1e3:.3f}" if cost.backward else "",
                f"{(cost.forward + cost.backward) / seconds:.1%}",
            )
            for name, cost in (*ranked, ("Total", total))
        ]
        return tabulate(("Operation", "Calls", "Forward ms", "Backward ms", "Share"), rows, text_columns=1)

    def __repr__(self) -> str:
        return self.table()


@contextlib.contextmanager
def record_function(name: str) -> Iterator[None]:
    """A block with a row of its own in any open profile, for the time in it that is no operation's."""
    with contextlib.ExitStack() as rows:
        for clock in mode.entered:
            if isinstance(clock, _Clock):
                clock.begin(name, "forward")
                rows.callback(clock.end)
        yield


def _total(costs: Sequence[Cost]) -> Cost:
    return Cost(sum(c.calls for c in costs), sum(c.forward for c in costs), sum(c.backward for c in costs))


class _Clock(Interpreter):
    """Charges each moment to the innermost piece of work that is under way."""

    passive = True

    def __init__(self, costs: dict[str, Cost], record_shapes: bool) -> None:
        self.costs, self.record_shapes = costs, record_shapes
        self.thread = threading.get_ident()
        self.under_way: list[tuple[Cost, _Phase]] = [(costs.setdefault(_OTHER, Cost()), "forward")]
        self.since = perf_counter()

    def charge(self) -> None:
        if cuda.is_initialized():  # a GPU's calls return before their work is done
            cuda.synchronize()
        (cost, phase), now = self.under_way[-1], perf_counter()
        setattr(cost, phase, getattr(cost, phase) + now - self.since)
        self.since = now

    def begin(self, name: str, phase: _Phase) -> None:
        if threading.get_ident() == self.thread:
            self.charge()
            cost = self.costs.setdefault(name, Cost())
            cost.calls += phase == "forward"
            self.under_way.append((cost, phase))

    def end(self) -> None:
        if threading.get_ident() == self.thread and len(self.under_way) > 1:
            self.charge()
            self.under_way.pop()

    def timed(self, name: str, phase: _Phase, run: Callable[[], R], args: Sequence[object] = ()) -> R:
        shapes = [list(arg.shape) for arg in args if is_tensor(arg)] if self.record_shapes else []
        self.begin(name + (f" {shapes}" if shapes else ""), phase)
        try:
            return run()
        finally:
            self.end()

    def call(self, primitive: Primitive, args: Sequence[Any]) -> Any:
        if not computes(primitive) or primitive.name in ("identity", "detach") or self.under_way[-1][1] == "backward":
            return primitive(*args)
        return self.timed(primitive.title, "forward", lambda: primitive(*args), args)

    def backward(self, node: Node, grad: Gradient, run: Callable[[], InputGradients]) -> InputGradients:
        source = getattr(node, "primitive", node)
        return run() if source.name == "identity" else self.timed(source.title, "backward", run)  # it only renames

    def before_step(self, optimizer: Optimizer, *arguments: object) -> None:
        self.begin(f"{type(optimizer).__name__}.step", "forward")

    def after_step(self, optimizer: Optimizer, *arguments: object) -> None:
        self.end()


publish(__name__)
