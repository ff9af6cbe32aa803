"""The interpreter behind `vmap`. The function sees one slice of a batch, and each primitive runs on all the slices.

A *batched* tensor holds a placeholder with the shape of one slice, and behind that the *stack*: an ordinary tensor with
the batch along its first dimension. Both have a history. A backward pass inside the function follows the slices', and
so gives a gradient for each. One outside follows the stacks'.
"""

from __future__ import annotations

import contextlib
from collections.abc import Callable, Iterator, Sequence
from typing import TYPE_CHECKING, Any, NoReturn, Self, cast

from ..autograd.evidence import targets_of, tensors_in, users_line
from ..backend.arrays import Array
from ..backend.devices import device_of
from ..backend.formats import axis_order, preserve_format
from ..backend.placeholders import Placeholder
from ..core import basics
from ..core.graph import Gradient, InputGradients, Node, Options, ancestors
from ..core.mode import GradMode, Interpreter, mode
from ..core.mutation import write
from ..core.primitive import Primitive, Trait, writable
from ..core.state import TensorState, Version, is_tensor, result_class, tick, wrap
from ..core.views import base_of
from ..ops.indexing.brackets import ALL, _slice
from . import batching_rules as rules
from . import custom

if TYPE_CHECKING:
    from .._tensor import Tensor

_OUTER_WRITE = "It writes to a tensor from outside.", "Return the value, or map over that tensor too."


class Unbatchable(BaseException):
    """The function needs a call for each slice. This is no `Exception`, so that the function does not catch it."""

    def __init__(self, batch: Batching, what: str, remedy: str) -> None:
        super().__init__(f"{what}\n  at {users_line()}\n{remedy}")
        self.batch = batch


class Batched(Placeholder):
    """Any one slice of `stack`."""

    def __init__(self, stack: Tensor, batch: Batching) -> None:
        array = stack._array
        super().__init__((array.layout if isinstance(array, Placeholder) else array)[0, ...], device_of(array))
        self.stack, self.batch = stack, batch

    def view(self) -> Batched:
        return Batched(basics.detach(self.stack), self.batch)

    def __setitem__(self, index: object, value: object) -> None:
        """The stack is written separately."""
        if not self.batch.is_open:
            raise self.no_values("A write")

    def no_values(self, use: str) -> Exception:
        return RuntimeError(
            f"{use} got a tensor that escaped from vmap(), through a list, an attribute or another thread. "
            "It stands for every slice at once, and means nothing outside. Return it from the function instead."
        )


class _Slice(Node):
    """Where a slice's history begins. Only the loop can carry a gradient on from here, to the whole argument."""

    def __init__(self, stack: Node, array: Array, batch: Batching) -> None:
        super().__init__("SelectBackward0", (stack,), array)
        self.batch = batch

    def backward(self, grad: Gradient, options: Options) -> InputGradients:
        if options.wants(self.parents[0]):
            self.batch.give_up("It goes backward to a tensor from outside.", "Use func.grad(), or do so outside.")
        return ()


class Batching(Interpreter):
    """One level of `vmap`, over `size` slices. `on_draw` hears of each random primitive before it runs."""

    inlines = transforms = True

    def __init__(self, size: int, randomness: str, on_draw: Callable[[Primitive, Sequence[Any]], None]) -> None:
        self.size, self.randomness, self.on_draw = size, randomness, on_draw
        self.is_open, self.start = False, tick()
        # Blocks of memory, each known by its version.
        self.given: set[Version] = set()  # the mapped arguments'
        self.fresh: set[Version] = set()  # made by the function, and the same for all slices
        self.promoted: set[Version] = set()  # were fresh, until a write made the slices differ
        self.not_views: set[Version] = set()  # picked by a 0-d index, which in a loop would give a view
        self.overwritten: list[tuple[Tensor, Tensor, bool]] = []  # for `undo`

    def __enter__(self) -> Self:
        self.is_open = True
        return super().__enter__()

    def __exit__(self, *exception: object) -> None:
        self.is_open = False
        super().__exit__()

    @contextlib.contextmanager
    def reopened(self) -> Iterator[None]:
        """A block in which to work on the slices again. Once `vmap` has returned, it cannot fall back on its loop."""
        outside = mode.entered, mode.interpreters, self.is_open
        try:
            self.__enter__()
            yield
        except Unbatchable as reason:
            if outside[2] or reason.batch is not self:
                raise
            raise RuntimeError(f"A Function with generate_vmap_rule cannot be batched. {reason}") from None
        finally:
            mode.entered, mode.interpreters, self.is_open = outside

    def call(self, primitive: Primitive, args: Sequence[Any]) -> Any:
        is_nested = primitive.is_nested or primitive.is_effect
        if is_nested and Trait.CUSTOM not in primitive.traits:  # a node saves the tensors of an index as bare arrays
            args = [tuple(map(_as_tensor, arg)) if type(arg) is tuple else arg for arg in args]
        operands = tensors_in(args) if is_nested else [x for x in args if is_tensor(x)]
        for x in operands if self.promoted else ():
            self.catch_up(x)
        is_batched = any(map(self.owns, operands))
        targets = targets_of(primitive, args)
        for target in targets:
            self._before_writing(target, is_batched)
        if primitive.is_effect:
            return self._effect(primitive, args, is_batched)
        if Trait.RANDOM in primitive.traits:
            is_batched = self._before_drawing(primitive, args, is_batched)
        if not is_batched:
            results = primitive(*args)
            self.fresh.update({x._writes for x in tensors_in(results)} - {x._writes for x in operands})
            return results
        if rewrite := rules.rewrite_of(primitive):
            results = self.inline(rewrite, *args)
            return (results, None) if primitive.has_residuals else results
        stacks = self._by_rule(rules.rule_of(primitive), primitive, args)
        if stacks is None:
            for target in targets:
                writable(target)
            return None
        if type(stacks) is tuple:
            return self._recorded(primitive, args, tuple([self._output(primitive, each) for each in stacks]))
        return self._recorded(primitive, args, self._output(primitive, stacks))

    def read(self, tensor: Tensor, how: str) -> None:
        if self.owns(self.catch_up(tensor)):
            self.give_up(
                f"{how} takes a slice's values into Python.", "Compute with tensors, such as where() for `if`."
            )

    def give_up(self, what: str, remedy: str) -> NoReturn:
        raise Unbatchable(self, what, remedy)

    def undo(self) -> None:
        """Take back the function's writes to its arguments, so that the loop can start afresh."""
        for target, former, recording in reversed(self.overwritten):
            with GradMode(recording):
                write(target, former)

    # Between slices and stacks

    def owns(self, x: object) -> bool:
        """Whether `x` is a batched tensor of this level."""
        return isinstance(x, TensorState) and isinstance(x._array, Batched) and x._array.batch is self

    def catch_up(self, x: Tensor) -> Tensor:
        """Batch `x` if it is a view that was taken before its base was promoted."""
        if x._writes in self.promoted and not self.owns(x):
            if x._view is None or x._view.base._writes is not x._writes:
                self.give_up("It uses memory that was written through a detach() of it.", "Write to the tensor itself.")
            with GradMode(not x._view.cut_off):
                x._array = self.inline(x._view.chain.replay, x._view.base)._array
        return x

    def slice_of(self, stack: Tensor) -> Tensor:
        """The batched tensor for a stack from outside."""
        array, node = cast("Array", Batched(stack, self)), stack._history()
        self.given.add(stack._writes)
        return wrap(array, result_class(stack), node and _Slice(node, array, self), stack._writes)

    def stack(self, x: Tensor) -> Tensor:
        """All the slices of `x`. If it is not batched, they are the same."""
        if self.owns(self.catch_up(x)):
            return cast("Batched", x._array).stack
        return basics.expand(x, (self.size, *x._array.shape))

    def aligned(self, x: Any, ndim: int) -> Any:
        """`x` ready to broadcast with the stack of an `ndim`-dimensional tensor."""
        if not self.owns(x):
            return x
        stack, missing = x._array.stack, ndim - x._array.ndim
        return _slice(stack, (ALL, *[None] * missing, ...)) if missing > 0 else stack

    def rest_on(self, x: Tensor, stack: Tensor) -> None:
        """Make `stack` the slices of `x`, which keeps its own history."""
        if isinstance(array := x._array, Batched) and array.batch is self:
            array.stack = stack
        else:
            x._array = cast("Array", Batched(stack, self))

    def _by_rule(self, rule: rules.Rule, primitive: Primitive, args: Sequence[Any]) -> Any:
        try:
            return rule(self, primitive, *args)
        except Exception as error:  # it would speak of the stacks' shapes. If the mistake is real, the loop meets it
            self.give_up(f"{primitive.title} cannot take this batch at once: {error}", "Do that outside vmap().")

    def _output(self, primitive: Primitive, stack: Tensor) -> Batched:
        """A result's placeholder. Unless it is a view, each slice lies in memory as it would if it were alone."""
        array = stack._array
        if primitive.shares_memory or array.flags.c_contiguous:
            return Batched(stack, self)
        is_apart = primitive.keeps_layout and array.strides[0] == max(array.strides)
        return Batched(stack if is_apart else basics.copy(stack, "C"), self)

    def _recorded(self, primitive: Primitive, args: Sequence[Any], output: object) -> Any:
        if not any(map(self.owns, tensors_in(args) if primitive.is_nested else args)):  # a draw
            return wrap(cast("Array", output))
        return self.inline(primitive.evaluate, args, output)

    # Effects

    def _effect(self, primitive: Primitive, args: Sequence[Any], is_batched: bool) -> Any:
        name = primitive.name
        if Trait.CUSTOM in primitive.traits:
            return custom.batched(self, primitive, args)
        if name == "accumulate_grad" and not self.owns(args[0]) and self.randomness != "same":
            self.give_up("It calls backward(), which adds to a .grad.", "Use func.grad(), or call it outside.")
        if name in rules.REWRITES:
            return self.inline(rules.REWRITES[name], *args)
        if not is_batched:
            return primitive(*args)
        if not self.owns(self.catch_up(args[0])):
            self.give_up(*_OUTER_WRITE)
        if name in ("register_hook", "retain_grad") and self._has_outer_history(args[0]):
            self.give_up(f"It calls {name}(), for a backward pass outside.", "Call that on vmap()'s result.")
        if name == "resize":
            self.give_up("It calls resize_().", "Use reshape(), or a slice.")
        if name == "write" and rules.is_masked(*args):
            return self.inline(rules.masked_write, *args)
        returned = self.inline(primitive.implementation, *args)
        if name == "write":
            self._by_rule(rules.write_stacks, primitive, args)
        return returned

    def _has_outer_history(self, x: Tensor) -> bool:
        return any(node.order < self.start for node in ancestors([self.stack(x)._history()]))

    def _before_writing(self, target: Tensor, is_batched: bool) -> None:
        if self.owns(target):
            if (stack := self.stack(target))._writes in self.not_views:
                self.give_up("It writes into x[i], where i differs between the slices.", "Assign: x[i] = x[i] + 1.")
            if stack._writes in self.given:
                self._back_up(stack)
        elif target._writes in self.fresh:
            if is_batched:
                self._promote(base_of(target))
        elif is_batched or self.randomness != "same":
            self.give_up(*_OUTER_WRITE)
        else:
            self._back_up(target)

    def _back_up(self, target: Tensor) -> None:
        self.overwritten.append((target, basics.copy(target, "K"), mode.recording))

    def _promote(self, base: Tensor) -> None:
        """Give each slice its own copy of a tensor that they have shared so far."""
        with GradMode(True):
            self.rest_on(base, rules.packed(self.stack(base), axis_order(base._array, preserve_format)))
        self.promoted.add(base._writes)

    def _before_drawing(self, primitive: Primitive, args: Sequence[Any], is_batched: bool) -> bool:
        """Whether the slices get different draws."""
        if primitive.name == "get_rng_state":
            return False
        if primitive.name in ("reseed", "set_rng_state"):
            self.give_up("It sets a generator's state.", "Seed the generator outside vmap().")
        if is_batched and self.randomness == "same":
            raise RuntimeError("With randomness='same', a draw cannot depend on a mapped tensor. Use 'different'.")
        self.on_draw(primitive, args)
        return self.randomness != "same"


def first_slice(x: Any) -> Any:
    """Of a batched tensor whose `vmap` has returned. Anything else passes through."""
    is_left_over = isinstance(x, TensorState) and isinstance(x._array, Batched) and not x._array.batch.is_open
    return x._array.stack[0] if is_left_over else x


def _as_tensor(part: object) -> object:
    return wrap(cast("Array", part)) if isinstance(part, Placeholder) else part
