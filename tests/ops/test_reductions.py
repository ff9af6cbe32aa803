"""Reductions, scans, sorts, counts and norms on awkward input: ties, NaN, infinities, zeros, no elements, many."""

import math
import pickle
import warnings

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra import numpy as arrays

import minitorch
from minitorch.kernels.reduction import scans

from ..oracle import as_array, assert_same, builtin_class

FINITE = [0.0, 1.0, 1.0, -1.0, 2.0, 0.5, -3.0, 2.25]
SPECIAL = [*FINITE, math.nan, math.inf, -math.inf]
FLOATS = ["float32", "float64"]
NUMBERS = [*FLOATS, "float16", "int64", "int8", "uint8"]
ANY = [*NUMBERS, "bool"]


@st.composite
def cases(draw, dtypes, pool):
    """An array, an order of its axes in memory, a dim (now and then out of range) and keepdim."""
    dtype = np.dtype(draw(st.sampled_from(dtypes)))
    shape = draw(st.lists(st.sampled_from([3, 2, 4, 5, 1, 6, 0]), max_size=3))
    elements = st.sampled_from(pool if dtype.kind == "f" else [0, 1, 2, 3])
    array = draw(arrays.arrays("float64", tuple(shape), elements=elements, fill=st.nothing())).astype(dtype)
    dim = draw(st.sampled_from([*range(-len(shape), len(shape))] * 3 + [len(shape)]))
    return array, draw(st.permutations(range(len(shape)))), dim, draw(st.booleans())


def laid_out(framework, array, order, device):
    stored = framework.tensor(array.transpose(order).copy(), device=device)
    return stored.permute(tuple(np.argsort(order).tolist()))


def assert_alike(torch, device, program, case, gradient):
    """Both frameworks give the same results, and gradient if asked, or raise the same class."""
    array, order, dim, keep = case

    def run(framework, device):
        x = laid_out(framework, array, order, device).detach().requires_grad_(gradient)
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", UserWarning)  # about degrees of freedom
            result = program(framework, x, dim, keep)
        if not gradient:
            return result
        out = result[0] if isinstance(result, tuple) else result
        weights = np.cos(np.arange(out.numel())).reshape(out.shape)
        return result, framework.autograd.grad(out, x, framework.tensor(weights, dtype=out.dtype, device=device))

    try:
        expected = run(torch, "cpu")
    except (RuntimeError, IndexError) as error:
        with pytest.raises(builtin_class(error)):
            run(minitorch, device)
    else:
        assert_same(run(minitorch, device), expected, 1e-4 if array.dtype == "float32" else None)


def along(name):
    return lambda t, x, dim, keep: getattr(t, name)(x, dim=dim, keepdim=keep)


def whole(name):
    return lambda t, x, dim, keep: getattr(x, name)()


def scan(name):
    return lambda t, x, dim, keep: getattr(x, name)(dim)


def norm(p):
    return lambda t, x, dim, keep: x.norm(p, dim, keep)


def quantile(name, how):
    return lambda t, x, dim, keep: getattr(x, name)(0.5 if keep else 0.25, dim, keep, interpolation=how)


def sorted_rows(t, x, dim, keep):
    return t.searchsorted(t.where(x == x, x, 1).sort().values.contiguous(), x.contiguous(), right=keep)


# Each entry has a program, its dtypes, and whether it has a gradient to compare.
PROGRAMS = {
    **{name: (along(name), ANY, True) for name in ("sum", "nansum", "prod", "logsumexp", "max", "min", "amax", "amin")},
    **{name: (along(name), ANY, True) for name in ("mean", "var", "std")},
    **{name: (along(name), NUMBERS, True) for name in ("median", "nanmedian")},
    **{name: (along(name), ANY, False) for name in ("argmax", "argmin", "aminmax")},
    **{name: (along(name), ANY, False) for name in ("all", "any")},
    **{f"whole {name}": (whole(name), NUMBERS, True) for name in ("prod", "max", "min")},
    **{f"whole {name}": (whole(name), [*FLOATS, "float16"], True) for name in ("median", "nanmedian")},
    **{name: (scan(name), ANY, True) for name in ("cumsum", "cumprod", "cummax", "cummin")},
    **{name: (scan(name), FLOATS, True) for name in ("softmax", "log_softmax", "logcumsumexp")},
    **{f"norm {p}": (norm(p), [*FLOATS, "float16", "int64"], True) for p in (1, 2, 3, math.inf, -math.inf)},
    **{f"quantile {how}": (quantile("quantile", how), FLOATS, False) for how in ("linear", "nearest", "midpoint")},
    **{f"nanquantile {how}": (quantile("nanquantile", how), FLOATS, False) for how in ("lower", "higher")},
    "nanmean": (along("nanmean"), FLOATS, True),
    "count_nonzero": (scan("count_nonzero"), ANY, False),
    "mode": (lambda t, x, dim, keep: t.where(x == x, x, 1).mode(dim, keep), NUMBERS, True),
    "sort": (lambda t, x, dim, keep: x.sort(dim=dim, descending=keep, stable=True), ANY, True),
    "topk": (lambda t, x, dim, keep: x.topk(2, dim, keep).values, NUMBERS, False),
    "kthvalue": (lambda t, x, dim, keep: x.kthvalue(2, dim, keep).values, NUMBERS, False),
    "diff": (lambda t, x, dim, keep: x.diff(1 + keep, dim), ANY, True),
    "searchsorted": (sorted_rows, NUMBERS, False),
    "unique": (lambda t, x, dim, keep: t.where(x == x, x, 1).unique(True, True, True), NUMBERS, False),
    "unique_consecutive": (lambda t, x, dim, keep: x.unique_consecutive(True, True), ANY, False),
    "histc": (lambda t, x, dim, keep: x.histc(4, -1, 3 if keep else -1), FLOATS, False),
    "histogram": (lambda t, x, dim, keep: x.histogram(4, range=(-1, 3) if keep else None), FLOATS, False),
}


@pytest.mark.parametrize("name", PROGRAMS)
def test_agrees_with_pytorch_on_awkward_input(name, torch, device):
    program, dtypes, differentiable = PROGRAMS[name]

    @settings(max_examples=15)
    @given(cases(dtypes, SPECIAL), cases(FLOATS, FINITE))
    def check(special, finite):
        assert_alike(torch, device, program, special, gradient=False)
        assert_alike(torch, device, program, finite, gradient=differentiable and finite[0].size > 0)

    check()


@pytest.mark.parametrize("dim", [0, 1, 2, 3, (0, 1), (1, 2), (0, 2, 3), (0, 3), None])
@pytest.mark.parametrize("order", [(0, 1, 2, 3), (2, 0, 3, 1)])
def test_large_sums_match_float64(dim, order, device):
    array = np.random.default_rng(0).random((601, 3, 2, 5), np.float32)
    for keepdim in (False, True):
        total = laid_out(minitorch, array, order, device).sum(dim, keepdim)
        expected = array.sum(dim, np.float64, keepdims=keepdim)
        assert (total.shape, total.dtype) == (expected.shape, minitorch.float32)
        np.testing.assert_allclose(as_array(total), expected, rtol=2e-6)


def test_float32_keeps_its_digits_over_a_long_leading_axis(device):
    x = minitorch.full((1_000_003, 2), 0.1, device=device)
    for result in (x.sum(0), x.t().sum(1), x.mean(0) * len(x), x.cumsum(0)[-1], x.norm(1, 0)):
        assert result.tolist() == pytest.approx([100_000.3] * 2, rel=3e-6)
    assert x.var(0).tolist() == [0, 0]
    assert x.softmax(0)[0, 0].item() == pytest.approx(1 / len(x), rel=3e-6)


def test_float16_accumulates_in_float32(device):
    x = minitorch.ones(70_000, 2, dtype=minitorch.float16, device=device, requires_grad=True)
    assert x[:5000].sum(0).tolist() == x[:5000].cumsum(0)[-1].tolist() == [5000, 5000]
    assert x.mean(0).tolist() == [1, 1]
    assert (x * 300)[:4].norm(dim=0).tolist() == [600, 600]
    assert x.logsumexp(0)[0].item() == pytest.approx(1 + math.log(70_000), rel=1e-3)
    (x.mean() * 1000).backward()
    assert x.grad[0, 0].item() == pytest.approx(1000 / 140_000, rel=1e-3)


def test_softmax_over_many_short_rows(device):
    array = np.random.default_rng(0).standard_normal((20, 30, 5)) * 500
    expected = array - np.logaddexp.reduce(array, -1, keepdims=True)
    np.testing.assert_allclose(as_array(minitorch.tensor(array, device=device).log_softmax(-1)), expected, atol=1e-9)


@pytest.mark.parametrize("largest", [True, False])
@pytest.mark.parametrize("kind", ["distinct", "ties", "nan"])
def test_topk_of_a_long_axis_is_the_start_of_the_sort(kind, largest, device):
    array = np.random.default_rng(0).standard_normal((2, 300, 3))
    array = np.round(array) if kind == "ties" else array
    array[0, 7, 1] = math.nan if kind == "nan" else 0
    x = minitorch.tensor(array, device=device)
    assert x.topk(5, 1, largest).indices.tolist() == x.argsort(1, largest)[:, :5].tolist()


@pytest.mark.parametrize("combine", [np.maximum, np.logaddexp])
def test_doubling_gives_the_running_result(combine):
    array = np.random.default_rng(0).standard_normal((3, 11, 2))
    np.testing.assert_allclose(scans.by_doubling(combine, array, 1), combine.accumulate(array, 1))


def gradient(function, data, device):
    x = minitorch.tensor(data, device=device, requires_grad=True)
    function(x).sum().backward()
    return x.grad.tolist()


def test_gradients_at_ties_and_zeros(device):
    assert gradient(minitorch.max, [2.0, 1.0, 2.0], device) == [0.5, 0, 0.5]
    assert gradient(lambda x: x.max(0).values, [2.0, 1.0, 2.0], device) == [1, 0, 0]
    assert gradient(minitorch.prod, [2.0, 0.0, 3.0], device) == [0, 6, 0]
    assert gradient(lambda x: x.cumprod(0), [2.0, 0.0, 3.0, 0.0], device) == [1, 8, 0, 0]
    assert gradient(minitorch.std, [0.1, 0.1, 0.1], device) == [0, 0, 0]
    assert gradient(lambda x: x.logcumsumexp(0)[1:], [-math.inf, 0.0], device) == [0, 1]
    for p in (0.5, 1, 2, 3, math.inf):
        assert gradient(lambda x, p=p: x.norm(p), [0.0, 0.0], device) == [0, 0]
    for mode in ("use_mm_for_euclid_dist", "donot_use_mm_for_euclid_dist"):
        assert gradient(lambda x, mode=mode: minitorch.cdist(x, x, 2, mode), [[0.0], [2.0]], device) == [[-2], [2]]


def test_changing_the_indices_leaves_the_gradient_alone(device):
    def largest(x):
        values, indices = x.max(0)
        indices.zero_()
        return values

    assert gradient(largest, [1.0, 2.0], device) == [0, 1]


def test_results_are_named_tuples():
    result = minitorch.tensor([[1, 3], [4, 2]]).max(dim=1)
    assert repr(result) == "minitorch.return_types.max(\nvalues=tensor([3, 4]),\nindices=tensor([1, 0]))"
    copy = pickle.loads(pickle.dumps(result))
    assert type(copy) is minitorch.return_types.max and copy.indices.tolist() == [1, 0]
    out = minitorch.empty(0), minitorch.empty(0, dtype=minitorch.int64)
    assert minitorch.sort(minitorch.tensor([2.0, 1.0]), out=out).indices is out[1] and out[0].tolist() == [1, 2]


def test_a_number_is_placed_even_if_the_sequence_could_not_hold_it(device):
    sequence = minitorch.tensor([0, 1, 2], dtype=minitorch.uint8, device=device)
    assert [minitorch.searchsorted(sequence, value).item() for value in (-1, 1.5, 300)] == [0, 2, 3]


def test_weighted_density_between_given_edges(device):
    x, weight, edges = (minitorch.tensor(data, device=device) for data in ([0.0, 1, 3, 4], [1.0, 2, 1, 9], [0.0, 1, 3]))
    assert x.histogram(edges, weight=weight, density=True).hist.tolist() == [0.25, 0.375]


def test_the_variance_of_one_observation_warns_at_the_callers_line():
    with pytest.warns(UserWarning, match="correction=0") as caught:
        assert math.isnan(minitorch.ones(1).std().item())
    assert caught[0].filename == __file__


@pytest.mark.parametrize(
    ("mistake", "error", "words"),
    [
        (lambda x: x.sum(0, 1), TypeError, "tuple"),
        (lambda x: x.var(0, 1), TypeError, "tuple"),
        (lambda x: x.max((0, 1)), TypeError, "amax"),
        (lambda x: x.var(unbiased=True, correction=1), TypeError, "correction"),
        (lambda x: x[:0].max(), RuntimeError, "nothing to choose"),
        (lambda x: x[:0].argmax(0), IndexError, "nothing to choose"),
        (lambda x: x.topk(4), RuntimeError, "from 0 to 3"),
        (lambda x: x.bool().median(), NotImplementedError, "needs numbers"),
        (lambda x: x.quantile(50), RuntimeError, "from 0 to 1"),
        (lambda x: x.norm("l2"), RuntimeError, "'fro'"),
        (lambda x: x.norm(dtype=minitorch.float16), RuntimeError, "as wide"),
        (lambda x: (-x[0]).long().bincount(), RuntimeError, "negative"),
        (lambda x: x.cov(aweights=-x[0]), RuntimeError, "negative"),
        (lambda x: minitorch.cdist(x, x.t()), RuntimeError, "columns"),
        (lambda x: minitorch.searchsorted(x, x[:1]), RuntimeError, "each row"),
        (lambda x: minitorch.searchsorted(x, x, sorter=x.long() * 3), RuntimeError, "argsort"),
    ],
)
def test_mistakes_are_explained(mistake, error, words):
    with pytest.raises(error, match=words):
        mistake(minitorch.ones(2, 3))
