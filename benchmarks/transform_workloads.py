"""Jobs for `func`, in the form of `workloads.py`."""

import itertools


def perceptron(torch, *widths):
    layers = [part for pair in itertools.pairwise(widths) for part in (torch.nn.Linear(*pair), torch.nn.Tanh())]
    return torch.nn.Sequential(*layers[:-1])


def per_sample_gradients(torch):
    nn, func = torch.nn, torch.func
    model = nn.Sequential(nn.Conv2d(1, 8, 3), nn.ReLU(), nn.MaxPool2d(2), nn.Flatten(), nn.Linear(8 * 7 * 7, 10))
    weights = {name: parameter.detach() for name, parameter in model.named_parameters()}

    def loss_of(weights, x, y):
        return nn.functional.cross_entropy(func.functional_call(model, weights, x[None]), y[None])

    def step(x, y):
        gradients = func.vmap(func.grad(loss_of), (None, 0, 0))(weights, x, y)
        return sum(gradient.square().sum() for gradient in gradients.values())

    return step, [(torch.randn(64, 1, 16, 16), torch.randint(10, (64,)))]


def ensemble(torch):
    models = [perceptron(torch, 10, 32, 32, 1) for _ in range(32)]
    weights, _ = torch.func.stack_module_state(models)
    forward = torch.vmap(lambda weights, x: torch.func.functional_call(models[0], weights, x), (0, None))
    optimizer = torch.optim.Adam(weights.values())

    def step(x, y):
        optimizer.zero_grad()
        loss = (forward(weights, x) - y).square().mean()
        loss.backward()
        optimizer.step()
        return loss

    return step, [(torch.randn(32, 10), torch.randn(32, 1))]


def laplacians(torch):
    model = perceptron(torch, 3, 32, 32, 1)
    curvature = torch.vmap(torch.func.hessian(lambda x: model(x)[0]))
    return lambda x: curvature(x).diagonal(0, 1, 2).sum(1).square().mean(), [(torch.randn(128, 3),)]


def tall_jacobian(torch):
    slopes = torch.func.jacfwd(perceptron(torch, 4, 64, 500))
    return lambda x: slopes(x).square().sum(), [(torch.randn(4),)]


WORKLOADS = [per_sample_gradients, ensemble, laplacians, tall_jacobian]
