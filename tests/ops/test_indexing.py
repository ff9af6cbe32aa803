"""Square brackets, with random keys, against PyTorch."""

import math

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra import numpy as arrays

import minitorch

from ..oracle import assert_same, builtin_class
from .test_elementwise import DTYPES, POOLS, make

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")


def assert_same_outcome(torch, device, program):
    """`program(framework, device)` gives PyTorch's result, or raises PyTorch's exception class."""
    try:
        expected = program(torch, "cpu")
    except Exception as error:
        with pytest.raises(builtin_class(error)):
            program(minitorch, device)
    else:
        assert_same(program(minitorch, device), expected)


def counting(t, device, *shape):
    return t.tensor(np.arange(1.0, math.prod(shape) + 1).reshape(shape), device=device)


@st.composite
def shapes_and_keys(draw):
    """Keys that are mostly valid. Arrays in them stand for tensors."""
    shape = draw(arrays.array_shapes(min_dims=0, max_dims=4, min_side=1, max_side=3))
    key, axis = [], 0
    kinds = draw(st.lists(st.sampled_from("iisspplmMnb"), max_size=4))
    spans = [{"M": 2, "n": 0, "b": 0}.get(kind, 1) for kind in kinds]
    dots = draw(st.integers(0, 6))
    for number, (kind, span) in enumerate(zip(kinds, spans)):
        if number == dots:
            key.append(...)
            axis += max(len(shape) - sum(spans), 0)
        size = shape[axis] if axis < len(shape) else 1
        place, bound = st.integers(-size, size - 1), st.none() | st.integers(-4, 4)
        part = draw(
            {
                "i": place | place | place.map(np.array) | st.just(size),
                "s": st.builds(slice, bound, bound, st.none() | st.integers(1, 2)),
                "p": arrays.arrays(np.int64, st.sampled_from([(1,), (2,), (2, 1), (0,)]), elements=place),
                "l": st.lists(place, min_size=1, max_size=2),
                "m": arrays.arrays(bool, shape[axis : axis + 1] or (1,)),
                "M": arrays.arrays(bool, (*shape[axis : axis + 2], 1, 1)[:2]),
                "n": st.none(),
                "b": st.booleans(),
            }[kind]
        )
        key.append(part)
        axis += span
    return shape, key + [...] * (dots == len(kinds))


def key_for(t, device, parts):
    key = tuple(t.tensor(part, device=device) if isinstance(part, np.ndarray) else part for part in parts)
    return key[0] if len(key) == 1 else key


@settings(max_examples=300)
@given(shapes_and_keys())
def test_reading_with_any_key(torch, device, case):
    shape, parts = case

    def program(t, device):
        x = counting(t, device, *shape).requires_grad_()
        part = x[key_for(t, device, parts)]
        values = part.detach().clone()
        (part * counting(t, device, *part.shape)).sum().backward()
        x.detach().zero_()
        return values, x.grad, part.detach()  # which is zero now if it is a view

    assert_same_outcome(torch, device, program)


@settings(max_examples=100)
@given(shapes_and_keys(), st.sampled_from(DTYPES), st.booleans())
def test_any_key_moves_special_values_of_any_dtype_and_strides(torch, device, case, dtype, strided):
    shape, parts = case
    values = np.asarray(np.random.default_rng(0).choice(POOLS[np.dtype(dtype).kind], shape))

    def program(t, device):
        x, key = make(t, values, dtype, strided, device), key_for(t, device, parts)
        copy = t.ones_like(x)
        copy[key] = x[key]
        return x[key], copy

    assert_same_outcome(torch, device, program)


@settings(max_examples=300)
@given(shapes_and_keys(), st.sampled_from(["number", "0-d", "whole", "increment"]), st.booleans())
def test_writing_with_any_key(torch, device, case, how, transposed):
    shape, parts = case

    def program(t, device):
        leaf = counting(t, device, *(shape[::-1] if transposed else shape)).requires_grad_()
        x, key = (leaf * 1).T if transposed else leaf * 1, key_for(t, device, parts)
        old = x.detach()[key]  # a value computed from this is the same wherever a position repeats
        value = (old * -2 if how == "whole" else t.tensor(-2.0, dtype=t.float64, device=device)).requires_grad_()
        if how == "increment":
            x[key] += value
        else:
            x[key] = -1 if how == "number" else value
        (x * counting(t, device, *shape)).sum().backward()
        return x, leaf.grad, t.zeros_like(value) if value.grad is None else value.grad

    assert_same_outcome(torch, device, program)


STATEMENTS = """
x[1:] = x[:-1]
x[1:] = x[:-1].clone()
x[:] = x
x[0] = x[1]
x[:, 0] = x[:, 1]
x[:] = x[0, 0]
x[:] = x.T
x.copy_(x.T)
x[[1, 0, 2]] = x
x[[1, 0]] = x[2]
x[[1, 0]] = x[[0, 1]]
x[0], x[1] = x[1], x[0]
x[0] += x[1]
x[[0, 0]] += 1
x[x > 4] *= 2
x[0] = [1, 2, 3]
x[0] = (1, 2, 3)
x[[0]] = [1, 2, 3]
x[0] = np.ones(3)
x[0] = np.array(1.0)
x[0] = np.float64(2.5)
x[0] = np.int64(2)
x[0] = None
x[0] = True
x[0] = 1j
x[0] = x[:2]
x[0] = x[None, None, 1]
x[[0, 1]] = x[:, 0].clone()[:2]
x[0] = (x[1] > 4)
x[[0]] = (x[1] > 4)
x = x.to(t.int64); x[0] = 2.7
x = x.to(t.int64); x[0] = float("nan")
x = x.to(t.uint8); x[0] = 300
x = x.to(t.uint8); x[0] = -1
x = x.to(t.float32); x[0] = 1e300
x = x.to(t.float32); x[0] = float("inf")
x = x > 4; x[0] = 2
x = x[:1].expand(2, 3); x[0] = 7
x = x[:1].expand(2, 3); x[:] = x * 2
x.requires_grad_()[0] = 1
del x[0]
x[3] = 1
x[0, 0, 0] = 1
x[::-1] = 1
x = x[::0]
x = x[1.0]
x = x["a"]
x = x[0.5:]
x = x[x]
x = x[[]]
x = x[[[0, 1], [1, 2]]]
x = x[[True, False, True]]
x = x[[True, False]]
x = x[[0, 1], [0, 1, 2]]
x = x[[3]]
x = x[t.tensor([0] * 40 + [3])]
x = x[t.tensor([0, -1]), t.tensor([2, 1])]
x = x[t.tensor([0, 1]), t.tensor([2, -4])]
x = x[np.int64(1), np.array([0, 2])]
x = x[np.array([True, False, True])]
x = x[range(3), [2, 1, 0]]
x = x[t.tensor(1) :]
x = x[t.tensor([1], dtype=t.int32)]
x = x[t.tensor([1, 0, 1], dtype=t.uint8)]
x = x[[t.tensor(0), t.tensor(1)]]
x = x[:0][0]
x = x[:0][[0]]
x = x[0, 0][0]
x = x[..., 0, ...]
x = x[: 10**30]
""".strip().splitlines()


@pytest.mark.parametrize("statement", STATEMENTS)
def test_statement(torch, device, statement):
    def program(t, device):
        names = {"t": t, "np": np, "x": counting(t, device, 3, 3)}
        exec(statement, names)
        return names["x"]

    assert_same_outcome(torch, device, program)


def test_a_refused_assignment_writes_nothing(device):
    x = counting(minitorch, device, 3)
    with pytest.raises(IndexError, match="Index 3 is out of bounds"):
        x[[0, 3]] = 0
    assert x.tolist() == [1, 2, 3]


def test_overlapping_columns_are_read_before_they_are_written(device):
    x = counting(minitorch, device, 2, 3)
    x[:, 1:] = x[:, :-1]
    assert x.tolist() == [[1, 1, 2], [4, 4, 5]]


def test_the_gradient_of_many_rows_counts_repeats(device):
    table = minitorch.zeros(5, 64, device=device, requires_grad=True)
    rows = np.random.default_rng(0).integers(-5, 4, (30, 20))
    table[minitorch.tensor(rows, device=device)].sum().backward()
    assert table.grad.tolist() == [[count] * 64 for count in np.bincount(rows.ravel() % 5)]
