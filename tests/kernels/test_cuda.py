"""The CUDA kernels. All compile without a GPU, and on one or on the stand-in each agrees with its reference."""

import copy
import itertools
import re
from pathlib import Path

import numpy as np
import pytest

from minitorch.backend import devices
from minitorch.kernels import dispatch
from minitorch.kernels.attention import dot_product, softmax
from minitorch.kernels.conv import pooling
from minitorch.kernels.elementwise import activations
from minitorch.kernels.machine import launching
from minitorch.kernels.norm import normalization
from minitorch.kernels.norm.normalization import Plan
from minitorch.kernels.optim import updates
from minitorch.kernels.random import draws
from minitorch.kernels.rnn import cells
from minitorch.kernels.segments import runs

from . import awkward
from .test_updates import CASES as STEPS

KERNELS = Path(dispatch.__file__).parent
PROGRAMS = sorted({file.relative_to(KERNELS).as_posix() for file in KERNELS.glob("*/*.cu")} - {"machine/prelude.cu"})


@pytest.fixture(scope="module")
def machine_code():
    """A function that compiles with NVIDIA's own compiler, for the oldest GPU that CUDA 13 supports."""
    nvrtc = pytest.importorskip("cupy_backends.cuda.libs.nvrtc")

    def compiled(code):
        program = nvrtc.createProgram(code, "program.cu", [], [])
        try:
            nvrtc.compileProgram(program, ["-arch=sm_75", "-ftz=true", "--std=c++17"])
            return nvrtc.getCUBIN(program)
        except nvrtc.NVRTCError:
            raise SyntaxError(nvrtc.getProgramLog(program)) from None
        finally:
            nvrtc.destroyProgram(program)

    return compiled


@pytest.mark.parametrize("letter", launching.C_TYPES)
@pytest.mark.parametrize("file", PROGRAMS)
def test_every_kernel_compiles(machine_code, file, letter):
    code = launching.source(file, letter)
    names, binary = re.findall(r"KERNEL (\w+)\(", code), machine_code(code)
    assert names and all(f".text.{name}\0".encode() in binary for name in names)


def test_a_mistake_planted_for_one_dtype_is_found(machine_code):
    planted = "KERNEL planted(T* x) { float* first = x; *first = 0; }"
    assert machine_code(launching.source("random/draws.cu", "f") + planted)
    with pytest.raises(SyntaxError, match=r'"double \*"|"T \*"'):
        machine_code(launching.source("random/draws.cu", "d") + planted)


def moved(value, place):
    if hasattr(value, "_make"):
        return value._make(moved(tuple(value), place))
    if isinstance(value, tuple):
        return tuple(moved(item, place) for item in value)
    return devices.move(value, devices.resolve(place)) if hasattr(value, "strides") else value


def assert_near(found, expected):
    if isinstance(expected, tuple):
        for pair in zip(found, expected, strict=True):
            assert_near(*pair)
    elif isinstance(expected, np.ndarray) and expected.dtype.kind == "f":
        tolerance = 1e-4 if expected.itemsize == 4 else 1e-11
        np.testing.assert_allclose(found, expected, tolerance, tolerance / 10, strict=True)
    else:
        np.testing.assert_equal(found, expected)


@pytest.fixture(params=[np.float32, np.float64])
def dtype(request):
    return request.param


@pytest.fixture
def agrees(gpu):
    """Asserts that a fast form returns what its reference does on the CPU, and changes its arguments alike."""

    def check(kernel, *args):
        there, here = moved(args, gpu), copy.deepcopy(args)
        with np.errstate(all="ignore"), devices.working_on(devices.resolve(gpu)):
            found, expected = kernel.cuda(*there), kernel.reference(*here)
        assert found is not NotImplemented
        assert_near(moved((found, there), "cpu"), (expected, here))

    return check


@pytest.mark.parametrize(("kernel", "count", "settings"), STEPS)
def test_steps(agrees, dtype, kernel, count, settings):
    for shape in [(), (0,), (7, 13), (70_001,)]:
        *arrays, last = [awkward(shape, dtype, seed) for seed in range(count)]
        agrees(kernel, *arrays, np.abs(last, out=last), *settings)


def test_amsgrad_and_adagrad_by_rows(agrees, dtype):
    param, grad, mean = awkward((3, 9, 19), dtype)
    square, peak = abs(awkward((2, 9, 19), dtype, 1))
    agrees(updates.adam_step, param, grad, mean, square, peak, 0.01, 0, 1, 0.9, 0.999, 1e-8)
    for rows in [[8, 0, 3], []]:
        agrees(updates.adagrad_rows_step, param, np.array(rows, np.int64), grad[: len(rows)], square, 0.1, 1e-10)


@pytest.mark.parametrize("kernel", [activations.gelu, activations.silu, activations.tanh_gelu])
def test_gated_activations(agrees, dtype, kernel):
    x = np.append(awkward(1031, dtype, special=False) * 4, np.array([0, np.nan, 1e15, -1e15, 90, -90], dtype))
    agrees(kernel, x, True)
    agrees(kernel, x, False)


def test_relu_gradient(agrees, dtype):
    agrees(activations.relu_gradient, awkward((31, 33), dtype), awkward((31, 33), dtype, 1).round())


@pytest.mark.parametrize("shape", [(1,), (9, 1), (2, 5, 33), (5, 700), (4, 5001), (70_000, 3)])
def test_softmax(agrees, dtype, shape):
    scores, axes = awkward(shape, dtype, special=len(shape) > 1) * 30, (len(shape) - 1,)
    agrees(softmax.softmax, scores, axes)
    agrees(softmax.log_softmax, scores, axes)
    with np.errstate(all="ignore"):
        probabilities = softmax.softmax.reference(scores / 30, axes)
    agrees(softmax.softmax_gradient, awkward(shape, dtype, 1, special=False), probabilities, axes)


@pytest.mark.parametrize(
    "plan",
    [
        Plan((5, 3, 37), 1e-5),
        Plan((9, 4, 1), 0.1),
        Plan((3, 2, 1500), 1e-5),
        Plan((1, 12, 130), 1e-5, pooled=3),
        Plan((1, 7, 300), 1e-5, per_group=False),
        Plan((1, 7, 5), 1e-5, per_group=False, centre=False),
    ],
    ids=str,
)
def test_normalization(gpu, agrees, dtype, plan):
    x, grad = awkward((2, *plan.block), dtype, special=False)
    x, grad = x + 3, grad / 10
    parameters = awkward((2, plan.block[1 if plan.per_group else 2]), dtype, special=False)
    for weight, bias in itertools.product((None, parameters[0]), (None, parameters[1])):
        out, work = normalization.normalize.reference(x, weight, bias, plan)
        with devices.working_on(devices.resolve(gpu)):
            found, our_work = moved(normalization.normalize.cuda(*moved((x, weight, bias, plan), gpu)), "cpu")
        assert_near((found, our_work[1:4]), (out, work[1:4]))
        for notes, for_input in itertools.product((work, our_work), (True, False)):
            agrees(normalization.normalize_gradients, grad, notes, weight, plan, for_input)


@pytest.mark.parametrize("shape", [(400,), (400, 3, 11), (400, 0)])
def test_segments(agrees, dtype, shape):
    table, splits = awkward(shape, dtype), np.array([0, 0, 1, 9, 9, 390, 400, 400])
    rows, weights = np.random.default_rng(0).integers(0, 400, 400), awkward(400, dtype, special=False) / 10
    for chosen, factors in itertools.product((None, rows), (None, weights)):
        agrees(runs.sum_rows, table / 10, chosen, splits, factors)
    agrees(runs.sum_rows, table, None, splits[2:5])
    agrees(runs.extreme_rows, table, splits, True)
    agrees(runs.extreme_rows, table, splits, False)


def test_lstm(agrees, dtype):
    shapes = [(6, 5, 67), (5, 268), (5, 268), (2, 268), (5, 67), (5, 67)]
    notes, fed, recurrent, biases, hidden, memory = (awkward(x, dtype, seed, False) for seed, x in enumerate(shapes))
    agrees(cells.lstm_step, notes, fed, recurrent, biases, hidden, memory)
    agrees(cells.lstm_step_back, notes, fed, None, hidden, memory)


@pytest.mark.parametrize("wrong", range(6))
def test_an_lstm_step_declines_arrays_of_the_wrong_shape(gpu, wrong):
    shapes = [(6, 2, 3), (2, 12), (2, 12), (2, 12), (2, 3), (2, 3)]
    shapes[wrong] = (1, *shapes[wrong][1:])
    notes, fed, recurrent, biases, hidden, memory = (devices.cupy().asarray(awkward(shape, "f")) for shape in shapes)
    assert cells.lstm_step.cuda(notes, fed, recurrent, biases, hidden, memory) is NotImplemented
    if wrong not in (2, 3):
        assert cells.lstm_step_back.cuda(notes, fed, fed, hidden, memory) is NotImplemented


def test_attention(agrees, dtype):
    scores, weights = awkward((2, 2, 3, 9, 70), dtype)
    scores[0, 0, :, 5] = -np.inf
    for diagonal in (None, 0, 3):
        agrees(dot_product.lower_scores, scores, diagonal)
    agrees(dot_product.weigh_gradient, scores, awkward((2, 3, 70), dtype, 1), weights)


def test_pooling(agrees, dtype):
    rows = awkward((30, 20), dtype).round()
    rows[0, ::3] = np.nan
    agrees(pooling.window_maxima, rows, np.random.default_rng(0).integers(0, 20, (6, 11)))


def test_random_words(agrees):
    agrees(draws.hashed_words, np.zeros(1031, np.uint64), 2**64 - 5)


def test_more_elements_than_threads(agrees, monkeypatch):
    monkeypatch.setattr(launching, "_MOST_BLOCKS", 2)
    agrees(activations.silu, awkward(2000, np.float32, special=False), True)


def test_a_fast_form_declines_what_it_would_misread(gpu):
    x = moved(np.ones((4, 4), np.float32), gpu)
    with devices.working_on(devices.resolve(gpu)):
        for param, grad in [(x, x.T), (x, x[0]), (x, x.astype(np.float64)), (x.astype(np.float16),) * 2]:
            assert updates.sgd_step.cuda(param, grad, 0.1, 0) is NotImplemented
    assert (moved(x, "cpu") == 1).all()
