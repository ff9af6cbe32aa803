"""Operations and corners that the table's rows do not reach, beside PyTorch."""

import tracemalloc

import numpy as np
import pytest

import minitorch

from ..oracle import assert_same


def both(torch, program):
    def run(t):
        t.manual_seed(0)
        return program(t)

    assert_same(run(minitorch), run(torch))


def with_gradients(t, function, *inputs):
    leaves = [x.requires_grad_() for x in inputs]
    result = function(*leaves)
    return result.detach(), t.autograd.grad((result * t.rand(result.shape)).sum(), leaves)


def test_as_strided_reaches_the_memory_around_a_detached_view(torch):
    both(torch, lambda t: with_gradients(t, lambda x: x.as_strided((2, 3), (4, 1), 3), t.rand(20)[5:15].detach()))


@pytest.mark.parametrize("upper", [False, True])
def test_the_zeros_of_a_cholesky_factor_get_pytorchs_gradient(torch, upper):
    def program(t):
        factor = t.linalg.cholesky(t.eye(3).double() + 0.2, upper=upper)
        solved = with_gradients(t, lambda b, f: t.cholesky_solve(b, f, upper), t.rand(2, 3, 2).double(), factor.clone())
        return solved[1], with_gradients(t, lambda f: t.cholesky_inverse(f, upper), factor)[1]

    both(torch, program)


def test_integer_corners(torch):
    both(torch, lambda t: [t.logspace(1.2, 2.7, steps, dtype=t.int64) for steps in (1, 3)])
    both(torch, lambda t: t.nn.functional.local_response_norm(t.arange(12).view(1, 4, 3) * 30, 2))
    assert minitorch.unravel_index(minitorch.tensor(0), ()) == ()


@pytest.mark.parametrize("sym", [False, True])
@pytest.mark.parametrize("name", minitorch.signal.windows.__all__)
def test_windows(torch, name, sym):
    options = {"general_cosine": {"a": [0.5, 0.3, 0.2]}, "gaussian": {"std": 2}, "exponential": {"tau": 3}}.get(
        name, {}
    )
    both(
        torch, lambda t: [getattr(t.signal.windows, name)(M, sym=sym, dtype=t.float64, **options) for M in (0, 1, 6, 7)]
    )


@pytest.mark.parametrize("norm", [None, "ortho", "forward"])
@pytest.mark.parametrize("name", ["hfft", "hfft2", "hfftn", "ihfft", "ihfft2", "ihfftn"])
def test_hermitian_transforms(torch, name, norm):
    def program(t):
        x = t.rand(2, 3, 4, dtype=t.float64)
        return getattr(t.fft, name)(x if name[0] == "i" else x + 1j * x.flip(0), norm=norm).resolve_conj()

    both(torch, program)


@pytest.mark.parametrize("reduction", ["mean", "sum", "none"])
@pytest.mark.parametrize("chunk", [None, 2])
def test_linear_cross_entropy(torch, reduction, chunk):
    def program(t):
        options = t.nn.LinearCrossEntropyOptions(batch_chunk_size=chunk) if chunk and t is minitorch else None
        settings = {"weight": t.rand(4), "ignore_index": 1, "reduction": reduction, "options": options}

        def loss(x, w, b):
            return t.nn.functional.linear_cross_entropy(x, w, t.tensor([0, 1, 3, 3, 2]), linear_bias=b, **settings)

        return with_gradients(t, loss, t.rand(5, 3), t.rand(4, 3), t.rand(4))

    both(torch, program)


@pytest.mark.parametrize("p", [0, 0.5, 1, 2, 3, np.inf])
def test_distances_in_blocks(torch, monkeypatch, p):
    monkeypatch.setattr("minitorch.kernels.reduction.distances._BLOCK", 30)
    both(torch, lambda t: with_gradients(t, lambda x: t.pdist(x, p), t.rand(7, 3).double()))
    both(
        torch,
        lambda t: with_gradients(t, lambda a, b: t.cdist(a, b, p), t.rand(5, 3).double(), t.rand(2, 4, 3).double()),
    )


def test_distances_never_hold_every_difference():
    x = minitorch.rand(300, 64, requires_grad=True)
    tracemalloc.start()
    (minitorch.cdist(x, x, 1).sum() + minitorch.pdist(x).sum()).backward()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 300 * 300 * 64 * 4 / 3


def test_uint16_holds_data(torch):
    def program(t):
        x = t.from_numpy(np.array([[1, 60000], [3, 2]], np.uint16))
        return str(x.dtype).split(".")[1], x.long(), x.t()[0].float(), x.sum(), x + 0.5, x == 3, t.cat([x, x]).tolist()

    both(torch, program)
