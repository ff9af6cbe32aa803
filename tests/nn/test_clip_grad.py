import pytest

import minitorch
from minitorch.nn import utils

from ..oracle import assert_agrees


def with_gradients(m, dtype="float32", first=1.0):
    params = [m.zeros(shape, dtype=getattr(m, dtype), requires_grad=True) for shape in [(3, 4), (), (5,), (2,)]]
    for param in params[:-1]:
        param.grad = m.randn(param.shape).to(param.dtype)
    params[0].grad[0, 0] = first
    return params


@pytest.mark.parametrize("dtype", ["float32", "float64", "float16"])
@pytest.mark.parametrize("norm_type", [2, 1, 3.5, "inf"])
def test_clipping_the_norm(torch, norm_type, dtype):
    def program(m):
        results = []
        for limit, first in [(0.5, 1), (100, 1), (1, float("nan")), (1, float("inf"))]:
            params = with_gradients(m, dtype, first)
            results += [m.nn.utils.clip_grad_norm_(iter(params), limit, norm_type), [param.grad for param in params]]
        return results, m.nn.utils.clip_grad_norm_([], 1)

    assert_agrees(torch, program)


def test_clipping_values_and_flattening(torch):
    def program(m):
        params = with_gradients(m)
        m.nn.utils.clip_grad_value_(params, 0.5)
        m.nn.utils.vector_to_parameters(m.arange(20.0), params)
        return params, [param.grad for param in params], m.nn.utils.parameters_to_vector(params)

    assert_agrees(torch, program)


@pytest.mark.parametrize("clip", [utils.clip_grad_norm_, utils.clip_grad_value_])
def test_a_sparse_gradient_is_clipped_as_its_dense_form(clip, device):
    tables = [minitorch.ones(5, 2, device=device, requires_grad=True) for _ in range(2)]
    for table, sparse in zip(tables, (True, False)):
        minitorch.nn.functional.embedding(
            minitorch.tensor([1, 3, 1], device=device), table, sparse=sparse
        ).sum().backward()
        clip(table, 1.5)
    assert minitorch.allclose(tables[0].grad.to_dense(), tables[1].grad)
    assert tables[1].grad.max() <= 1.5


def test_errors_change_nothing():
    params = with_gradients(minitorch, first=float("inf"))
    with pytest.raises(RuntimeError, match="non-finite"):
        utils.clip_grad_norm_(params, 1, error_if_nonfinite=True)
    with pytest.raises(RuntimeError, match="20 elements"):
        utils.vector_to_parameters(minitorch.ones(19), params)
    assert params[2].grad.all()
    assert not params[0].any()


@pytest.mark.parametrize("norm_type", [2, "inf"])
def test_traced_clipping_decides_anew_on_each_call(norm_type, device):
    weight = minitorch.zeros(2, device=device, requires_grad=True)

    def clipped(x):
        weight.grad = None
        (weight * x).sum().backward()
        return utils.clip_grad_norm_(weight, 1, norm_type, error_if_nonfinite=True)

    traced = minitorch.jit.trace(clipped, minitorch.zeros(2, device=device))
    for size, left in [(4.0, 1), (0.5, 0.5)]:
        assert traced(minitorch.tensor([0, size], device=device)).item() == size
        assert weight.grad.tolist() == pytest.approx([0, left])
    with pytest.raises(RuntimeError, match="non-finite"):
        traced(minitorch.tensor([0, float("inf")], device=device))
