"""Several float32 numbers worked on as one, for the loops that a compiler does not vectorise well on its own.

A `width` must be a constant. LLVM spreads that many lanes over as many registers as the processor needs for them.
Lanes take `+`, `-`, `*`, `/` and comparisons, with each other or with a number. A comparison gives ones and zeros.

Positions count elements from the first of an array, or from a pointer. They are not checked: the kernels check shapes
before they come here.
"""

from __future__ import annotations

import math
import operator
from collections.abc import Callable, Sequence
from typing import Any, TypeAlias

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.core.registry import cpu_target
from numba.extending import lower_builtin, models, register_model, type_callable

from ...backend.arrays import Array
from .compiling import Typed, instruction

Floats: TypeAlias = Any
"""Lanes, as an annotation. They exist only in compiled code, so Python has no class for them."""

NARROW = 8  # lanes. A row must have at least this many elements.
REGISTER = 16 if "+avx512f" in cpu_target.target_context.codegen().magic_tuple()[2] else 8


_FLOAT, _INTEGER = ir.FloatType(), ir.IntType(32)


def in_lanes(*arrays: Array) -> bool:
    """Whether the rows of these arrays are float32, contiguous, and a whole number of `NARROW` lanes long.

    They must also be aligned, and so a whole number of elements apart. A field of NumPy's records may not be.
    """
    for x in arrays:
        if x.dtype.char != "f" or x.strides[-1] != 4 or x.shape[-1] % NARROW or not x.flags.aligned:
            return False
    return True


def whole_lanes(count: int) -> int:
    """`count`, rounded up to a whole number of `NARROW` lanes."""
    return -(-count // NARROW) * NARROW


class Lanes(types.Type):
    def __init__(self, width: int) -> None:
        super().__init__(f"{width} lanes")
        self.vector = ir.VectorType(_FLOAT, width)


@register_model(Lanes)
class _InRegisters(models.PrimitiveModel):
    def __init__(self, manager: object, kind: Lanes) -> None:
        super().__init__(manager, kind, kind.vector)  # type: ignore[no-untyped-call]


def _shuffled(builder: ir.IRBuilder, x: ir.Value, y: ir.Value, order: Sequence[int]) -> ir.Value:
    return builder.shuffle_vector(x, y, ir.VectorType(_INTEGER, len(order))(list(order)))


def _repeated(builder: ir.IRBuilder, number: ir.Value, vector: ir.VectorType) -> ir.Value:
    first = builder.insert_element(vector(ir.Undefined), number, _INTEGER(0))
    return _shuffled(builder, first, first, [0] * vector.count)


def _multiply_add(builder: ir.IRBuilder, operands: Sequence[ir.Value]) -> ir.Value:
    vector = operands[0].type
    kind = ir.FunctionType(vector, [vector] * 3)
    return builder.call(builder.module.declare_intrinsic(f"llvm.fmuladd.v{vector.count}f32", fnty=kind), operands)


def _pointer(context: Any, builder: ir.IRBuilder, kind: Any, array: ir.Value, at: ir.Value, to: ir.Type) -> ir.Value:
    start = array if isinstance(kind, types.CPointer) else context.make_array(kind)(context, builder, array).data
    return builder.bitcast(builder.gep(start, [at]), to.as_pointer())


def require_floats(kind: Any) -> None:
    if kind.dtype != types.float32:
        raise TypeError(f"Lanes hold float32, but the array holds {kind.dtype}.")


def loaded(context: Any, builder: ir.IRBuilder, kind: Any, array: ir.Value, at: ir.Value, lanes: Lanes) -> ir.Value:
    """Emit `load`."""
    if kind.dtype in (types.boolean, types.uint8):
        bytes_ = ir.VectorType(ir.IntType(8), lanes.vector.count)
        found = builder.load(_pointer(context, builder, kind, array, at, bytes_), align=1, typ=bytes_)
        return _ones_where(builder, builder.icmp_unsigned("!=", found, bytes_(0)))
    require_floats(kind)
    return builder.load(_pointer(context, builder, kind, array, at, lanes.vector), align=4, typ=lanes.vector)


def stored(context: Any, builder: ir.IRBuilder, kind: Any, array: ir.Value, at: ir.Value, lanes: ir.Value) -> None:
    """Emit `store`."""
    require_floats(kind)
    builder.store(lanes, _pointer(context, builder, kind, array, at, lanes.type), align=4)


def as_lanes(context: Any, builder: ir.IRBuilder, kind: types.Type, value: ir.Value, lanes: Lanes) -> ir.Value:
    """Emit a number in every lane. Lanes stay as they are."""
    return (
        value if kind == lanes else _repeated(builder, context.cast(builder, value, kind, types.float32), lanes.vector)
    )


def _ones_where(builder: ir.IRBuilder, truths: ir.Value) -> ir.Value:
    vector = ir.VectorType(_FLOAT, truths.type.count)
    return builder.select(truths, vector(1.0), vector(0.0))


@instruction
def load(typing: object, array: types.Array, position: types.Integer, width: types.IntegerLiteral) -> Typed:
    """The `width` elements from `position` on. Booleans become zeros and ones."""
    lanes = Lanes(width.literal_value)

    def emit(context: object, builder: ir.IRBuilder, signature: object, args: Any) -> ir.Value:
        return loaded(context, builder, array, args[0], args[1], lanes)

    return lanes(array, types.intp, width), emit


@instruction
def store(typing: object, array: types.Array, position: types.Integer, lanes: Lanes) -> Typed:
    return types.none(array, types.intp, lanes), lambda context, builder, _, args: stored(
        context, builder, array, *args
    )


def _partly(builder: ir.IRBuilder, count: ir.Value, source: ir.Value, target: ir.Value) -> None:
    """Emit a copy of `count` floats, which are fewer than `NARROW`."""
    cgutils.raw_memcpy(builder, target, source, count, count.type(4))


@instruction
def load_some(typing: object, array: types.Array, position: types.Integer, count: types.Integer) -> Typed:
    """`load` of `NARROW` lanes. If `count` is less, only that many elements are read, and zeros follow them."""
    lanes = Lanes(NARROW)

    def emit(context: object, builder: ir.IRBuilder, signature: object, args: Any) -> ir.Value:
        source, spare = (
            _pointer(context, builder, array, args[0], args[1], lanes.vector),
            cgutils.alloca_once(builder, lanes.vector),
        )
        with builder.if_then(is_short := builder.icmp_signed("<", args[2], args[2].type(NARROW)), likely=False):
            builder.store(lanes.vector(0.0), spare)
            _partly(builder, args[2], source, spare)
        return builder.load(builder.select(is_short, spare, source), align=4, typ=lanes.vector)

    require_floats(array)
    return lanes(array, types.intp, types.intp), emit


@instruction
def store_some(
    typing: object, array: types.Array, position: types.Integer, lanes: Lanes, count: types.Integer
) -> Typed:
    """`store`, of no more than the first `count` lanes."""

    def emit(context: object, builder: ir.IRBuilder, signature: object, args: Any) -> None:
        target, spare = (
            _pointer(context, builder, array, args[0], args[1], lanes.vector),
            cgutils.alloca_once(builder, lanes.vector),
        )
        is_short = builder.icmp_signed("<", args[3], args[3].type(NARROW))
        builder.store(args[2], builder.select(is_short, spare, target), align=4)
        with builder.if_then(is_short, likely=False):
            _partly(builder, args[3], spare, target)

    require_floats(array)
    return types.none(array, types.intp, lanes, types.intp), emit


@instruction
def spread(typing: object, array: types.Array, position: types.Integer, width: types.IntegerLiteral) -> Typed:
    """The element at `position`, in every lane."""
    require_floats(array)
    lanes = Lanes(width.literal_value)

    def emit(context: object, builder: ir.IRBuilder, signature: object, args: Any) -> ir.Value:
        number = builder.load(_pointer(context, builder, array, args[0], args[1], _FLOAT), typ=_FLOAT)
        return _repeated(builder, number, lanes.vector)

    return lanes(array, types.intp, width), emit


@instruction
def filled(typing: object, number: types.Number, width: types.IntegerLiteral) -> Typed:
    """`number`, in every lane."""
    lanes = Lanes(width.literal_value)
    return lanes(types.float32, width), lambda _, builder, signature, args: _repeated(builder, args[0], lanes.vector)


@instruction
def last_lanes(typing: object, count: types.Integer, width: types.IntegerLiteral) -> Typed:
    """Ones in the last `count` lanes. Where a row's last lanes overlap those before, these are the new ones."""
    lanes, numbers = Lanes(width.literal_value), ir.VectorType(_INTEGER, width.literal_value)

    def emit(context: object, builder: ir.IRBuilder, signature: object, args: Any) -> ir.Value:
        from_the_end = numbers(list(reversed(range(numbers.count))))
        return _ones_where(builder, builder.icmp_signed("<", from_the_end, _repeated(builder, args[0], numbers)))

    return lanes(types.int32, width), emit


@instruction
def multiply_add(typing: object, x: Lanes, y: types.Type, total: types.Type) -> Typed:
    """`x * y + total`, in one instruction where the processor has one. The last two may be numbers."""

    def emit(context: object, builder: ir.IRBuilder, signature: Any, args: Any) -> ir.Value:
        return _multiply_add(builder, [as_lanes(context, builder, *each, x) for each in zip(signature.args, args)])

    return x(x, y, total), emit


def _lane_by_lane(
    function: Callable[..., object], combine: Callable[[ir.IRBuilder, ir.Value, ir.Value], ir.Value]
) -> None:
    """Teach Numba what `function` means for lanes."""

    def typer(x: types.Type, y: types.Type) -> Lanes | None:
        return x if isinstance(x, Lanes) else y if isinstance(y, Lanes) else None

    def emit(context: Any, builder: ir.IRBuilder, signature: Any, args: Any) -> ir.Value:
        x, y = (as_lanes(context, builder, kind, arg, signature.return_type) for kind, arg in zip(signature.args, args))
        return combine(builder, x, y)

    type_callable(function)(lambda context: typer)
    for operands in (Lanes, Lanes), (Lanes, types.Number), (types.Number, Lanes):
        lower_builtin(function, *operands)(emit)


def larger(x: Any, y: Any) -> Any:
    """`x` in the lanes where it is greater than `y`, and `y` in the others."""
    raise NotImplementedError("Lanes exist only in compiled code.")


def _larger(builder: ir.IRBuilder, x: ir.Value, y: ir.Value) -> ir.Value:
    return builder.select(builder.fcmp_ordered(">", x, y), x, y)


_lane_by_lane(operator.add, ir.IRBuilder.fadd)
_lane_by_lane(operator.sub, ir.IRBuilder.fsub)
_lane_by_lane(operator.mul, ir.IRBuilder.fmul)
_lane_by_lane(operator.truediv, ir.IRBuilder.fdiv)
_lane_by_lane(larger, _larger)


def _comparison(sign: str) -> Callable[[ir.IRBuilder, ir.Value, ir.Value], ir.Value]:
    """Only `!=` is true of a NaN."""
    compare = ir.IRBuilder.fcmp_unordered if sign == "!=" else ir.IRBuilder.fcmp_ordered
    return lambda builder, x, y: _ones_where(builder, compare(builder, sign, x, y))


for _name, _sign in ("lt", "<"), ("le", "<="), ("gt", ">"), ("ge", ">="), ("ne", "!="):
    _lane_by_lane(getattr(operator, _name), _comparison(_sign))


@instruction
def where(typing: object, test: Lanes, x: types.Type, y: types.Type) -> Typed:
    """`x` in the lanes where `test` is not 0, and `y` in the others. Either may be a number."""

    def emit(context: object, builder: ir.IRBuilder, signature: Any, args: Any) -> ir.Value:
        choices = (as_lanes(context, builder, kind, arg, test) for kind, arg in zip(signature.args[1:], args[1:]))
        return builder.select(builder.fcmp_unordered("!=", args[0], test.vector(0.0)), *choices)

    return test(test, x, y), emit


def _across(builder: ir.IRBuilder, lanes: ir.Value, combine: Callable[..., ir.Value]) -> ir.Value:
    """Emit the combination of all the lanes, half with half."""
    while half := lanes.type.count // 2:
        lanes = combine(builder, *(_shuffled(builder, lanes, lanes, range(first, first + half)) for first in (0, half)))
    return builder.extract_element(lanes, _INTEGER(0))


@instruction
def lane_sum(typing: object, x: Lanes) -> Typed:
    """The sum of the lanes, as a float64."""

    def emit(context: object, builder: ir.IRBuilder, signature: object, args: Any) -> ir.Value:
        return builder.fpext(_across(builder, args[0], ir.IRBuilder.fadd), ir.DoubleType())

    return types.float64(x), emit


@instruction
def lane_max(typing: object, x: Lanes) -> Typed:
    return types.float32(x), lambda context, builder, signature, args: _across(builder, args[0], _larger)


@instruction
def sqrt(typing: object, x: Lanes) -> Typed:
    def emit(context: object, builder: ir.IRBuilder, signature: object, args: Any) -> ir.Value:
        kind = ir.FunctionType(x.vector, [x.vector])
        return builder.call(builder.module.declare_intrinsic(f"llvm.sqrt.v{x.vector.count}f32", fnty=kind), args)

    return x(x), emit


@instruction
def exp(typing: object, x: Lanes) -> Typed:
    """`2**n * exp(x - n * log(2))` with the nearest whole `n`, for `x` below 88. It is 0 where `x` is below -87."""
    integers = ir.VectorType(_INTEGER, x.vector.count)

    def emit(context: object, builder: ir.IRBuilder, signature: object, args: Any) -> ir.Value:
        def affine(*operands: ir.Value | float) -> ir.Value:
            return _multiply_add(builder, [x.vector(each) if isinstance(each, float) else each for each in operands])

        rounder = 1.5 * 2**23 + 127  # adding it rounds to a whole number, and leaves 2**n's exponent in the last bits
        biased = affine(args[0], 1 / math.log(2), rounder)
        n = builder.fsub(biased, x.vector(rounder))
        rest = affine(n, 355 / 512 - math.log(2), affine(n, -355 / 512, args[0]))  # in two parts, the first exact
        series = x.vector(1 / math.factorial(7))
        for power in reversed(range(7)):
            series = affine(series, rest, 1 / math.factorial(power))
        bits = builder.shl(builder.bitcast(biased, integers), integers(23))
        value = builder.fmul(series, builder.bitcast(bits, x.vector))
        return builder.select(builder.fcmp_ordered("<", args[0], x.vector(-87.0)), x.vector(0.0), value)

    return x(x), emit


@instruction
def store_turned(
    typing: object, target: types.Array, to: types.Integer, source: types.Array, at: types.Integer
) -> Typed:
    """Copy the block of `NARROW` by `NARROW` at a position of one matrix to a position of another, transposed.

    Three perfect shuffles do that, as with a pack of 64 cards.
    """
    vector = Lanes(NARROW).vector
    riffle = [place // 2 + place % 2 * NARROW for place in range(2 * NARROW)]

    def emit(context: Any, builder: ir.IRBuilder, signature: Any, args: Any) -> None:
        def rows(place: int) -> list[ir.Value]:
            matrix = context.make_array(signature.args[place])(context, builder, args[place])
            step = builder.extract_value(matrix.strides, 0)
            first = builder.gep(matrix.data, [args[place + 1]])
            offsets = [builder.mul(step, step.type(row)) for row in range(NARROW)]
            return [cgutils.pointer_add(builder, first, offset, vector.as_pointer()) for offset in offsets]

        block = [builder.load(row, align=4, typ=vector) for row in rows(2)]
        for _ in range(3):
            pairs = zip(block, block[NARROW // 2 :])
            block = [_shuffled(builder, *pair, half) for pair in pairs for half in (riffle[:NARROW], riffle[NARROW:])]
        for lanes, row in zip(block, rows(0)):
            builder.store(lanes, row, align=4)

    return types.none(target, types.intp, source, types.intp), emit
