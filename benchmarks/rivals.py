"""The two multilayer perceptrons of `workloads.py`, as one would write them for JAX, HIPS autograd and tinygrad.

Each function takes a workload's name and returns `(step, batches)`. The sizes and the optimizers are the workload's,
and the random numbers are not.
"""

import itertools

import numpy as np

MODELS = {"tiny_mlp": ((2, 16, 16, 2), 32), "mnist_mlp": ((784, 256, 128, 10), 128)}  # widths, batch size


def start(name):
    """The weights and biases in turn, and the batches, with one-hot targets."""
    (widths, size), rng = MODELS[name], np.random.default_rng(0)
    shapes = [(shape, wide**-0.5) for wide, out in itertools.pairwise(widths) for shape in ((wide, out), (out,))]
    weights = [rng.uniform(-bound, bound, shape).astype("f") for shape, bound in shapes]
    classes = np.eye(widths[-1], dtype="f")
    return weights, [(rng.standard_normal((size, widths[0]), "f"), rng.choice(classes, size)) for _ in range(8)]


def scores(weights, x, activation):
    for weight, bias in zip(weights[:-2:2], weights[1:-2:2]):
        x = activation(x @ weight + bias)
    return x @ weights[-2] + weights[-1]


def functional(name, xp, value_and_grad, compiled, array):
    """For a library that has NumPy's interface and differentiates pure functions."""

    def loss_of(weights, x, y):
        z = scores(weights, x, xp.tanh if name == "tiny_mlp" else lambda x: xp.maximum(x, 0))
        z = z - xp.max(z, axis=1, keepdims=True)
        return xp.mean(xp.log(xp.sum(xp.exp(z), axis=1)) - xp.sum(z * y, axis=1))

    def momentum(weight, mean, square, grad, count):
        mean = 0.9 * mean + grad
        return weight - 0.05 * mean, mean, square

    def adam(weight, mean, square, grad, count):
        mean, square = 0.9 * mean + 0.1 * grad, 0.999 * square + 0.001 * grad * grad
        return weight - 1e-3 / (1 - 0.9**count) * mean / (xp.sqrt(square / (1 - 0.999**count)) + 1e-8), mean, square

    @compiled
    def advance(state, count, x, y):
        loss, grads = value_and_grad(loss_of)([weight for weight, _, _ in state], x, y)
        update = momentum if name == "tiny_mlp" else adam
        return [update(*kept, grad, count) for kept, grad in zip(state, grads)], loss

    weights, batches = start(name)
    state, counts = [(array(weight), array(0 * weight), array(0 * weight)) for weight in weights], itertools.count(1.0)

    def step(x, y):
        state[:], loss = advance(state, next(counts), x, y)
        return loss

    return step, [tuple(map(array, batch)) for batch in batches]


def jax(name):
    import jax

    return functional(name, jax.numpy, jax.value_and_grad, jax.jit, jax.numpy.asarray)


def autograd(name):
    import autograd.numpy

    return functional(name, autograd.numpy, autograd.value_and_grad, lambda function: function, np.asarray)


def tinygrad(name):
    from tinygrad import Context, Tensor, TinyJit
    from tinygrad.nn.optim import SGD, Adam

    arrays, batches = start(name)
    weights = [Tensor(array).realize() for array in arrays]
    optimizer = SGD(weights, lr=0.05, momentum=0.9) if name == "tiny_mlp" else Adam(weights)

    @TinyJit
    @Context(TRAINING=1)
    def step(x, y):
        optimizer.zero_grad()
        z = scores(weights, x, Tensor.tanh if name == "tiny_mlp" else Tensor.relu)
        loss = -(z.log_softmax(1) * y).sum(1).mean()
        loss.backward()
        return loss.realize(*optimizer.schedule_step())

    return step, [tuple(Tensor(array).realize() for array in batch) for batch in batches]
