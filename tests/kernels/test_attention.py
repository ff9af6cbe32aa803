"""The attention fast form sums in its own order, so it agrees with its reference to rounding."""

import numpy as np
import pytest

from minitorch.kernels.attention import dot_product, rows, softmax

from . import assert_close, awkward

pytest.importorskip("numba")


def both_ways(forward, backward, query, key, value, mask, causal, kept=None):
    with np.errstate(all="ignore"):
        out, work = forward(query, key, value, mask, kept, 0.4, causal, True)
        grad = awkward(out.shape, "f", 5, special=False)
        return out, *backward(grad, [True] * 3, work, query, key, value, kept, 0.4, causal, out)


def assert_agree(*args):
    expected = both_ways(dot_product.forward.reference, dot_product.backward.reference, *args)
    for backward in (dot_product.backward.numba, dot_product.backward.reference):
        for pair in zip(both_ways(dot_product.forward.numba, backward, *args), expected, strict=True):
            assert_close(*pair)


def inputs(heads, queries, keys, size, width):
    """Each is a transposed view, with gaps."""
    shapes = (queries, size), (keys, size), (keys, width)
    return [
        np.moveaxis(awkward((count, *heads, columns + 3), "f", seed, special=False), 0, -2)[..., 3:]
        for seed, (count, columns) in enumerate(shapes)
    ]


@pytest.mark.parametrize("masked", [False, True])
@pytest.mark.parametrize("causal", [False, True])
@pytest.mark.parametrize("sizes", [((2, 3), 32, 32, 16, 16), ((3,), 37, 21, 8, 24), ((1, 2), 9, 50, 40, 8)])
def test_odd_sizes_and_masks(sizes, causal, masked):
    mask = awkward((sizes[1], sizes[2]), "f", 7, special=False)
    mask[mask < -0.5] = mask[3] = -np.inf
    assert_agree(*inputs(*sizes), mask if masked else None, causal)


@pytest.mark.parametrize("bad", [np.nan, np.inf])
@pytest.mark.parametrize("which", range(3))
def test_a_bad_value_spoils_only_its_own_head(which, bad):
    arrays = inputs((3,), 21, 19, 8, 8)
    arrays[which][1, 17, 2] = bad
    assert_agree(*arrays, None, False)


def test_scores_far_apart():
    query, key, value = inputs((2,), 20, 20, 8, 8)
    found, expected = (
        run(query * 100, key, value, None, None, 1.0, True, False)[0]
        for run in (dot_product.forward.numba, dot_product.forward.reference)
    )
    assert_close(found, expected)


@pytest.mark.parametrize("length", [8, 13, 32, 300, 20_000])
def test_the_softmax_of_many_rows(length):
    pytest.importorskip("numba")
    rng = np.random.default_rng(0)
    x, grad = (rng.standard_normal((2**14 // length + 5, length), np.float32) * 9 for _ in range(2))
    x[0, 1:], x[1], x[2, -1], x[3, 0] = -np.inf, -np.inf, np.nan, np.inf
    with np.errstate(invalid="ignore"):
        y = softmax.softmax.reference(x.astype(np.float64), (1,))
    np.testing.assert_allclose(softmax.softmax.numba(x, (1,)), y, rtol=1e-5, atol=1e-30)
    found = softmax.softmax_gradient.numba(grad, y.astype(np.float32), (1,))
    np.testing.assert_allclose(found, softmax.softmax_gradient.reference(grad, y, (1,)), rtol=1e-4, atol=1e-5)


@pytest.mark.parametrize("causal", [False, True])
def test_dropout(causal):
    assert_agree(*inputs((2, 3), 37, 21, 8, 24), None, causal, np.random.default_rng(0).random((2, 3, 37, 21)) < 0.7)


@pytest.mark.parametrize("threads", [1, 3])
@pytest.mark.parametrize("dropped", [False, True])
@pytest.mark.parametrize("causal", [False, True])
@pytest.mark.parametrize("keys", [None, [5, 0, 3, 90, 17, 17, 1]])
def test_rows(set_threads, threads, keys, causal, dropped):
    set_threads(threads)
    queries = [0, 2, 150, 16, 17, 17, 1]
    splits = [np.cumsum([0, *queries])] * 2 if keys is None else [np.cumsum([0, *each]) for each in (queries, keys)]
    arrays = [x.swapaxes(0, 1) for x in inputs((3,), splits[0][-1], splits[1][-1], 8, 16)]
    kept = np.random.default_rng(0).random(3 * np.dot(queries, keys or queries)) < 0.7 if dropped else None

    def run(forward, backward):
        out, residuals = forward(*arrays, kept, *splits, 0.4, causal, True)
        grad = awkward(out.shape, "f", 5, special=False)
        return out, *backward(grad, [True] * 3, residuals, *arrays, kept, *splits, 0.4, causal, out)

    expected = run(rows.forward_rows.reference, rows.backward_rows.reference)
    for backward in (rows.backward_rows.numba, rows.backward_rows.reference):
        for pair in zip(run(rows.forward_rows.numba, backward), expected, strict=True):
            assert_close(*pair)
