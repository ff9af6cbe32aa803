import functools
import math

import numpy as np

from . import Row

LU = ("acc", "db", "abd")


def dominant(values):
    """Square matrices well away from singular, with positive determinants."""
    square = values.ndim > 1 and values.shape[-1] == values.shape[-2]
    return values + 5 * np.eye(values.shape[-1]) if square else values


def hermitian(x):
    return x + x.transpose(-1, -2).conj() if x.ndim > 1 else x


def widened(x):
    """PyTorch's matrix_exp overflows in float16."""
    return x.float() if "float16" in str(x.dtype) else x


def row(name, shapes, *args, before=None, after=None, named=True, complex=True, **options):
    """`after(function(before(first input), other inputs, *args, **options))`."""

    def call(framework, first, *others):
        function = functools.reduce(getattr, name.split("."), framework)
        result = function(before(first) if before else first, *others, *args, **options)
        return after(*result) if after else result

    remark = " ".join([shapes, *map(str, args), *(f"{key}={value}" for key, value in options.items())])
    return Row(f"{name} {remark}", shapes, call, dominant, complex=complex, named=named and not after)


# Each singular vector and eigenvector has an arbitrary phase, which these take out.
def svd_invariants(u, s, vh):
    count = s.shape[-1]
    return s, u[..., :count].abs(), u[..., :count] @ vh[..., :count, :]


def eigh_invariants(values, vectors):
    return values, vectors.abs()


def eig_invariants(values, vectors):
    return (values * values).sum(-1), (vectors.abs() * values.abs()[..., None, :]).sum(-1)


def multi_dot(shapes):
    return Row(f"linalg.multi_dot {shapes}", shapes, lambda t, *xs: t.linalg.multi_dot(xs), named=False)


def lu_solve(shapes, **options):
    def call(t, a, b):
        return t.linalg.lu_solve(*t.linalg.lu_factor(a.flip(-2)), b, **options)

    return Row(f"linalg.lu_solve {options}", shapes, call, dominant, complex=True, named=False)


ROWS = [
    *(Row(f"linalg.lu {shapes}", shapes, lambda t, x: t.linalg.lu(x), complex=True, named=False) for shapes in LU),
    Row("linalg.lu_factor", "acc", lambda t, x: t.linalg.lu_factor(x), complex=True),
    Row("linalg.lu_factor_ex", "db", lambda t, x: t.linalg.lu_factor_ex(x)),
    Row("lu_unpack", "abd", lambda t, x: t.lu_unpack(*t.linalg.lu_factor(x)), named=False),
    *(lu_solve("acc,cb", adjoint=adjoint) for adjoint in (False, True)),
    *(lu_solve("cc,abc", left=False, adjoint=adjoint) for adjoint in (False, True)),
    row("linalg.inv_ex", "abb", named=False),
    *(row("linalg.solve_ex", shapes, named=False) for shapes in ("abb,ab", "bb,abc")),
    row("linalg.tensorinv", "eab", 1, named=False),
    row("linalg.tensorsolve", "aeb,e", (0, 2), named=False),
    *(row(name, "abb") for name in ("linalg.det", "linalg.slogdet", "linalg.inv", "det", "slogdet", "inverse")),
    row("linalg.det", "cc"),
    row("logdet", "abb", named=False),
    *(row("linalg.solve", shapes) for shapes in ("bb,b", "abb,ab", "bb,abc", "a1bb,cbd")),
    row("linalg.solve", "abb,cb", left=False),
    row("linalg.solve_triangular", "add,db", upper=True),
    row("linalg.solve_triangular", "dd,abd", upper=False, left=False),
    row("linalg.solve_triangular", "dd,db", upper=False, unitriangular=True),
    row("triangular_solve", "bc,abb", transpose=True, after=lambda solution, copy: solution),
    row("linalg.cholesky", "abb", before=hermitian),
    row("linalg.cholesky", "bb", before=hermitian, upper=True),
    row("linalg.cholesky_ex", "abb", before=hermitian),
    row("cholesky", "abb", before=hermitian, named=False),
    Row("cholesky_solve", "abc,bb", lambda t, b, x: t.cholesky_solve(b, x.tril()), dominant),
    row("cholesky_inverse", "abb", before=lambda x: x.triu(), upper=True, complex=False),
    row("linalg.eigh", "abb", before=hermitian, after=eigh_invariants),
    row("linalg.eigvalsh", "abb", "U", before=hermitian),
    row("linalg.eig", "acc", after=eig_invariants),
    Row("linalg.eigvals", "acc", lambda t, x: (t.linalg.eigvals(x) ** 2).sum(-1), complex=True, named=False),
    *(row("linalg.svd", shapes, after=svd_invariants) for shapes in ("abb", "db", "abd")),
    row("linalg.svd", "adb", False, after=svd_invariants),
    row("svd", "adb", after=lambda u, s, v: svd_invariants(u, s, v.transpose(-1, -2).conj())),
    row("linalg.svdvals", "abc"),
    *(row("linalg.qr", shapes) for shapes in ("abb", "db", "abd")),
    row("qr", "adb"),
    *(row("linalg.pinv", shapes) for shapes in ("adb", "bd")),
    row("linalg.pinv", "abb", before=hermitian, hermitian=True),
    row("pinverse", "bd"),
    row("linalg.matrix_rank", "abc"),
    row("linalg.lstsq", "adb,adc", after=lambda solution, residuals, rank, values: (solution, rank)),
    row("linalg.lstsq", "bd,b", after=lambda solution, *others: solution),
    row("linalg.lstsq", "db,dc", driver="gelsd", after=lambda solution, residuals, *others: solution + residuals.sum()),
    *(row("linalg.matrix_norm", "abc", order, named=False) for order in ("fro", "nuc", 2, -2, 1, -math.inf)),
    row("linalg.matrix_norm", "abc", math.inf, (2, 0), True, named=False),
    row("linalg.norm", "abc"),
    row("linalg.norm", "bc", 1, named=False),
    row("linalg.norm", "abc", 3, dim=1, keepdim=True),
    row("linalg.vector_norm", "abc", 1, (0, 2)),
    *(row("linalg.cond", "abb", order, named=False) for order in (None, -2)),
    *(row("linalg.matrix_power", "abb", n, named=False) for n in (0, 1, 5, -2)),
    row("matrix_power", "bb", 2),
    row("linalg.matrix_exp", "abb", before=widened),
    row("matrix_exp", "bb", before=widened),
    *(multi_dot(shapes) for shapes in ("ab,bc,cd,da", "b,bc,c")),
    row("linalg.cross", "bb,bb"),
    row("linalg.matmul", "ab,bc"),
    row("linalg.vecdot", "ab,b"),
    row("linalg.diagonal", "abc", offset=1),
]
ROWS += [
    Row("lu", "abd", lambda t, x: t.lu(x, get_infos=True), named=False),
    Row("lu_solve", "cb,cc", lambda t, b, x: t.lu_solve(b, *t.linalg.lu_factor(x)), named=False),
    Row("vander", "c", lambda t, x: t.vander((x > 0) * 2, 3)),
    Row("linalg.vander", "ac", lambda t, x: t.linalg.vander(x, N=3), named=False),
]
