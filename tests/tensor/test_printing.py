import math
import random
import re

import numpy as np
import pytest

from minitorch._tensor.printing import needs_size_suffix, render, set_printoptions
from tests.oracle import assert_agrees


@pytest.fixture(autouse=True)
def default_options():
    yield
    set_printoptions(profile="default")


@pytest.fixture
def torch():
    torch = pytest.importorskip("torch")
    yield torch
    torch.set_printoptions(profile="default")


def show(values, *suffixes):
    return render(np.asarray(values), "tensor(", suffixes)


@pytest.mark.parametrize(
    ("values", "expected"),
    [
        (3.0, "3."),
        (1e-7, "1.0000e-07"),
        (1 + 0j, "1.+0.j"),
        (np.zeros((2, 0)), "[]"),
        ([True, False], "[ True, False]"),
        ([1, -20], "[  1, -20]"),
        ([1, math.nan, -math.inf], "[1., nan, -inf]"),
        ([0, 0.5, -10.25, math.inf], "[  0.0000,   0.5000, -10.2500,      inf]"),
        ([1.0, 1001], "[1.0000e+00, 1.0010e+03]"),
        ([1e8, 1e7], "[100000000.,  10000000.]"),
        ([1e10 + 0.5j, 3 - 1e-9j], "[1.0000e+10+5.0000e-01j, 3.0000e+00-1.0000e-09j]"),
        (np.arange(2000), "[   0,    1,    2,  ..., 1997, 1998, 1999]"),
        ([[[1]], [[2]]], "[[[1]],\n\n        [[2]]]"),
    ],
)
def test_text_recorded_from_pytorch(values, expected):
    assert show(values) == f"tensor({expected})"


def test_strings_are_quoted_and_escaped():
    assert show(np.array("né", object)) == "tensor('né')"
    assert show(np.array([["a", "it's"], ["", "x\n"]], object)) == ("tensor([['a', \"it's\"],\n        ['', 'x\\n']])")


def test_strings_wrap_and_summarise():
    set_printoptions(threshold=4, edgeitems=2, linewidth=22)
    assert show(np.array(list("abcdef"), object)) == "tensor(['a', 'b',  ...,\n        'e', 'f'])"


def test_lines_clear_any_prefix():
    set_printoptions(linewidth=20)
    assert render(np.eye(2, dtype=int), "T(", ["a=1", "bbbbbb=2"]) == "T([[1, 0],\n   [0, 1]], a=1,\n  bbbbbb=2)"


def test_a_summary_reads_only_the_edges():
    assert show(np.broadcast_to(1.0, (10**6, 10**6))).count("1.") == 36


def test_options_persist_except_sci_mode():
    set_printoptions(precision=2, sci_mode=True)
    assert show([0.5]) == "tensor([5.00e-01])"
    set_printoptions(linewidth=math.inf)
    assert show([0.5] * 99) == f"tensor([{', '.join(['0.50'] * 99)}])"


@pytest.mark.parametrize("options", [{"profile": "long"}, {"precision": -1}, {"edgeitems": -1}])
def test_bad_options_are_refused_and_change_nothing(options):
    with pytest.raises(ValueError, match=next(iter(options))):
        set_printoptions(sci_mode=True, **options)
    assert show(0.5) == "tensor(0.5000)"


def random_floats(generator, shape):
    values = generator.normal(size=shape) * 10.0 ** generator.choice([-6, -3, 0, 0, 0, 1, 2, 4, 8, 20])
    if generator.random() < 0.4:
        values = np.round(values)
    special = generator.choice([0.0, -0.0, math.nan, math.inf, -math.inf, 1e-4, 1, 1000, 1e8], shape)
    return np.where(generator.random(shape) < generator.choice([0, 0, 0.2, 1]), special, values)


def random_array(generator, dtype):
    lengths = [0, 1, 1, 2, 2, 3, 3, 4, 5, 6, 7, 8, 13]
    shape = tuple(generator.choice(lengths, generator.integers(5)))
    array = np.empty(shape, dtype)
    if array.dtype.kind in "biu":
        array[...] = generator.integers(-(limit := 10 ** generator.integers(19)), limit, shape)
        return array
    with np.errstate(over="ignore"):
        array.real = random_floats(generator, shape)
        if array.dtype.kind == "c":
            array.imag = random_floats(generator, shape)
    return array


def random_options(chooser):
    choices = {
        "precision": [0, 1, 3, 8],
        "threshold": [0, 5, 50],
        "edgeitems": [0, 1, 2, 4],
        "linewidth": range(5, 130),
        "profile": ["default", "short", "full"],
        "sci_mode": [True, False],
    }
    return {name: chooser.choice(values) for name, values in choices.items() if chooser.random() < 0.4}


@pytest.mark.parametrize(
    "dtype", ["bool", "uint8", "int32", "int64", "float16", "float32", "float64", "complex64", "complex128"]
)
def test_random_arrays_print_as_in_pytorch(torch, dtype):
    generator, chooser = np.random.default_rng(list(dtype.encode())), random.Random(dtype)
    for _ in range(100):
        options = random_options(chooser)
        set_printoptions(**options)
        torch.set_printoptions(**options)
        array = random_array(generator, dtype)
        tensor = torch.tensor(array, requires_grad=array.dtype.kind in "fc" and chooser.random() < 0.5)

        suffixes = [f"size={array.shape}"] if needs_size_suffix(array) else []
        implied = ["bool", "int64", "float32", "complex64"] if array.size else ["float32"]
        if dtype not in implied:
            suffixes.append(f"dtype=torch.{dtype}")
        if tensor.requires_grad:
            suffixes.append("requires_grad=True")
        assert show(array, *suffixes) == str(tensor), options


def test_what_lessons_print_of_the_machinery(torch):
    def program(framework):
        class Same(framework.autograd.Function):
            forward = staticmethod(lambda ctx, x: x.clone())

        x = framework.ones(1, requires_grad=True)
        shown = framework.Generator(), framework.nn.ReLU().parameters(), Same.apply(x).grad_fn
        return [re.sub("0x[0-9a-f]+", "", repr(thing)) for thing in (*shown, (2 * x).grad_fn.next_functions)]

    assert_agrees(torch, program)


@pytest.mark.parametrize("options", [{}, {"batch_first": True}, {"bidirectional": True}])
@pytest.mark.parametrize("kind", ["RNN", "GRU", "LSTM"])
def test_recurrent_layers_print_pytorchs_grad_fn(torch, kind, options):
    def program(framework):
        x = framework.ones(2, 2, 3)
        layer, cell = getattr(framework.nn, kind)(3, 2, **options), getattr(framework.nn, f"{kind}Cell")(3, 2)
        steps = [step[0] if kind == "LSTM" else step for step in (cell(x[0]), cell(x[0, 0]))]
        return [result.grad_fn.name() for result in (layer(x)[0], layer(x[0])[0], *steps)]

    assert_agrees(torch, program)
