"""The names that only early TensorFlow had."""

from __future__ import annotations

from typing import Any

import minitorch as mt

from . import _arranging, _selecting, linalg, math, random, sparse, strings
from ._spelling import Dense, Same, spelled, unary
from ._tensor import Variable

__all__ = [
    "assign", "assign_add", "assign_sub", "batch_cholesky", "batch_matmul", "batch_matrix_determinant",
    "batch_matrix_diag", "batch_matrix_inverse", "batch_matrix_solve", "batch_self_adjoint_eig", "cholesky",
    "complex_abs", "cross", "inv", "matrix_determinant", "matrix_diag", "matrix_inverse", "matrix_solve",
    "matrix_transpose", "mul", "neg", "pack", "random_normal", "random_shuffle", "random_uniform", "select",
    "self_adjoint_eig", "set_random_seed", "sparse_concat", "sparse_reorder", "sparse_segment_mean",
    "sparse_segment_sum", "sparse_tensor_dense_matmul", "sparse_tensor_to_dense", "string_join", "string_to_number",
    "sub", "substr", "svd", "to_double", "to_float", "to_int32", "to_int64", "trace", "truncated_normal", "unpack",
]  # fmt: skip


@spelled
def batch_matmul(x: Same, y: Same, adj_x: bool = False, adj_y: bool = False) -> Any:
    """`matmul`, with its adjoints under their old names."""
    return linalg.matmul(x, y, adjoint_a=adj_x, adjoint_b=adj_y)


@spelled
def self_adjoint_eig(input: Dense) -> mt.Tensor:
    """One matrix for each: a row of eigenvalues above the eigenvectors. `linalg.eigh` gives the two apart."""
    values, vectors = mt.linalg.eigh(input)
    return mt.cat([values.unsqueeze(-2).to(vectors.dtype), vectors], -2)


batch_self_adjoint_eig = self_adjoint_eig
matrix_determinant = batch_matrix_determinant = linalg.det
matrix_inverse = batch_matrix_inverse = linalg.inv
matrix_solve = batch_matrix_solve = linalg.solve
matrix_diag = batch_matrix_diag = linalg.diag
matrix_transpose = linalg.matrix_transpose
cholesky = batch_cholesky = linalg.cholesky
svd = linalg.svd
trace = linalg.trace
cross = linalg.cross
sub = math.subtract
mul = math.multiply
neg = math.negative
inv = math.reciprocal
complex_abs = math.abs
select = _selecting.where
pack = _arranging.stack
unpack = _arranging.unstack
to_float = unary(mt.Tensor.float)
to_double = unary(mt.Tensor.double)
to_int32 = unary(mt.Tensor.int)
to_int64 = unary(mt.Tensor.long)
assign = Variable.assign
assign_add = Variable.assign_add
assign_sub = Variable.assign_sub
random_normal = random.normal
random_uniform = random.uniform
random_shuffle = random.shuffle
truncated_normal = random.truncated_normal
set_random_seed = random.set_seed
sparse_segment_sum = sparse.segment_sum
sparse_segment_mean = sparse.segment_mean
sparse_concat = sparse.concat
sparse_reorder = sparse.reorder
sparse_tensor_to_dense = sparse.to_dense
sparse_tensor_dense_matmul = sparse.sparse_dense_matmul
string_to_number = strings.to_number
string_join = strings.join
substr = strings.substr
