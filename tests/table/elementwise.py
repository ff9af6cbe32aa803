import operator

import numpy as np

from . import Row, inside_unit, positive


def above_one(values):
    return positive(values) + 1


def rows(names, shapes, **options):
    return [Row(name, shapes, **options) for name in names.split()]


def on_complex(name):
    """A row for a function of complex numbers, which are made from two real inputs."""
    return Row(f"{name} of complex", "ab,b", lambda t, x, y: getattr(t, name)(t.complex(x.double(), y.double())))


def both_ways(name, number, **options):
    """Rows for an operator with a number on its right and on its left."""
    function = getattr(operator, name)
    return [
        Row(f"__{name}__", "ab", lambda t, x: function(x, number), **options),
        Row(f"__r{name}__", "ab", lambda t, x: function(number, x), **options),
    ]


ROWS = [
    # Arithmetic
    *rows("add sub mul div rsub", "ab,b", complex=True),
    *rows("subtract multiply divide true_divide remainder fmod", "ab,b"),
    *rows("pow float_power", "ab,b", domain=positive, complex=True),
    *rows("addcmul addcdiv lerp", "ab,b,a1", complex=True),
    *rows("floor_divide gcd lcm", "ab,b", domain=positive, dtype="int64"),
    *both_ways("add", 2),
    *both_ways("sub", 1),
    *both_ways("mul", 2.5),
    *both_ways("truediv", 2),
    *both_ways("pow", 2, complex=True),
    Row("add with alpha", "a1,b", lambda t, x, y: t.add(x, y, alpha=3)),
    Row("sub with alpha", "ab", lambda t, x: t.sub(x, 2, alpha=3)),
    Row("mul_", "ab,b", lambda t, x, y: x.clone().mul_(y)),
    Row("div rounded", "ab,b", lambda t, x, y: [x.div(y, rounding_mode=mode) for mode in ("floor", "trunc")]),
    Row("pow by numbers", "ab", lambda t, x: [x**y for y in (0, 1, 3, 0.5, -0.5, -1.0, -2.0, 1.7)], domain=positive),
    Row("remainder by a number", "ab", lambda t, x: (x % 0.7, x.fmod(0.7))),
    Row("addcmul with value", "ab,b,a1", lambda t, x, a, b: x.addcmul(a, b, value=-2)),
    Row("addcdiv with value", "ab,b,a1", lambda t, x, a, b: x.addcdiv(a, b, value=0.5)),
    Row("lerp by a number", "ab,b", lambda t, x, y: (x.lerp(y, 0.2), x.lerp(y, 0.9))),
    # Functions of one number
    *rows("neg abs square reciprocal exp exp2 expm1 sigmoid", "ab", complex=True),
    *rows("negative positive absolute sign relu", "ab"),
    *rows("log log2 log10 log1p sqrt rsqrt", "ab", domain=positive, complex=True),
    # Trigonometry
    *rows("sin cos tan sinh cosh tanh atan asinh sinc", "ab", complex=True),
    *rows("asin acos atanh", "ab", domain=inside_unit, complex=True),
    *rows("arcsin arccos arctan arcsinh arctanh deg2rad rad2deg", "ab", domain=inside_unit),
    *rows("acosh arccosh", "ab", domain=above_one),
    *rows("atan2 arctan2 hypot", "ab,b"),
    # Rounding and limiting
    *rows("floor ceil trunc fix frac round signbit nan_to_num frexp", "ab"),
    *rows("maximum minimum fmax fmin clamp_min clamp_max copysign nextafter ldexp", "ab,b"),
    *rows("clamp clip", "ab,b,a1"),
    Row("heaviside", "ab,b", dtype="int64"),
    Row("round to places", "ab", lambda t, x: (x.round(decimals=1), (x * 50).round(decimals=-1))),
    Row("clamp to numbers", "ab", lambda t, x: (x.clamp(0, 0.5), x.clamp(min=0), x.clamp(max=0.5), x.clamp_min(0))),
    Row("nan_to_num of infinities", "ab", lambda t, x: t.where(x > 0.2, np.inf, x).nan_to_num(posinf=3)),
    # Complex numbers
    Row("complex", "ab,b", lambda t, x, y: t.complex(x.double(), y.double())),
    Row("polar", "ab,b", domain=positive),
    *rows("angle real conj_physical resolve_conj resolve_neg isreal", "ab"),
    *map(on_complex, ("real", "imag", "angle", "conj", "sgn")),
    Row("view_as_real", "ab,b", lambda t, x, y: t.view_as_real(t.complex(x.double(), y.double())).exp()),
    Row("view_as_complex", "ab,ab", lambda t, x, y: t.view_as_complex(t.stack([x, y], -1).double())),
    # Comparing and choosing
    *rows("eq ne lt le gt ge not_equal less less_equal greater greater_equal isclose isin", "ab,b"),
    *rows("isnan isinf isfinite isposinf isneginf", "ab"),
    Row("allclose", "ab", lambda t, x: t.tensor([t.allclose(x, x), t.allclose(x, x + x)])),
    Row("equal", "ab", lambda t, x: t.tensor([t.equal(x, x), t.equal(x, x + x), t.equal(x, x[None])])),
    Row("result_type", "ab", lambda t, x: t.zeros(1, dtype=t.result_type(x, 2.0))),
    Row("where", "ab,b", lambda t, x, y: t.where(x > 0, x, y)),
    Row("where as a method", "ab", lambda t, x: x.where(x > 0, 2)),
    Row("where of a condition", "ab", lambda t, x: t.where(x > 0)),
    Row("masked_fill", "ab,b", lambda t, x, y: x.masked_fill(y > 0, 2)),
    Row("masked_fill with a tensor", "ab,", lambda t, x, y: x.masked_fill(x > 0, y)),
    # Logic
    *rows("logical_and logical_or logical_xor bitwise_and bitwise_or bitwise_xor", "ab,b", dtype="int64"),
    *rows("bitwise_left_shift bitwise_right_shift", "ab,b", dtype="int64"),
    *rows("logical_not bitwise_not", "ab", dtype="int64"),
]
