"""Passes over a program. Each takes a list of operations, and gives a list that does the same with less work."""

from __future__ import annotations

import dataclasses
from collections import Counter

from ...backend.arrays import QUIET, Array, as_array
from ...backend.nests import map_leaves
from .memory import fitted, view_at
from .program import Block, Op, Value, substituted, values_in, variables_in

_LARGEST_CONSTANT = 2**16  # bytes
_LONGEST_FUSION = 12  # operations


def drop_dead(ops: list[Op]) -> list[Op]:
    """Walking from the end, drop each operation that makes nothing which is used later or outlives the call."""
    needed: set[object] = set()
    alive = []
    for op in reversed(ops):
        blocks = [value.block for value in op.outputs()]
        is_used = any(block.root in needed or block.tensor or block.escapes for block in blocks)
        if op.kept or is_used or not needed.isdisjoint(variables_in(op.results)):
            needed.update(value.block.root for value in op.inputs())
            needed.update(variables_in(op.args))
            alive.append(op)
    return alive[::-1]


def _changing(ops: list[Op]) -> set[Block]:
    """The roots of the blocks that something writes into, or might after the call."""
    escaping = {block.root for op in ops for block in op.blocks() if block.escapes}
    return escaping | {value.block.root for op in ops for value in op.writes}


def _is_pure(op: Op, changing: set[Block]) -> bool:
    """Whether an operation only makes arrays that never change, from arrays and static parameters."""
    if op.kept or op.writes or variables_in((op.args, op.results)):
        return False
    return all(value.block.root not in changing and not value.block.family for value in op.outputs())


def fold_constants(ops: list[Op]) -> list[Op]:
    """Do now what depends on no input."""

    def known(leaf: object) -> object:
        if not isinstance(leaf, Value):
            return leaf
        assert leaf.block.data is not None
        return view_at(leaf.block.data, leaf.offset, leaf.layout)

    def keep(value: Value | None, found: Array) -> None:
        if value is not None:
            value.block.data = fitted(as_array(found, True), value.layout)

    changing, remaining = _changing(ops), []
    for op in ops:
        is_small = op.name == "constant" or all(x.layout.nbytes <= _LARGEST_CONSTANT for x in op.outputs())
        if op.function and is_small and _is_pure(op, changing) and all(x.block.data is not None for x in op.inputs()):
            map_leaves(keep, op.results, QUIET.copy().run(op.function, *map_leaves(known, op.args)))
        else:
            remaining.append(op)
    return remaining


def drop_copies(ops: list[Op]) -> list[Op]:
    """Where an array is copied and never used again, as on its way into `.grad`, let it be its own copy."""
    last_use = {block.root: place for place, op in enumerate(ops) for block in op.blocks()}
    shared = {each for op in ops for block in op.blocks() if block.family for each in (block, block.root)}
    originals: dict[Block, Block] = {}

    def original(value: Value) -> Value:
        return dataclasses.replace(value, block=originals[value.block]) if value.block in originals else value

    remaining = []
    for place, op in enumerate(ops):
        substituted(op, original)
        if op.name == "clone" and isinstance(source := op.args[0], Value):
            block, copy = source.block, op.results.block
            is_spare = not (block.tensor or block.escapes or block.data is not None or block in shared)
            fills = source.offset == 0 and source.layout == copy.layout and block.layout.nbytes == copy.layout.nbytes
            if is_spare and fills and last_use[block] == place and copy not in shared:
                originals[copy], block.escapes, last_use[block] = block, copy.escapes, last_use[copy]
                continue
        remaining.append(op)
    return remaining


def gather_bumps(ops: list[Op]) -> list[Op]:
    """Count all the writes to the inputs at once, just before the first."""
    bumps = [op for op in ops if op.name == "bump"]
    if bumps:
        bumps[0].args = [tensor for op in bumps for tensor in op.args]
    return [op for op in ops if op.name != "bump" or op is bumps[0]]


def fuse(ops: list[Op], is_elementwise: set[str]) -> list[Op]:
    """Join each run of native elementwise operations of one size, to be done together a few hundred elements at a time.

    What only the run itself uses then never leaves the fastest cache, and needs no memory.
    """
    runs: list[list[Op]] = []
    for op in ops:
        joins = op.function is None and op.name in is_elementwise
        if (
            joins
            and runs
            and runs[-1][0].function is None
            and runs[-1][0].name in is_elementwise
            and _fits(op, runs[-1])
        ):
            runs[-1].append(op)
        else:
            runs.append([op])
    users = Counter(block for run in runs for block in {block for op in run for block in op.blocks()})
    fused = []
    for run in runs:
        if run[0].function is not None or run[0].name not in is_elementwise:
            fused.append(run[0])
            continue
        values = dict.fromkeys(value for op in run for value in op.inputs())
        made = {op.writes[0] for op in run if op.writes[0].layout.nbytes == op.writes[0].block.layout.nbytes}
        inner = {x for x in made if users[x.block] == 1 and not (x.block.tensor or x.block.escapes or x.block.family)}
        writes = [op.writes[0] for op in run if op.writes[0] not in inner]
        fused.append(Op("fused", None, [x for x in values if x not in inner], writes=writes, steps=run))
    return fused


def _fits(op: Op, run: list[Op]) -> bool:
    """Whether `op` can join: whatever one of them writes, the others must see element by element in the same order."""
    if len(run) == _LONGEST_FUSION or op.writes[0].layout.size != run[0].writes[0].layout.size:
        return False
    return not any(overlaps(x.writes[0], y) for each in run for x, y in ((op, each), (each, op)))


def overlaps(written: Value, op: Op) -> bool:
    """Whether `op` may see some of the elements of `written`, other than as that very array."""
    return any(x.block.root is written.block.root and x != written for x in values_in(op.args))
