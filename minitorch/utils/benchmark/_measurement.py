"""What was timed, how long it took, and how far that can be trusted."""

from __future__ import annotations

import dataclasses
import math
import textwrap
from collections.abc import Iterable
from typing import Any

import numpy as np

from ...backend.spelling import qualified

__all__ = ["Measurement", "TaskSpec", "select_unit"]

_STEADY = 0.1  # the interquartile range, as a share of the median, below which times count as steady
_RESOLUTION = 25e-9  # seconds. No time is trusted more finely.


def select_unit(t: float) -> tuple[str, float]:
    """The unit in which to show `t` seconds, and its length in seconds."""
    return next((unit for unit in [("s", 1.0), ("ms", 1e-3), ("us", 1e-6)] if t >= unit[1]), ("ns", 1e-9))


@dataclasses.dataclass(frozen=True)
class TaskSpec:
    """The arguments of a `Timer` that say what it measures."""

    stmt: str
    setup: str
    global_setup: str = ""
    label: str | None = None
    sub_label: str | None = None
    description: str | None = None
    env: str | None = None
    num_threads: int = 1

    @property
    def title(self) -> str:
        """The label, or else the statement, with the sub-label."""
        if self.label is None and "\n" in self.stmt:
            return f"stmt:{f' ({self.sub_label})' if self.sub_label else ''}\n{textwrap.indent(self.stmt, '  ')}"
        return (self.stmt if self.label is None else self.label) + (f": {self.sub_label}" if self.sub_label else "")

    def summarize(self) -> str:
        """The title, the description and the setup, as they head a printed measurement."""
        setup = f"setup:\n{textwrap.indent(self.setup, '  ')}" if "\n" in self.setup else f"setup: {self.setup}"
        parts = [self.title, self.description, None if self.setup in ("", "pass") else setup]
        return "\n".join(part + "\n" * ("\n" in part) for part in parts if part)


@dataclasses.dataclass(repr=False)
class Measurement:
    """The seconds taken by each of several blocks of `number_per_run` runs. It also has `task_spec`'s attributes."""

    number_per_run: int
    raw_times: list[float]
    task_spec: TaskSpec
    metadata: dict[Any, Any] | None = None

    def __getattr__(self, name: str) -> Any:
        if name != "title" and name not in TaskSpec.__annotations__:
            raise AttributeError(f"A Measurement has no attribute {name!r}.", name=name, obj=self)
        return getattr(self.task_spec, name)

    @property
    def times(self) -> list[float]:
        """The seconds for one run, in each block."""
        return [time / self.number_per_run for time in self.raw_times]

    @property
    def mean(self) -> float:
        """The mean of `times`."""
        return float(np.mean(self.times))

    @property
    def median(self) -> float:
        """The median of `times`, which a few interrupted runs do not move."""
        return float(np.median(self.times))

    @property
    def iqr(self) -> float:
        """The interquartile range of `times`: the width of their middle half."""
        low, high = self._quartiles()
        return high - low

    @property
    def significant_figures(self) -> int:
        """How many digits of the median, from 1 to 5, lie above a 90% confidence interval of the middle times."""
        count = len(self.raw_times)
        middle = sorted(self.times)[count // 4 : math.ceil(count * 3 / 4)]
        doubt = max(1.645 * float(np.std(middle)) / math.sqrt(len(middle)), _RESOLUTION)
        return min(int(math.log10(max(self.median / doubt, 10))), 5)

    @property
    def has_warnings(self) -> bool:
        """Whether the times vary so much that something else probably disturbed them."""
        return not self.meets_confidence()

    def meets_confidence(self, threshold: float = _STEADY) -> bool:
        """Whether `iqr / median` is below `threshold`."""
        return self._spread() < threshold

    @staticmethod
    def merge(measurements: Iterable[Measurement]) -> list[Measurement]:
        """One measurement for each task, with the times of all its repeats and no metadata."""
        times: dict[TaskSpec, list[float]] = {}
        for each in measurements:
            times.setdefault(each.task_spec, []).extend(each.times)
        return [Measurement(1, repeats, task) for task, repeats in times.items()]

    def __repr__(self) -> str:
        (unit, scale), count, threads = select_unit(self.median), len(self.raw_times), self.task_spec.num_threads
        lines = [f"{'Median: ' * (count > 1)}{self.median / scale:.2f} {unit}"]
        if count >= 4:
            low, high = self._quartiles()
            lines.append(f"IQR:    {self.iqr / scale:.2f} {unit} ({low / scale:.2f} to {high / scale:.2f})")
        lines.append(
            f"{count} measurement{'s' * (count > 1)}, {self.number_per_run} runs {'per measurement' * (count > 1)}, "
            f"{threads} thread{'s' * (threads > 1)}"
        )
        if self.has_warnings:
            lines.append(f"WARNING: The IQR is {self._spread():.1%} of the median. Is the machine busy?")
        title = f"<{qualified('utils.benchmark.utils.common.Measurement')} object at {id(self):#x}>"  # as in PyTorch
        return "\n".join([title, self.task_spec.summarize(), *(f"  {line}" for line in lines)])

    def _quartiles(self) -> tuple[float, float]:
        low, high = np.percentile(self.times, [25, 75])
        return float(low), float(high)

    def _spread(self) -> float:
        return self.iqr / max(self.median, math.ulp(0))
