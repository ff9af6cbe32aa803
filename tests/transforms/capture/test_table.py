"""Capture as a column of the op table: each row, with its gradients, replays rightly on other values or warns."""

import re

import numpy as np
import pytest

import minitorch

from ...ops.test_table import draw, each_row, pull_back, tensors
from ...oracle import as_array
from ..test_table import REFUSED


@pytest.mark.parametrize("variant", ["plain", "strided"])
@each_row
def test_a_replay_is_right_on_other_values(row, variant, device):
    dtype = "float32" if np.dtype(row.dtype).kind == "f" else None  # which is all that the native loop takes

    def function(*inputs):
        outputs = row(minitorch, inputs)
        gradients = pull_back(minitorch, outputs, inputs) if inputs and inputs[0].requires_grad else []
        return [x.detach() for x in (*outputs, *gradients)]

    def run(function, seed):
        minitorch.manual_seed(seed)
        outputs = function(*tensors(minitorch, draw(row, variant, dtype, seed), variant, device))
        return [as_array(x) for x in (*outputs, minitorch.rand(1, device=device))]

    step = minitorch.capture(function)
    if (
        re.match(REFUSED, row.name)
        or row.name in ("resize_", "resize_as_")
        or (row.name, variant) == ("as_strided", "plain")
    ):
        with pytest.warns(UserWarning, match="runs plain"):
            for _ in range(4):
                run(step, 0)
        assert not step.replays
        return
    for _ in range(3):
        run(step, 0)
    for seed in (1, 2):
        for x, y in zip(run(step, seed), run(function, seed), strict=True):
            if x.dtype.kind in "fc":
                np.testing.assert_allclose(x, y, rtol=1e3 * np.finfo(x.dtype).eps, atol=2e-5, strict=True)
            else:
                np.testing.assert_array_equal(x, y, strict=True)
    assert step.replays >= 2, step.explain()
