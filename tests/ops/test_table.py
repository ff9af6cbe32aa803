"""Every row of the table, on every kind of input: against finite differences, and against PyTorch."""

import re
import traceback

import numpy as np
import pytest

import minitorch

from ..oracle import as_array, assert_same, builtin_class
from ..table import SIZES, all_rows

ROWS = all_rows()
VARIANTS = ["plain", "strided", "0-d", "empty"]
each_row = pytest.mark.parametrize("row", ROWS, ids=lambda row: row.name)
each_pytorch_row = pytest.mark.parametrize("row", [row for row in ROWS if row.in_pytorch], ids=lambda row: row.name)


def draw(row, variant, dtype=None, seed=0):
    rng, dtype = np.random.default_rng(seed), np.dtype(dtype or row.dtype)
    sizes = SIZES | ({row.shapes[0]: 0} if variant == "empty" and row.shapes else {})
    arrays = []
    for letters in row.shapes.split(",") if row.shapes else ():
        shape = () if variant == "0-d" else [sizes[letter] for letter in letters]
        values = rng.standard_normal(shape) + (0.5j * rng.standard_normal(shape) if dtype.kind == "c" else 0)
        values = np.asarray(row.domain(values * (3 if dtype.kind in "iu" else 1)))
        arrays.append(
            np.array(values > 0 if dtype.kind == "b" else abs(values) if dtype.kind == "u" else values, dtype)
        )
    return arrays


def tensors(framework, arrays, variant, device="cpu"):
    """The arrays as leaves. A strided one has its dimensions in reverse order in memory, with gaps."""
    made = []
    for array in arrays:
        if variant == "strided" and array.ndim:
            spaced = framework.tensor(np.ascontiguousarray(np.repeat(array.T, 2, -1)), device=device)
            tensor = spaced[..., ::2].permute(*reversed(range(array.ndim)))
        else:
            tensor = framework.tensor(array, device=device)
        made.append(tensor.detach().requires_grad_(array.dtype.kind in "fc"))
    return made


def weights_like(framework, output, seed):
    rng = np.random.default_rng(seed)
    values = rng.standard_normal(output.shape) + (
        1j * rng.standard_normal(output.shape) if output.dtype.is_complex else 0
    )
    return framework.tensor(np.asarray(values), dtype=output.dtype, device=output.device)


def pull_back(framework, outputs, inputs, create_graph=False):
    """The gradient, for each input, of a sum of the outputs with uneven weights."""
    used = [(out, weights_like(framework, out, seed)) for seed, out in enumerate(outputs) if out.requires_grad]
    grads = [None] * len(inputs)
    if used:
        roots, seeds = zip(*used)
        grads = framework.autograd.grad(roots, inputs, seeds, create_graph=create_graph, allow_unused=True)
    return [framework.zeros_like(x) if grad is None else grad for grad, x in zip(grads, inputs)]


def assert_slope_matches(function, arrays, variant, device, step=1e-6):
    """Along a random direction for each input, the gradient predicts the change in the weighted sum."""
    inputs = tensors(minitorch, arrays, variant, device)
    outputs = function(inputs)
    scored = [seed for seed, out in enumerate(outputs) if out.dtype.is_floating_point or out.dtype.is_complex]

    def score(moved):
        results = function(tensors(minitorch, moved, variant, device))
        return sum(np.vdot(as_array(weights_like(minitorch, results[i], i)), as_array(results[i])).real for i in scored)

    for place, grad in enumerate(pull_back(minitorch, outputs, inputs)):
        assert (grad.shape, grad.dtype) == (inputs[place].shape, inputs[place].dtype)
        direction = as_array(weights_like(minitorch, grad, 100 + place))
        ends = [
            score([np.asarray(x + sign * step * direction) if i == place else x for i, x in enumerate(arrays)])
            for sign in (1, -1)
        ]
        if np.isfinite(ends).all():
            expected = (ends[0] - ends[1]) / (2 * step)
            assert np.vdot(as_array(grad), direction).real == pytest.approx(expected, rel=1e-4, abs=1e-6)
        else:
            assert variant in ("0-d", "empty")


def assert_deliberate(error):
    """The error comes from a `raise` in minitorch, and not from NumPy or a slip."""
    frame = traceback.extract_tb(error.__traceback__)[-1]
    assert frame.line.startswith("raise") and "numpy" not in frame.filename, f"{error!r} from {frame}"


@pytest.mark.filterwarnings("ignore:.*no degrees of freedom")  # of the 0-d and empty inputs
@each_row
def test_gradients_match_finite_differences(row, device):
    for variant, dtype in [(variant, row.dtype) for variant in VARIANTS] + [("plain", "complex128")] * row.complex:
        arrays = draw(row, variant, dtype)
        inputs = tensors(minitorch, arrays, variant, device)
        try:
            row(minitorch, inputs)
        except (RuntimeError, IndexError, ValueError, TypeError) as error:
            if variant in ("plain", "strided"):
                raise
            assert_deliberate(error)
            continue
        for tensor, array in zip(inputs, arrays):
            np.testing.assert_array_equal(as_array(tensor), array)
        if arrays and arrays[0].dtype.kind in "fc":
            assert_slope_matches(lambda xs: row(minitorch, xs), arrays, variant, device)
            assert_slope_matches(lambda xs: pull_back(minitorch, row(minitorch, xs), xs, True), arrays, variant, device)


def observe(framework, row, arrays, variant, device):
    inputs = tensors(framework, arrays, variant, device)
    outputs = row(framework, inputs)
    seen = [outputs, [out.requires_grad for out in outputs]]
    if inputs and inputs[0].requires_grad:
        seen.append(pull_back(framework, outputs, inputs))
    if variant == "plain" and row.named:
        seen.append([type(out.grad_fn).__name__ for out in outputs])
    return seen


@each_pytorch_row
def test_agrees_with_pytorch(row, torch, device):
    floats = ["float32"] * (row.dtype == "float64") + ["complex128"] * row.complex
    for variant, dtype in [(variant, row.dtype) for variant in VARIANTS] + [("plain", dtype) for dtype in floats]:
        arrays = draw(row, variant, dtype)
        try:
            expected = observe(torch, row, arrays, variant, "cpu")
        except Exception as error:
            if variant == "plain":
                raise
            with pytest.raises(builtin_class(error)):
                observe(minitorch, row, arrays, variant, device)
        else:
            assert_same(observe(minitorch, row, arrays, variant, device), expected)


@each_row
def test_strings_are_taken_or_refused_on_purpose(row):
    inputs = [minitorch.tensor(np.full(array.shape, "a").tolist(), device="cpu") for array in draw(row, "plain")]
    try:
        outputs = row(minitorch, inputs)
    except Exception as error:
        assert_deliberate(error)
    else:
        assert all(
            isinstance(x, str) for out in outputs if out.dtype is minitorch.string for x in out.flatten().tolist()
        )


# The operations that take a dtype which PyTorch refuses.
TAKE_MORE = {
    "float16": r"cdist|special\.(airy_ai|.*bessel_..|.*_polynomial_.*|erfcx|log_ndtr|ndtri|zeta)",
    "bool": r"addcmul|bucketize|searchsorted|clamp|clip|cumprod_|cumsum_|spmm|trace|corrcoef|cov$|gradient|"
    r"trapz|trapezoid|cumulative_trapezoid|mvlgamma|special\.multigammaln",
}


@each_pytorch_row
def test_other_dtypes_agree_with_pytorch(row, torch, device):
    for dtype in ("float16", "int64", "int32", "uint8", "bool"):
        arrays = draw(row, "plain", dtype)
        inputs = [minitorch.tensor(array, device=device) for array in arrays]
        try:
            expected = row(torch, [torch.tensor(array) for array in arrays])
        except Exception as refusal:
            if not re.match(rf"({TAKE_MORE.get(dtype, '$')})( |$)", row.name):
                with pytest.raises(builtin_class(refusal)) as raised:
                    row(minitorch, inputs)
                assert_deliberate(raised.value)
                continue
            wider = row(torch, [torch.tensor(array, dtype=torch.float32) for array in arrays])
            outputs = row(minitorch, inputs)
            assert_same(outputs, [x.to(getattr(torch, str(out.dtype).split(".")[1])) for x, out in zip(wider, outputs)])
        else:
            assert_same(row(minitorch, inputs), expected)


@each_pytorch_row
def test_shares_memory_and_is_contiguous_as_in_pytorch(row, torch, device):
    def layout(framework, device):
        inputs = [framework.tensor(array, device=device) for array in draw(row, "plain")]
        outputs = row(framework, inputs)
        before = [as_array(out) for out in outputs]
        for tensor in inputs:
            tensor.fill_(77)
        follows = [not np.array_equal(as_array(out), old, equal_nan=True) for out, old in zip(outputs, before)]
        return follows, [out.is_contiguous() for out in outputs]

    (our_sharing, our_order), (sharing, order) = layout(minitorch, device), layout(torch, "cpu")
    assert our_sharing == sharing
    assert all(ours or not theirs for ours, theirs in zip(our_order, order))
