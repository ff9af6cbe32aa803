"""Tracing as a column of the op table: each row, with its gradients, is right on other values or refuses aloud."""

import re

import numpy as np
import pytest

import minitorch

from ..ops.test_table import draw, each_row, pull_back, tensors
from ..oracle import as_array

# A shape or a choice depends on their operands' values, or they give a Python value.
REFUSED = (
    r"__getitem__ of a mask|masked_select|nonzero|argwhere|where of a condition|unique|bincount|scatter_reduce by prod|"
    r"index_fill of a tensor|repeat_interleave by counts|cov with weights|(linalg\.)?matrix_exp|linalg\.lstsq.*gelsd|"
    r"allclose|equal|is_nonzero|\w*segment_|edit_distance|invert_permutation|listdiff|sparse_|to_sparse|spmm"
)


@pytest.mark.parametrize("variant", ["plain", "strided"])
@each_row
def test_a_trace_is_right_on_other_values(row, variant, device):
    calls = []

    def function(*inputs):
        calls.append(inputs)
        outputs = row(minitorch, inputs)
        return outputs, pull_back(minitorch, outputs, inputs) if inputs and inputs[0].requires_grad else []

    def run(function, seed):
        minitorch.manual_seed(seed)
        outputs, gradients = function(*tensors(minitorch, draw(row, variant, seed=seed), variant, device))
        return [as_array(x) for x in (*outputs, *gradients, minitorch.rand(1, device=device))]

    example = tensors(minitorch, draw(row, variant), variant, device)
    if re.match(REFUSED, row.name):
        with pytest.raises(RuntimeError, match="trace"):
            minitorch.jit.trace(function, example)
        return
    traced = minitorch.jit.trace(function, example)
    found = [run(traced, seed) for seed in (1, 2)]
    assert len(calls) == 1
    for ours, expected in zip(found, [run(function, seed) for seed in (1, 2)]):
        for x, y in zip(ours, expected, strict=True):
            if x.dtype.kind in "fc":
                np.testing.assert_allclose(x, y, rtol=1e3 * np.finfo(x.dtype).eps, atol=1e-12, strict=True)
            else:
                np.testing.assert_array_equal(x, y, strict=True)
