"""A captured function, which decides for each call whether to replay it, record it or run it plain."""

from __future__ import annotations

import copy
import functools
import math
import sys
import threading
import types
import warnings
from collections import Counter, deque
from collections.abc import Callable, Hashable
from typing import Any, Generic, NamedTuple, ParamSpec, TypeVar

from ...autograd.evidence import users_line
from ...backend import pool, spelling
from ...backend.arrays import QUIET
from ...backend.devices import get_default_device
from ...backend.dtypes import get_default_dtype
from ...backend.errors import memory_error
from ...backend.nests import leaves
from ...core.mode import mode
from ...core.state import is_tensor
from ...kernels.dispatch import Kernel
from ...kernels.machine.interrupts import collector_paused
from ..program import is_constant
from .deferred import DeferredGraph
from .guards import Guard
from .memory import Arena
from .names import Names
from .program import Program
from .recorder import Recorder
from .runner import Runner, optimized
from .snapshot import Snapshot
from .watcher import Reason, Watcher

__all__ = ["capture"]

P = ParamSpec("P")
R = TypeVar("R")

MOST_PROGRAMS = 32
FIRST_AUDIT, LONGEST_UNAUDITED = 32, 2**13  # calls. The interval between two audits doubles from one to the other.
PATIENCE = 12  # calls that run plain, before the warning


def _modes() -> tuple[object, ...]:
    return mode.recording, mode.inference, get_default_dtype(), get_default_device(), Kernel.enabled


class _Recording(NamedTuple):
    modes: tuple[object, ...]
    guard: Guard
    fingerprint: list[object]


class _Replay:
    """A program that two recordings agreed on, with its guard."""

    def __init__(self, recording: _Recording, program: Program, inputs: list[str], graph: DeferredGraph | None) -> None:
        self.modes, self.fingerprint = recording.modes, recording.fingerprint
        self.guard = recording.guard.compiled(inputs)
        self.runner = Runner(optimized(program))
        self.graph = graph
        self.count, self.next_audit = 0, FIRST_AUDIT


class Captured(Generic[P, R]):
    """What `capture` returns. `replays` counts the calls that were replayed."""

    def __init__(self, function: Callable[P, R]) -> None:
        functools.update_wrapper(self, function, updated=())
        self._function = function
        self.replays = 0
        self._programs: list[_Replay] = []  # the one used last comes first
        self._recordings: deque[tuple[Hashable, _Recording]] = deque(maxlen=MOST_PROGRAMS)  # which wait for a second
        self._kinds: dict[Hashable, _Kind] = {}
        self._names = Names()
        self._arena: Arena | None = None
        self._lock = threading.Lock()
        self._not_replayed: Counter[Reason] = Counter()
        self._cost, self._misses = _Debt(1 / 16), _Debt(1 / 4)
        self._has_warned = self._is_differentiated = False
        self._fault: Reason | None = None

    def __call__(self, *args: P.args, **kwargs: P.kwargs) -> R:
        if mode.interpreters or self._lock.locked():
            self._not_replayed[Reason("A trace, a check or another captured call was under way.")] += 1
            return self._function(*args, **kwargs)
        with self._lock:
            modes = _modes()
            for program in self._programs:
                if program.modes == modes and (inputs := program.guard(args, kwargs)) is not None:
                    break
            else:
                return self._without_program(args, kwargs)
            if program is not self._programs[0]:
                self._programs.remove(program)
                self._programs.insert(0, program)
            program.count += 1
            if program.count == program.next_audit:
                return self._audit(program, args, kwargs)
            if self._arena is None:
                self._bind(Arena())
            self.replays += 1
            try:
                result: R = QUIET.copy().run(program.runner.run, *inputs)
            except MemoryError as error:
                raise memory_error("A captured function", error) from None
            if program.graph is not None:
                program.graph.attach(result, inputs)
            return result

    def _bind(self, arena: Arena | None) -> None:
        self._arena = None
        if arena is not None:
            arena.reserve(max(program.runner.arena_size for program in self._programs))
        for program in self._programs:
            program.runner.bind(arena)
        self._arena = arena

    def _without_program(self, args: Any, kwargs: Any) -> R:
        key = _modes(), *map(_described, leaves((args, kwargs)))
        is_new = key not in self._kinds
        kind = self._kinds[key] = self._kinds.pop(key, _Kind())
        if len(self._kinds) > 8 * MOST_PROGRAMS:
            del self._kinds[next(iter(self._kinds))]
        kind.calls += 1
        if self._fault:
            reason = self._fault
        elif is_new and len(self._kinds) > 1:
            reason = Reason("Its arguments have new shapes or new Python values.", None, _SAME_ARGUMENTS)
        elif sys.getprofile() is not None:
            reason = Reason("A Python profiler is running.", None, "Start it after the first few calls.")
        elif kind.calls < kind.next_attempt or self._cost.owed(self.replays) > self._allowance:
            reason = kind.reason or Reason("Its arguments take too many different shapes.", None, _SAME_ARGUMENTS)
        else:
            return self._record(key, kind, args, kwargs)
        self._miss(reason)
        return self._function(*args, **kwargs)

    @property
    def _allowance(self) -> float:
        """How many recordings may go unpaid by replays: enough for a few shapes, and two more as the calls double."""
        return 16 + 2 * math.log2(self._calls)

    @property
    def _calls(self) -> int:
        return self.replays + self._not_replayed.total() + 1

    def _recorded(self, args: Any, kwargs: Any) -> tuple[R, Recorder, Reason | None, bool]:
        """Call the function under the recorder. The last result is whether the guards knew of all the code that ran."""
        self._bind(None)
        modes, before = _modes(), Snapshot(self._function, args, kwargs, self._names)
        names, watcher = before.names, Watcher(self._names.copy())
        with Recorder(before, watcher) as recorder, watcher:
            result = self._function(*args, **kwargs)
        recorder.finish(result)
        self._names = watcher.names
        if recorder.refusal:
            return result, recorder, recorder.refusal, True
        after = Snapshot(self._function, args, kwargs, names)
        refusal = before.refusal or before.change_during(after) or watcher.effect
        if recorder.leaves_a_graph and (self._is_differentiated or not recorder.changes_nothing):
            refusal = refusal or _LEAVES_A_GRAPH
        if _modes() != modes:
            refusal = Reason("It changes the grad mode or a default.", None, "Do that outside, or in a `with` block.")
        ran_nothing_new = self._names.codes == names.codes
        is_complete = ran_nothing_new or after.is_like(Snapshot(self._function, args, kwargs, self._names))
        return result, recorder, refusal, is_complete

    @collector_paused()  # the finalizers of unrelated objects would pass for a part of the step
    def _record(self, key: Hashable, kind: _Kind, args: Any, kwargs: Any) -> R:
        self._cost.add(1, self.replays)
        result, recorder, refusal, is_complete = self._recorded(args, kwargs)
        if not is_complete:
            self._not_replayed[_RECORDED] += 1
            return result
        recording = _Recording(_modes(), recorder.tracker.snapshot.guard(), recorder.tracker.program.fingerprint())
        earlier = [each for of, each in self._recordings if of == key]
        twin = next((each for each in earlier if not each.guard.difference(recording.guard)), None)
        if twin and twin.fingerprint != recording.fingerprint:
            refusal = refusal or Reason(
                "Two calls did different things, for no cause that its guards can see.", None, _UNSEEN
            )
        if twin:
            self._recordings = deque([each for each in self._recordings if each[1] is not twin], MOST_PROGRAMS)
        graph = None
        if twin and not refusal and recorder.leaves_a_graph:
            try:
                call = functools.partial(self._function, *args, **kwargs)
                graph = DeferredGraph(call, recorder.tracker.input_tensors(), self._stop_deferring)
            except RuntimeError:  # it cannot be traced
                refusal = _LEAVES_A_GRAPH
        if refusal:
            kind.reason, kind.refusals = refusal, kind.refusals + 1
            kind.next_attempt = kind.calls + 4 ** (kind.refusals - 1)
            self._miss(refusal, PATIENCE // 2)
        elif twin:
            kind.refusals = 0
            tracker = recorder.tracker
            self._programs.insert(0, _Replay(recording, tracker.program, tracker.input_codes(), graph))
            del self._programs[MOST_PROGRAMS:]
            pool.pool.clear()  # of the arrays that plain steps used
            self._not_replayed[_RECORDED] += 1
        else:
            self._recordings.append((key, recording))
            if earlier and (changed := earlier[-1].guard.difference(recording.guard)):
                kind.reason = Reason(f"{changed.path} has changed.", self._names.lines.get(changed.name), _AS_TENSOR)
                self._miss(kind.reason)
            else:
                self._not_replayed[_RECORDED] += 1
        return result

    def _stop_deferring(self) -> None:
        """Backward has come to a result. If that is how the step is used, replays would only do its work twice."""
        self._is_differentiated = True
        self._programs = [program for program in self._programs if program.graph is None]

    @collector_paused()
    def _audit(self, program: _Replay, args: Any, kwargs: Any) -> R:
        """Record a call that could have been replayed, to find out whether the guards have missed anything."""
        program.next_audit += min(program.count, LONGEST_UNAUDITED)
        self._not_replayed[Reason("It was recorded again, as an audit.")] += 1
        if sys.getprofile() is not None:
            return self._function(*args, **kwargs)
        result, recorder, refusal, _ = self._recorded(args, kwargs)
        pool.pool.clear()
        if refusal or recorder.tracker.program.fingerprint() != program.fingerprint:
            what = "An audit found that it no longer does what was recorded, so earlier replays may have been WRONG."
            self._fault = Reason(f"{what} {refusal.what}" if refusal else what, refusal and refusal.line, _UNSEEN)
            self._programs.clear()
            self._warn(self._fault, RuntimeWarning)
        return result

    def _miss(self, reason: Reason, weight: int = 1) -> None:
        self._not_replayed[reason if len(self._not_replayed) < 64 or reason in self._not_replayed else _OTHER] += 1
        if self._misses.add(weight, self.replays) >= PATIENCE and not self._has_warned:
            self._warn(reason, UserWarning)

    def _warn(self, reason: Reason, category: type[Warning]) -> None:
        self._has_warned = True
        line = reason.line or users_line()
        message = f"The captured {self._title} runs plain. {reason._replace(line=line)}"
        warnings.warn_explicit(message, category, line.file, line.number, line.module)

    @property
    def _title(self) -> str:
        return getattr(self._function, "__name__", type(self._function).__name__)

    def explain(self) -> str:
        """How many calls were replayed, why the others were not, and the latest program with its memory."""
        lines = [f"{self._title}: {self.replays} of {self._calls - 1} calls were replayed."]
        for reason, count in self._not_replayed.most_common():
            lines.append(f"{count} {'was' if count == 1 else 'were'} not. {reason}")
        if self._programs:
            runner = self._programs[0].runner
            lines.append(f"The latest of {len(self._programs)} programs {runner.memory_use()}:")
            lines += [f"    {line}" for line in runner.program.lines()]
        return _Text("\n".join(lines))

    def __get__(self, instance: object, owner: type | None = None) -> Any:
        is_method = instance is not None and isinstance(self._function, types.FunctionType)
        return types.MethodType(self, instance) if is_method else self

    def __getattr__(self, name: str) -> Any:
        """A captured object still answers to its own names."""
        if name.startswith("_"):
            raise AttributeError(name)
        return getattr(self._function, name)

    def __reduce__(self) -> str | tuple[Any, ...]:
        """A decorated function is pickled by name, as any other. Otherwise a copy records its own programs."""
        name = getattr(self, "__qualname__", "")
        found: object = sys.modules.get(self.__module__)
        for part in name.split("."):
            found = getattr(found, part, None)
        return name if found is self else (Captured, (self._function,))

    def __repr__(self) -> str:
        return f"capture({self._function!r})"


_RECORDED, _OTHER = Reason("It was recorded."), Reason("There were other reasons.")
_LEAVES_A_GRAPH = Reason(
    "It returns a tensor whose graph a later backward() could use.",
    None,
    "Call backward() inside the step, or use no_grad(), or return a .detach().",
)
_SAME_ARGUMENTS = "Pad batches to a few shapes, and pass a number that changes as a tensor."
_AS_TENSOR = "Keep a value that changes often in a tensor, or pass it in as one."
_UNSEEN = "Pass whatever varies in as a tensor, or leave this step plain."


class _Kind:
    """The calls whose arguments look alike."""

    calls = refusals = next_attempt = 0
    reason: Reason | None = None


class _Debt:
    """A count that replays pay off, at `rate` each."""

    def __init__(self, rate: float) -> None:
        self.rate, self.amount, self.replays = rate, 0.0, 0

    def owed(self, replays: int) -> float:
        return max(self.amount - (replays - self.replays) * self.rate, 0)

    def add(self, amount: float, replays: int) -> float:
        self.amount, self.replays = self.owed(replays) + amount, replays
        return self.amount


class _Text(str):
    """A string that a notebook shows as it would be printed."""

    def __repr__(self) -> str:
        return str(self)


def _described(leaf: object) -> object:
    if is_tensor(leaf):
        return leaf._array.shape, leaf._array.dtype
    return repr(leaf) if is_constant(leaf) else type(leaf)


def _as_module(module: Any) -> Any:
    """A second handle on `module`, with the same class and the very same attributes, whose calls are captured."""
    kind, captured = type(module), Captured(module)
    members = {
        "__module__": kind.__module__,
        "__new__": lambda _, *args, **kwargs: kind(*args, **kwargs),  # as a slice of a Sequential is made
        "__call__": lambda _, *args, **kwargs: captured(*args, **kwargs),
        "__reduce_ex__": lambda *_: (capture, (module,)),
        "__copy__": lambda _: capture(copy.copy(module)),
        "__wrapped__": property(lambda _: module),
        "replays": property(lambda _: captured.replays),
        "explain": lambda _: captured.explain(),
    }
    handle: object = object.__new__(types.new_class(kind.__name__, (kind,), None, lambda body: body.update(members)))
    object.__setattr__(handle, "__dict__", vars(module))
    return handle


def capture(function: Callable[P, R]) -> Captured[P, R]:
    """Make a training or inference step quicker, by recording what it does to tensors and replaying that.

        @minitorch.capture
        def step(x, y):
            optimizer.zero_grad()
            loss = F.cross_entropy(model(x), y)
            loss.backward()
            optimizer.step()
            return loss

    Each call does what the plain function would, to rounding. It is replayed, or recorded again because something that
    it reads has changed, or run plain with one warning that says why. `step.explain()` tells which, and `step.replays`
    counts. `function` may also be a method, or a module, which then stays one.
    """
    if not callable(function):
        raise TypeError(
            f"capture() takes a function, but got {type(function).__name__}. Write @{spelling.prefix}capture above it."
        )
    return _as_module(function) if hasattr(type(function), "named_parameters") else Captured(function)
