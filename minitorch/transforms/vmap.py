"""`vmap`: a function of one example becomes a function of a batch."""

from __future__ import annotations

import functools
import random
from collections.abc import Callable, Sequence
from contextvars import ContextVar
from typing import TYPE_CHECKING, Any

import numpy as np

from ..autograd.evidence import warn
from ..backend.devices import CPU
from ..backend.nests import Nest, leaves, map_leaves, with_leaves
from ..core import basics
from ..core.mode import Interpreter
from ..core.primitive import Primitive, Trait
from ..core.state import is_tensor
from ..ops.random.generator import Generator, default_generator_of
from ..ops.shape.join import cat, stack
from .batching import Batching, Unbatchable

if TYPE_CHECKING:
    from .._tensor import Tensor

_is_looping: ContextVar[bool] = ContextVar("is_looping", default=False)


def vmap(
    func: Callable[..., Nest],
    in_dims: Nest = 0,
    out_dims: Nest = 0,
    randomness: str = "error",
    *,
    chunk_size: int | None = None,
) -> Callable[..., Nest]:
    """The function that gives `stack([func(x) for x in xs])`, from a single call of `func`.

        >>> vmap(minitorch.dot)(minitorch.ones(5, 3), minitorch.ones(5, 3)).shape
        minitorch.Size([5])

    `in_dims` has the dimension to map over for each argument, or None to pass it whole. `out_dims` has the place of
    the batch in each result, or None for one that is the same for all slices. One entry may stand for a whole tuple or
    dict. Each slice draws its own random numbers unless `randomness` is "same". With `chunk_size`, `func` is called for
    that many slices at a time, to save memory.

    A `func` that reads a slice's values into Python, or writes to an outer tensor, runs in a loop, with a warning.
    """
    if randomness not in ("error", "different", "same"):
        raise RuntimeError(f"vmap() takes randomness='error', 'different' or 'same', but got {randomness!r}.")
    if chunk_size is not None and chunk_size < 1:
        raise ValueError(f"vmap() needs a chunk_size of 1 or more, but got {chunk_size}.")
    if not all(dim is None or isinstance(dim, int) for dim in leaves((in_dims, out_dims))):
        raise ValueError(f"vmap() takes dimensions that are integers or None, but got {in_dims} and {out_dims}.")
    has_warned = False

    @functools.wraps(func, updated=())
    def transformed(*args: Nest, **kwargs: Any) -> Nest:
        nonlocal has_warned
        call = _Call(functools.partial(func, **kwargs), args, in_dims, out_dims, randomness)
        results = call.in_chunks(chunk_size or call.size)
        if call.looped_because and not has_warned and not _is_looping.get():
            has_warned = True
            warn(f"vmap() calls this function in a loop, which is slow. {call.looped_because}")
        return results

    return transformed


class _Call:
    """One call of a mapped function."""

    def __init__(self, func: Callable[..., Nest], args: Nest, in_dims: Nest, out_dims: Nest, randomness: str) -> None:
        self.func, self.args, self.out_dims, self.randomness = func, args, out_dims, randomness
        self.inputs, self.dims = leaves(args), _for_each_leaf(in_dims, args, "in_dims")
        sizes = {_mapped_size(x, dim) for x, dim in zip(self.inputs, self.dims) if dim is not None}
        if len(sizes) != 1 or 0 in sizes:
            raise ValueError(f"vmap() needs mapped dimensions of one size above 0, but got sizes {sorted(sizes)}.")
        self.size = sizes.pop()
        self.looped_because = ""
        if not all(dim is None or is_tensor(x) for x, dim in zip(self.inputs, self.dims)):
            self.looped_because = "It maps over a ragged or sparse tensor."

    def in_chunks(self, size: int) -> Nest:
        draws, chunks = _Draws(), []
        for start in range(0, self.size, size):
            draws = draws.rewound() if self.randomness == "same" else _Draws()
            rows = range(start, min(start + size, self.size))
            results = None if self.looped_because else self._batched(rows, draws)
            chunks.append(self._looped(rows, draws) if self.looped_because else results)
        if len(chunks) == 1:
            return chunks[0]
        return self._joined(chunks, cat)

    def _batched(self, rows: range, draws: _Draws) -> Nest:
        batch = Batching(len(rows), self.randomness, draws.note)

        def argument(x: Any, dim: int | None) -> Any:
            if dim is None:
                return x
            x = x.movedim(dim, 0) if dim else x
            return batch.slice_of(x if len(rows) == self.size else x[rows.start : rows.stop])

        def result(y: Any, dim: int | None) -> Any:
            if dim is None:
                if is_tensor(y) and batch.owns(batch.catch_up(y)):
                    raise ValueError("vmap() has None in out_dims for a result that differs between the slices.")
                return y
            if not is_tensor(y):
                batch.give_up(f"It returns a {type(y).__name__}.", "Return tensors, or give it None in out_dims.")
            ys = batch.stack(y).movedim(0, dim) if dim else batch.stack(y)
            is_own = batch.owns(y) and ys._writes not in batch.given
            return ys.contiguous() if is_own else basics.copy(ys, "C")

        others = None if self.randomness == "same" else _OtherGenerators()
        try:
            args = with_leaves(self.args, map(argument, self.inputs, self.dims))
            with batch:
                returned = self.func(*args)
            if others and others.have_moved():
                batch.give_up("It draws from Python's or NumPy's generator.", "Draw with minitorch.")
            dims = _for_each_leaf(self.out_dims, returned, "out_dims")
            return with_leaves(returned, map(result, leaves(returned), dims))
        except Unbatchable as reason:
            if reason.batch is not batch:
                raise
            self.looped_because = str(reason)
        batch.undo()
        draws.rewound()
        if others:
            others.rewind()
        return None

    def _looped(self, rows: range, draws: _Draws) -> Nest:
        columns = [[x] * self.size if dim is None else x.unbind(dim) for x, dim in zip(self.inputs, self.dims)]
        results, token = [], _is_looping.set(True)
        try:
            for row in rows:
                args = with_leaves(self.args, [column[row] for column in columns])
                if self.randomness == "same":
                    with draws.rewound():
                        results.append(self.func(*args))
                else:
                    results.append(self.func(*args))
        finally:
            _is_looping.reset(token)
        return self._joined(results, stack)

    def _joined(self, parts: Sequence[Nest], join: Callable[[Sequence[Tensor], int], Tensor]) -> Nest:
        columns = zip(zip(*map(leaves, parts)), _for_each_leaf(self.out_dims, parts[0], "out_dims"))
        return with_leaves(parts[0], [ys[0] if dim is None else join(_checked(ys), dim) for ys, dim in columns])


def _checked(results: Sequence[Any]) -> Sequence[Tensor]:
    if not hasattr(results[0], "unbind"):
        raise ValueError(f"vmap() can stack only tensors, but the function returned {type(results[0]).__name__}.")
    return results


def _mapped_size(x: Any, dim: int) -> int:
    if not hasattr(x, "unbind"):
        raise ValueError(f"vmap() cannot map over {type(x).__name__}. Pass a tensor, or give it None in in_dims.")
    if not -x.ndim <= dim < x.ndim:
        raise ValueError(f"vmap() cannot map over dimension {dim} of a tensor of shape {tuple(x.shape)}.")
    return int(x.size(dim))


def _for_each_leaf(dims: Nest, nest: Nest, name: str) -> list[Any]:
    """A dimension for each leaf of `nest`, from a structure in which one entry may stand for a whole branch."""
    if is_tensor(nest) and isinstance(dims, tuple | list):
        nest = (nest,)
    try:
        return leaves(map_leaves(lambda dim, branch: [dim] * len(leaves(branch)), dims, nest))
    except (KeyError, TypeError, ValueError):
        kind = "arguments" if name == "in_dims" else "results"
        count = len(nest) if isinstance(nest, tuple | list) else 1
        raise ValueError(f"vmap() has {name}={dims}, which do not match the {count} {kind}.") from None


class _Draws(Interpreter):
    """Notes where each generator stood before its first draw, so that the draws can be made again."""

    passive = True

    def __init__(self) -> None:
        self.states: dict[Generator, Tensor] = {}

    def call(self, primitive: Primitive, args: Sequence[Any]) -> Any:
        if Trait.RANDOM in primitive.traits:
            self.note(primitive, args)
        return primitive(*args)

    def note(self, primitive: Primitive, args: Sequence[Any]) -> None:
        named = dict(zip(primitive.arguments, args))
        place = named.get("place", CPU)
        if (
            place.type != "meta"
            and (generator := named.get("generator") or default_generator_of(place)) not in self.states
        ):
            self.states[generator] = generator.get_state()

    def rewound(self) -> _Draws:
        for generator, state in self.states.items():
            generator.set_state(state)
        return self


class _OtherGenerators:
    """Where Python's and NumPy's global generators stand."""

    def __init__(self) -> None:
        self.python, self.numpy = random.getstate(), np.random.get_state(legacy=False)

    def have_moved(self) -> bool:
        now = _OtherGenerators()
        before, after = (
            [x.tobytes() if isinstance(x, np.ndarray) else x for x in leaves(s.numpy)] for s in (self, now)
        )
        return now.python != self.python or after != before

    def rewind(self) -> None:
        random.setstate(self.python)
        np.random.set_state(self.numpy)
