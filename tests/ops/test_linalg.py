"""Linear algebra where the table does not reach: failures, rank-deficient matrices, operators and printing."""

import math

import numpy as np
import pytest

import minitorch
from minitorch import linalg

from ..oracle import as_array, assert_agrees, builtin_class

SINGULAR = [[1.0, 2.0], [2.0, 4.0]]


@pytest.mark.parametrize(
    "call",
    [
        linalg.inv,
        linalg.cholesky,
        lambda x: linalg.solve(x, x),
        lambda x: linalg.matrix_power(x, -1),
        lambda x: linalg.cholesky_ex(x, check_errors=True),
        lambda x: linalg.cholesky(x * math.nan),
        lambda x: linalg.svd(x * math.inf),
        lambda x: linalg.svdvals(x * math.nan),
        lambda x: linalg.eig(x * math.nan),
    ],
)
def test_a_bad_matrix_in_a_batch_raises_linalg_error(call, device):
    with pytest.raises(linalg.LinAlgError) as caught:
        call(minitorch.tensor([[[2.0, 0.0], [0.0, 1.0]], SINGULAR], device=device))
    assert builtin_class(caught.value) is RuntimeError


@pytest.mark.parametrize(
    ("matrix", "cofactors"),
    [
        (SINGULAR, [[4, -2], [-2, 1]]),
        ([[0.0, 1.0], [0.0, 3.0]], [[3, 0], [-1, 0]]),
        ([[1j, 2], [2j, 4]], [[4, 2j], [-2, -1j]]),
        ([[0.0]], [[1]]),
        ([[1.0] * 3] * 3, [[0] * 3] * 3),
    ],
)
def test_the_gradient_of_a_singular_determinant_is_the_cofactors(matrix, cofactors, device):
    x = minitorch.tensor(matrix, device=device, requires_grad=True)
    determinant = linalg.det(x)
    determinant.backward(minitorch.ones_like(determinant))
    np.testing.assert_allclose(as_array(x.grad), cofactors, atol=1e-5)


def test_a_bad_matrix_does_not_spoil_the_gradients_of_its_batch(device):
    x = minitorch.tensor([[[2.0, 0], [0, 4]], SINGULAR, [[math.nan] * 2] * 2], device=device, requires_grad=True)
    (by_det,) = minitorch.autograd.grad(x.det().sum(), x)
    (by_log,) = minitorch.autograd.grad(x.logdet().sum(), x)
    np.testing.assert_allclose(as_array(by_det[:2]), [[[4, 0], [0, 2]], [[4, -2], [-2, 1]]], atol=1e-5)
    np.testing.assert_allclose(as_array(by_log[:2]), [[[0.5, 0], [0, 0.25]], [[math.nan] * 2] * 2])


def test_cholesky_ex_names_the_first_failing_corner(device):
    diagonals = [[4.0, 1, 1], [-1, 1, 1], [1, 0, 1], [1, 1, -1]]
    factor, info = linalg.cholesky_ex(minitorch.tensor(diagonals, device=device).diag_embed())
    assert info.tolist() == [0, 1, 2, 3]
    assert factor[0].diagonal().tolist() == [2, 1, 1]
    assert np.isnan(as_array(factor[1:])).all()


def test_matmul_operator_takes_arrays_and_gives_other_types_their_turn():
    class Other:
        def __rmatmul__(self, left):
            return "mine"

    x = minitorch.ones(2, 2, requires_grad=True)
    assert (x @ np.ones(2)).tolist() == (np.ones(2) @ x).tolist() == [2, 2]
    assert (np.ones(2) @ x).requires_grad
    assert x @ Other() == "mine"
    with pytest.raises(TypeError):
        x @ 2


@pytest.mark.parametrize("name", ["float16", "bfloat16"])
def test_half_precision_products_accumulate_in_float32(name, device):
    if name == "bfloat16":
        pytest.importorskip("ml_dtypes")
    ones = minitorch.ones(2, 1, 4096, dtype=getattr(minitorch, name), device=device)
    product = ones @ ones.transpose(1, 2)
    assert (product.dtype, product.tolist()) == (ones.dtype, [[[4096]]] * 2)


def test_addmm_with_beta_zero_ignores_nan(device):
    ones = minitorch.ones(2, 2, device=device)
    assert minitorch.addmm(ones * math.nan, ones, ones, beta=0).tolist() == [[2, 2], [2, 2]]


def test_matrix_exp_scales_each_matrix_on_its_own(device):
    angles = np.array([1e-3, 1, 1e3])
    turns = minitorch.tensor(angles[:, None, None] * [[0, -1], [1, 0]], device=device)
    np.testing.assert_allclose(as_array(linalg.matrix_exp(turns))[:, 1, 0], np.sin(angles), rtol=1e-11)


PROGRAMS = [
    "str(la.slogdet(t.eye(2))), str(t.slogdet(t.eye(2))), str(la.eigh(t.eye(2))), str(la.svd(t.eye(2)))",
    "str(la.lstsq(t.eye(2), t.ones(2))), str(la.eig(t.eye(2))), str(t.svd(t.eye(2)))",
    "la.slogdet(singular), t.logdet(singular), t.logdet(-t.eye(3)), la.cond(singular, 1)",
    "[la.cond(wide[..., :3], p) for p in ('fro', 'nuc', 1, -1)]",
    "la.pinv(singular), la.matrix_rank(singular), la.lstsq(singular, t.ones(2)).solution",
    "la.matrix_rank(wide, atol=1.0), la.matrix_rank(wide, rtol=t.tensor([0.5, 0.0])), la.matrix_rank(wide, 1.0)",
    "la.pinv(wide, rtol=0.5), la.pinv(wide, atol=1.0), la.matrix_rank(singular.triu(), hermitian=True)",
    "[la.lstsq(wide.mT, t.ones(2, 4, 2), driver=driver) for driver in ('gels', 'gelsy', 'gelss')]",
    "la.lstsq(wide.mT, t.ones(2, 4), driver='gelsd')",
    "la.qr(wide, 'r'), la.qr(wide.mT, 'complete').R, t.svd(wide, compute_uv=False)",
    "la.solve_triangular(singular * t.tensor([1, 0]), t.ones(2, 1), upper=False)",
    "la.eigvalsh(wide[..., :3], 'U'), la.eigvalsh(wide[..., :3])",
    "la.cholesky(t.tensor([[4.0, 2], [9, 5]]), upper=True)",
    "t.einsum('ij', [singular]), t.einsum(',i', t.tensor(2.0), t.ones(2)), t.einsum('...j->', wide)",
    "t.einsum('aB,Bc,cd,de', singular, singular, singular, singular), t.einsum('ba,Ac', singular, wide[0])",
    "t.tensordot(singular, wide, 0), t.tensordot(singular, wide, 1), t.tensordot(wide, wide, t.tensor([[0], [0]]))",
    "t.ones(3).expand(4, 3) @ wide[0, :, ::2], t.cross(t.eye(3)[0], t.eye(3)[1], dim=0)",
]
MISTAKES = [
    *(f"t.einsum('{equation}', wide)" for equation in ("ij", "iij", "ijk->ii", "ijk->l", "i.k", "ij1", "ijk,k")),
    "t.einsum('ij,jk', wide[0], wide[0])",
    "t.einsum('ij')",
    "t.einsum('i', [1.0])",
    "t.mm(wide, wide)",
    "t.bmm(wide, wide.mT[:1])",
    "t.dot(t.ones(2), t.ones(3))",
    "singular @ singular.double()",
    "singular.bool() @ singular.bool()",
    "t.addmm(t.ones(3), singular, singular)",
    "t.tensordot(wide, wide, 1)",
    "la.cross(wide, wide)",
    "la.inv(wide)",
    "la.det(singular.long())",
    "la.solve(singular, t.ones(3))",
    "la.qr(wide, 'economic')",
    "la.eigh(singular, 'X')",
    "la.norm(wide, 2)",
    "la.matrix_norm(wide, 3)",
    "la.multi_dot([singular])",
]


def run(program, t):
    t.manual_seed(0)
    return eval(program, {"t": t, "la": t.linalg, "singular": t.tensor(SINGULAR), "wide": t.randn(2, 3, 4)})


@pytest.mark.parametrize("program", PROGRAMS)
def test_agrees_with_pytorch(program, torch):
    assert_agrees(torch, lambda t: run(program, t))


@pytest.mark.parametrize("program", MISTAKES)
def test_mistakes_raise_what_pytorch_raises(program, torch):
    with pytest.raises((RuntimeError, ValueError, TypeError)) as expected:
        run(program, torch)
    with pytest.raises(builtin_class(expected.value)):
        run(program, minitorch)


def test_elimination_of_singular_matrices(device):
    batch = minitorch.tensor([SINGULAR, [[0.0, 1], [0, 2]], [[0.0, 1], [2, 0]]], device=device)
    p, lower, upper = linalg.lu(batch)
    assert (p @ lower @ upper).tolist() == batch.tolist()
    inverse, info = linalg.inv_ex(batch)
    assert (info.tolist(), inverse[2].tolist()) == ([2, 1, 0], [[0, 0.5], [1, 0]])
    with pytest.raises(RuntimeError, match="singular"):
        linalg.lu_factor(batch)
    with pytest.raises(linalg.LinAlgError):
        linalg.inv_ex(batch, check_errors=True)
    with pytest.raises(RuntimeError, match="from 1 to 2"):
        linalg.lu_solve(batch[2], minitorch.tensor([3, 2], dtype=minitorch.int32, device=device), batch[0])
