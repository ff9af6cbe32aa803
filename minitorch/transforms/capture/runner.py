"""A program as a Python function: a line for each operation, or for each stretch that the native loop runs."""

from __future__ import annotations

import itertools
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import Any

import numpy as np

from ...backend import pool
from ...backend.nests import Nest, leaves
from ...kernels.dispatch import numba_works
from ..program import Variable
from . import passes
from .memory import Arena, fitted, lay_out, to_allocate, view_at
from .numpy_forms import into_buffers
from .program import Block, Op, Program, Value, values_in, variables_in
from .source import Source


def optimized(program: Program) -> Program:
    """The program after all the passes."""
    end = Op("return", None, [program.outputs], kept=True)
    ops = passes.drop_dead([*program.ops, end])[:-1]
    ops = passes.gather_bumps(passes.drop_copies(passes.fold_constants(ops)))
    if numba_works():
        from .native_forms import ELEMENTWISE, lowered  # here, since these load Numba
        from .product_passes import fold_additions, pack_weights

        ops = pack_weights(fold_additions(passes.drop_dead([*lowered(ops), end])[:-1]))
        ops = passes.fuse(ops, set(ELEMENTWISE))
    return Program(program.inputs, passes.drop_dead([*into_buffers(ops), end])[:-1], program.outputs)


class Runner:
    """`run(*inputs)` replays an optimized program, once it is bound to an arena."""

    def __init__(self, program: Program) -> None:
        self.program = program
        self.offsets, self.arena_size = lay_out(program.ops)
        self._source = Source(empty=np.empty, pooled=pool.pool.take, view_at=view_at, fitted=fitted)
        self._names: dict[object, str] = {}  # of the locals for blocks, variables and views
        self._views: defaultdict[Block, list[Value]] = defaultdict(list)
        self._in_arena: dict[Value, str] = {}
        self._numbers = itertools.count()
        self._allocated = set(to_allocate(program.ops)) - self.offsets.keys()
        parameters = ", ".join(map(self._name, program.inputs))
        self._write_body()
        self.run: Callable[..., Any] = self._source.function("replay", parameters)

    def bind(self, arena: Arena | None) -> None:
        """Use the memory of `arena`, or with None let go of it."""
        namespace = self._source.namespace
        namespace["arena"] = None if arena is None else arena.memory
        namespace["aligned"] = None if arena is None else arena.memory[arena.start :]
        for value, name in self._in_arena.items():
            offset = self.offsets[value.block] + value.offset
            namespace[name] = None if arena is None else view_at(arena.memory, arena.start + offset, value.layout)

    def memory_use(self) -> str:
        blocks = {block for op in self.program.ops for block in op.blocks()}
        fresh = sum(block.layout.nbytes for block in blocks if block.escapes and not block.tensor)
        return f"has {self.arena_size:,} bytes of planned buffers, and hands out {fresh:,} new ones on each call"

    def _write_body(self) -> None:
        ops, inputs = self.program.ops, set(self.program.inputs)
        for block in dict.fromkeys(block for op in ops for block in op.blocks() if block.tensor in inputs):
            self._source.add(f"{self._name(block)} = {self._name(block.tensor)}._array")
        stretches = list(self._stretches())
        last_use = {x: place for place, stretch in enumerate(stretches) for op in stretch for x in _locals_of(op)}
        last_use |= dict.fromkeys([*variables_in(self.program.outputs), *inputs], len(stretches))
        for place, stretch in enumerate(stretches):
            for block in dict.fromkeys(block for op in stretch for block in op.blocks()):
                self._provide(block)
            if stretch[0].function is None:
                self._write_native(stretch)
            else:
                self._write_call(stretch[0])
            self._free({x: None for op in stretch for x in _locals_of(op) if last_use[x] == place})
        self._source.add(f"return {self._spelt(self.program.outputs)}")

    def _stretches(self) -> Iterator[list[Op]]:
        """Native operations go together, but no large array is made before its time or kept after it."""
        stretch: list[Op] = []
        for op in self.program.ops:
            if stretch and op.function is not None:
                yield stretch
                stretch = []
            stretch.append(op)
            if op.function is not None or any(not x.tensor and x.layout.nbytes >= pool.SMALLEST for x in op.blocks()):
                yield stretch
                stretch = []
        if stretch:
            yield stretch

    def _name(self, thing: object) -> str:
        if thing not in self._names:
            self._names[thing] = f"x{next(self._numbers)}"
        return self._names[thing]

    def _provide(self, block: Block) -> None:
        if block in self._names:
            return
        if block in self._allocated:
            maker = "pooled" if pool.suits(block.layout.nbytes) else "empty"
            shape, dtype = map(self._source.constant, (block.layout.shape, block.layout.dtype))
            self._source.add(f"{self._name(block)} = {maker}({shape}, {dtype})")
        elif block.tensor:
            self._source.add(f"{self._name(block)} = {self._name(block.tensor)}._array")

    def _free(self, dead: Iterable[object]) -> None:
        things = [each for x in dead for each in (x, *(self._views.pop(x, ()) if isinstance(x, Block) else ()))]
        if names := [self._names.pop(each) for each in things if each in self._names]:
            self._source.add(f"del {', '.join(names)}")

    def _array(self, value: Value) -> str:
        block = value.block
        if block.data is not None:
            return self._source.constant(view_at(block.data, value.offset, value.layout))
        if block in self.offsets:
            return self._in_arena.setdefault(value, f"a{len(self._in_arena)}")
        if value == block.whole:
            return self._name(block)
        if value not in self._names:
            self._views[block].append(value)
            view = self._fresh_view(value)
            self._source.add(f"{self._name(value)} = {view}")
        return self._names[value]

    def _spelt(self, nest: Nest) -> str:
        """An expression that builds a nest."""
        if isinstance(nest, Value | Variable):
            return self._array(nest) if isinstance(nest, Value) else self._name(nest)
        if not isinstance(nest, Mapping | list) and not any(isinstance(x, Value | Variable) for x in leaves(nest)):
            return self._source.constant(nest)
        if isinstance(nest, Mapping):
            items = f"{{{', '.join(f'{self._source.constant(key)}: {self._spelt(x)}' for key, x in nest.items())}}}"
            return items if type(nest) is dict else f"{self._source.constant(type(nest))}({items})"
        items = f"({''.join(f'{self._spelt(each)}, ' for each in nest)})"
        return items if type(nest) is tuple else f"{self._source.constant(getattr(nest, '_make', type(nest)))}({items})"

    def _target(self, results: Nest) -> str:
        if isinstance(results, list | tuple):
            return f"({''.join(f'{self._target(each)}, ' for each in results)})"
        return "_" if results is None else self._name(results.block if isinstance(results, Value) else results)

    def _call(self, op: Op) -> str:
        return f"{self._source.constant(op.function)}({', '.join(map(self._spelt, op.args))})"

    def _write_call(self, op: Op) -> None:
        if op.name == "set_grad":  # which is too little work for a call
            self._source.add(f"{self._spelt(op.args[0])}._grad = {self._spelt(op.args[1])}")
            return
        call = self._call(op)
        self._source.add(call if op.results is None else f"{self._target(op.results)} = {call}")
        for value in values_in(op.results):
            name, layout = self._name(value.block), value.block.layout
            fit = f"{name} = fitted({name}, {self._source.constant(layout)}, arena)"
            unfit = f"{name}.strides != {layout.strides} or {name}.shape != {layout.shape} or {name}.base is arena"
            self._source.add(f"if {unfit}: {fit}" if layout.shape else fit)

    def _write_native(self, stretch: list[Op]) -> None:
        from .native_table import Table  # here, since it loads Numba

        table = Table(stretch, self.offsets)
        arrays = [self._name(x) if x.data is None else self._source.constant(x.data) for x in table.blocks]
        run = f"{self._source.constant(table.run)}((aligned, {''.join(f'{each}, ' for each in arrays)}))"
        if not table.checks:
            self._source.add(run)
            return
        self._source.add(f"if stop := {run}:")
        for place, check in table.checks.items():  # the reference then says what is wrong
            args = [self._fresh_view(x) if isinstance(x, Value) else self._spelt(x) for x in check.args]
            self._source.add(f"    if stop == {place}: {self._source.constant(check.function)}({', '.join(args)})")

    def _fresh_view(self, value: Value) -> str:
        if value.block not in self._names:
            return self._array(value)
        if value == value.block.whole.viewed(np.transpose):
            return f"{self._name(value.block)}.T"
        return f"view_at({self._name(value.block)}, {value.offset}, {self._source.constant(value.layout)})"


def _locals_of(op: Op) -> list[object]:
    return [
        *op.blocks(),
        *(block.tensor for block in op.blocks() if block.tensor),
        *variables_in((op.args, op.results)),
    ]
