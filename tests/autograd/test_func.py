import pytest

import minitorch
from minitorch.func import functional_call, grad, vmap
from tests.oracle import assert_agrees


def per_sample_gradients(t, x):
    model = t.nn.Linear(3, 2)
    weights = {name: weight.detach() for name, weight in model.named_parameters()}
    loss = t.func.grad(lambda weights, row: t.func.functional_call(model, weights, (row,)).square().sum())
    return t.vmap(loss, in_dims=(None, 0))(weights, x)


PROGRAMS = [
    per_sample_gradients,
    lambda t, x: t.func.grad(t.func.grad(t.sin))(x[0, 0]),
    lambda t, x: t.func.grad(lambda a: t.func.grad(lambda b: a * b * b)(x[0, 1]))(x[0, 0]),
    lambda t, x: t.func.grad(lambda a, b: ((a * b).sum(), a + 1), (0, 1), has_aux=True)(x, x.cos()),
    lambda t, x: t.func.grad_and_value(lambda pair: pair[0] @ pair[1])([x[0], x[1]]),
    lambda t, x: t.func.jacrev(lambda a, b: (a * b, a.sum()), (0, 1))(x[0], x[1]),
    lambda t, x: t.vmap(t.func.jacfwd(t.tanh))(x),
    lambda t, x: t.func.hessian(lambda a: a.prod())(x[0]),
    lambda t, x: t.vmap(lambda a, b: (a @ b, {"sum": a + b}), (1, None), (0, 1))(x, x[:, 0]),
    lambda t, x: t.func.grad(t.sum)(x.sin()).requires_grad,
    lambda t, x: t.func.grad(lambda a: a.sin().sum())(x.requires_grad_()).requires_grad,
]


@pytest.mark.parametrize("program", PROGRAMS)
def test_transforms_agree_with_pytorch(torch, program):
    assert_agrees(torch, lambda framework: program(framework, framework.randn(4, 3)))


def test_nested_transforms_leave_no_history(device):
    curvature = vmap(grad(grad(lambda x: x**3)))(minitorch.arange(3.0, device=device))
    assert (curvature.tolist(), curvature.requires_grad) == ([0, 6, 12], False)


def test_a_functional_call_follows_ties_and_restores_the_module():
    model = minitorch.nn.Sequential(*(minitorch.nn.Linear(1, 1, bias=False) for _ in range(2)))
    weight = model[1].weight = model[0].weight
    assert functional_call(model, {"0.weight": minitorch.tensor([[3.0]])}, minitorch.ones(1)).item() == 9
    assert model[0].weight is model[1].weight is weight
    untied = {"0.weight": minitorch.tensor([[3.0]])}
    assert functional_call(model, untied, minitorch.ones(1), tie_weights=False) == 3 * weight
    with pytest.raises(RuntimeError, match=r"1\.weight"):
        functional_call(model, untied, minitorch.ones(1), tie_weights=False, strict=True)


def test_misuse_is_refused():
    with pytest.raises(RuntimeError, match="0-d"):
        grad(minitorch.sin)(minitorch.ones(2))
    with pytest.raises(ValueError, match=r"sizes \[2, 3\]"):
        vmap(minitorch.add)(minitorch.ones(2), minitorch.ones(3))


@pytest.mark.filterwarnings("ignore:`torch.jit.script`")
def test_products_with_the_jacobian(torch):
    def program(framework):
        x, y, u, v = framework.randn(4, 3)
        weight = framework.randn(3, requires_grad=True)
        output, pull_back, aux = framework.func.vjp(lambda a, b: ({"s": a.sin() * a}, b), x, y, has_aux=True)
        pushed = framework.func.jvp(lambda a, b: [a * b.exp(), a.sum()], (x, y), (u, v))
        (learned,) = framework.func.vjp(lambda a: a * weight**2, x)[1](u)
        plain = [output["s"].requires_grad, pull_back({"s": u})[0].requires_grad, pushed[1][0].requires_grad]
        return output, aux, pull_back({"s": u}), pushed, plain, framework.autograd.grad(learned.sum(), weight)

    assert_agrees(torch, program)


def test_an_ensemble_runs_from_its_stacked_state():
    models, x = [minitorch.nn.Linear(3, 2) for _ in range(4)], minitorch.randn(5, 3)
    state = minitorch.func.stack_module_state(models)
    outputs = minitorch.vmap(lambda *own: minitorch.func.functional_call(models[0], own, x))(*state)
    assert outputs.allclose(minitorch.stack([model(x) for model in models]), atol=1e-6)
    assert state[0]["weight"].is_leaf and state[0]["weight"].requires_grad
