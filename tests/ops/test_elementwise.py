"""Elementwise operations over shapes, dtypes, strides and special values, against PyTorch."""

import math
import operator

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import mutually_broadcastable_shapes

import minitorch

from ..oracle import assert_same, builtin_class

UNARY = [
    "neg", "abs", "sign", "sgn", "square", "reciprocal", "sqrt", "rsqrt", "exp", "exp2", "expm1", "log", "log2",
    "log10", "log1p", "sigmoid", "relu", "logit", "sin", "cos", "tan", "asin", "acos", "atan", "sinh", "cosh", "tanh",
    "asinh", "acosh", "atanh", "sinc", "deg2rad", "floor", "ceil", "trunc", "round", "frac", "nan_to_num", "angle",
    "signbit", "erf", "erfc", "erfinv", "lgamma", "digamma", "isnan", "isinf", "isfinite", "isposinf", "isneginf",
    "logical_not", "bitwise_not",
]  # fmt: skip
BINARY = [
    "add", "sub", "mul", "div", "floor_divide", "remainder", "fmod", "pow", "float_power", "atan2", "hypot", "maximum",
    "minimum", "fmax", "fmin", "clamp_min", "clamp_max", "copysign", "xlogy", "logaddexp", "eq", "ne", "lt", "le", "gt",
    "ge", "logical_and", "logical_or", "logical_xor", "bitwise_and", "bitwise_or", "bitwise_xor", "gcd",
]  # fmt: skip
OPERATORS = [
    "add", "sub", "mul", "truediv", "floordiv", "mod", "pow", "and_", "or_", "xor", "lshift", "rshift", "eq", "lt",
]  # fmt: skip
DTYPES = ["bool", "uint8", "int8", "int32", "int64", "float16", "float32", "float64"]
SPECIAL = [0.0, -0.0, 1.0, -1.0, 0.5, -0.5, 2.0, -2.0, 2.5, 3.0, 100.0, -100.0, math.inf, -math.inf, math.nan]
UNDEFINED_BELOW_ZERO = {"acosh", "digamma", "logit"}  # where the gradient is whatever the formula happens to give
POOLS = {"b": [False, True], "u": [0, 1, 2, 3, 7], "i": [0, 1, -1, 2, -3, 7], "f": SPECIAL}


def make(framework, values, dtype, strided=False, device="cpu"):
    tensor = framework.tensor(values).to(device=device, dtype=getattr(framework, dtype))
    return framework.stack([tensor, tensor], -1)[..., 0] if strided else tensor


def assert_same_outcome(torch, program, device):
    """`program(framework, device)` gives PyTorch's result or its error. A dtype that PyTorch lacks is passed."""
    try:
        expected = program(torch, "cpu")
    except NotImplementedError:
        return
    except Exception as error:
        with pytest.raises(builtin_class(error)):
            program(minitorch, device)
    else:
        assert_same(program(minitorch, device), expected)


@st.composite
def operand_pairs(draw):
    operands = []
    for shape in draw(mutually_broadcastable_shapes(num_shapes=2, max_dims=3, min_side=0, max_side=3)).input_shapes:
        dtype = draw(st.sampled_from(DTYPES))
        rng = np.random.default_rng(draw(st.integers(0, 99)))
        operands.append((np.asarray(rng.choice(POOLS[np.dtype(dtype).kind], shape)), dtype, draw(st.booleans())))
    return operands


@pytest.mark.parametrize("name", UNARY)
@settings(max_examples=12)
@given(operands=operand_pairs())
def test_unary_ops_on_any_shape_dtype_and_strides(torch, name, operands, device):
    def program(t, device):
        return getattr(t, name)(make(t, *operands[0], device=device))

    assert_same_outcome(torch, program, device)


@pytest.mark.parametrize("name", BINARY)
@settings(max_examples=20)
@given(operands=operand_pairs())
def test_binary_ops_broadcast_and_promote(torch, name, operands, device):
    def program(t, device):
        return getattr(t, name)(*(make(t, *operand, device=device) for operand in operands))

    assert_same_outcome(torch, program, device)


@pytest.mark.parametrize("name", OPERATORS)
@settings(max_examples=30)
@given(
    operands=operand_pairs(), number=st.sampled_from([True, 0, 2, 3, 0.5, -2.0, np.float64(1.5)]), left=st.booleans()
)
def test_operators_take_numbers(torch, name, operands, number, left, device):
    def program(t, device):
        x = make(t, *operands[0], device=device)
        return getattr(operator, name)(*((number, x) if left else (x, number)))

    assert_same_outcome(torch, program, device)


def value_and_gradients(t, function, inputs):
    result = function(*(x.requires_grad_() for x in inputs))
    grads = t.autograd.grad(result, inputs, t.ones_like(result)) if result.requires_grad else ()
    return result, [grad + t.zeros_like(grad) for grad in grads]  # PyTorch's zero gradients may have no memory


@pytest.mark.parametrize("dtype", ["float32", "float64"])
@pytest.mark.parametrize("name", UNARY)
def test_unary_special_values_and_their_gradients(torch, device, name, dtype):
    def program(t, device):
        x = make(
            t,
            [value for value in SPECIAL if value > 0] if name in UNDEFINED_BELOW_ZERO else SPECIAL,
            dtype,
            device=device,
        )
        return value_and_gradients(t, getattr(t, name), [x])

    assert_same_outcome(torch, program, device)


@pytest.mark.parametrize("name", BINARY)
def test_binary_special_values_and_their_gradients(torch, device, name):
    def program(t, device):
        grid = [make(t, axis.ravel(), "float64", device=device) for axis in np.meshgrid(SPECIAL, SPECIAL)]
        function = getattr(t, name)
        return function(*grid) if name == "floor_divide" else value_and_gradients(t, function, grid)

    assert_same_outcome(torch, program, device)


@pytest.mark.parametrize("name", UNARY + BINARY)
def test_bfloat16(torch, name):
    pytest.importorskip("ml_dtypes")

    def program(t, device):
        inputs = [
            make(t, values, "bfloat16") for values in ([0.25, 0.75, 3.0], [2.0, 0.5, 1.25])[: 1 + (name in BINARY)]
        ]
        function = getattr(t, name)
        return function(*inputs) if name == "floor_divide" else value_and_gradients(t, function, inputs)

    assert_same_outcome(torch, program, "cpu")


@pytest.mark.parametrize("dtype", ["float16", "bfloat16"])
def test_half_precision_with_numbers(torch, dtype):
    pytest.importorskip("ml_dtypes")

    def program(t, device):
        x = make(t, [1e-3, 0.1, -0.25], dtype)
        scaled = [x * 1e5, x * t.tensor(1e5), x * 1e4 / 1e5, x.add(x, alpha=0.5), x.lerp(-x, 0.25), 2**x, x**2, 1 - x]
        chosen = [x == 0.1, x.clamp(0, 0.05), x.masked_fill(x > 0, -math.inf), t.where(x > 0, x, 0.5), x.isclose(x)]
        return scaled, chosen, (x / 0).nan_to_num(), x.nextafter(-x), x.frexp(), x.round(decimals=1), t.isin(x, x[:1])

    assert_same(program(minitorch, "cpu"), program(torch, "cpu"))


@pytest.mark.parametrize("function", [lambda x: 2.5**x, lambda x: x**2.5, lambda x: x.xlogy(3.0), lambda x: 3 / x])
def test_numbers_do_not_widen_a_gradient_rule(function):
    step = function(minitorch.ones(3, requires_grad=True))._node
    [(_, rule, values)] = step.saved
    assert rule.function(np.ones(3, np.float32), *values).dtype == np.float32


def test_zero_base_has_finite_gradients(device):
    x = minitorch.zeros(3, device=device, requires_grad=True)
    y = minitorch.tensor([0.0, 1, 2], device=device, requires_grad=True)
    (x**y + x**0 + 0**y + x.abs()).sum().backward()
    assert (x.grad.tolist(), y.grad.tolist()) == ([0, 1, 0], [0, 0, 0])


def test_integer_powers_round_towards_zero(device):
    powers = minitorch.tensor([-2, -1, 1, 2], device=device) ** minitorch.tensor([[-1], [-2]], device=device)
    assert powers.tolist() == [[0, -1, 1, 0], [0, 1, 1, 0]]


REFUSED = [
    (lambda i: i // 0, RuntimeError, "ZeroDivisionError"),
    (lambda i: 5 % (i - 1), RuntimeError, "ZeroDivisionError"),
    (lambda i: i.div(0, rounding_mode="trunc"), RuntimeError, "ZeroDivisionError"),
    (lambda i: i.div(2, rounding_mode="up"), RuntimeError, "rounding_mode"),
    (lambda i: i**-1, RuntimeError, "negative integer power"),
    (lambda i: 1 - (i > 0), RuntimeError, "~mask"),
    (lambda i: -(i > 0), RuntimeError, "~mask"),
    (lambda i: ~i.float(), TypeError, "bool or integer"),
    (lambda i: i.float() & i, NotImplementedError, "float32"),
    (lambda i: i * 1j < i, NotImplementedError, "complex64"),
    (lambda i: i.add(i, alpha=0.5), RuntimeError, "alpha"),
    (lambda i: i.clamp(), RuntimeError, "at least one"),
    (lambda i: i.half().masked_fill(i > 0, -1e9), RuntimeError, "overflow"),
    (lambda i: i.masked_fill(i > 0, math.inf), RuntimeError, "overflow"),
    (lambda i: i.masked_fill(i, 0), RuntimeError, "bool mask"),
    (lambda i: i.masked_fill_(i[:, None] > 0, 0), RuntimeError, "shape"),
    (lambda i: i.div_(2), RuntimeError, "can't be cast"),
    (lambda i: i.allclose(i.float()), RuntimeError, "same dtype"),
    (lambda i: i.lerp(i, 0.5), NotImplementedError, "int64"),
    (lambda i: i.float().addcmul(i[:2], i), RuntimeError, "broadcast"),
    (lambda i: i.float().igamma(i[:2].float()), RuntimeError, "broadcast"),
    (lambda i: i.imag, RuntimeError, "complex"),
    (lambda i: (i.float().requires_grad_() // 2).sum().backward(), RuntimeError, "floor_divide"),
]


@pytest.mark.parametrize(("call", "error", "words"), REFUSED)
def test_refusals_say_why_and_write_nothing(device, call, error, words):
    integers = minitorch.tensor([1, 2, 3], device=device)
    with pytest.raises(error, match=words):
        call(integers)
    assert integers.tolist() == [1, 2, 3]


def test_equality_with_other_things():
    x = minitorch.ones(2)
    assert [(x == other, x != other) for other in (None, "auto", [1, 1])] == [(False, True)] * 3


def test_strings_join_and_compare():
    words = minitorch.tensor(["a", "b"])
    assert ("<" + words + words[0]).tolist() == ["<aa", "<ba"]
    assert [(words == "a").tolist(), (words > "a").tolist()] == [[True, False], [False, True]]
    assert minitorch.isin(words, minitorch.tensor(["b", "c"])).tolist() == [False, True]


@pytest.mark.parametrize(
    "name", [name for name in UNARY + BINARY if name not in ("add", "eq", "ne", "lt", "le", "gt", "ge")]
)
def test_strings_are_refused_elsewhere(name):
    words = minitorch.tensor(["a", "b"])
    with pytest.raises((NotImplementedError, TypeError), match=r"[Ss]tring"):
        getattr(minitorch, name)(*[words] * (1 + (name in BINARY)))


def test_complex_parts_are_views_that_can_be_written(torch, device):
    def program(t, device):
        leaf = t.tensor([1 + 2j, -3j], device=device, requires_grad=True)
        z = leaf * 2
        z.real.mul_(3)
        t.view_as_real(z)[0, 1] = 5
        z.imag = z.imag * 4
        return value_and_gradients(t, lambda _: z.abs(), [leaf]), z

    assert_same(program(minitorch, device), program(torch, "cpu"))
