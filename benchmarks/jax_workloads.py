"""The dense steps of `workloads.py`, as one would write them for JAX's `jit`.

The layers and shapes are the same, but the random numbers are not, so the losses cannot be compared. Where the steps
differ, JAX has the lighter one: its images are channels-last, its convolutions have no bias, its GELU is the tanh
approximation, its attention heads share one product, and its optimizers neither decay weights nor clip gradients.
"""

import itertools

import jax
import jax.numpy as jnp
import numpy as np
from jax import lax, nn

from .workloads import BATCHES

rng = np.random.default_rng(0)


def normal(*shape, scale=1.0):
    return jnp.asarray(rng.standard_normal(shape, np.float32) * scale)


def integers(count, *shape):
    return jnp.asarray(rng.integers(count, size=shape, dtype=np.int32))


def labelled(shape, classes):
    return [(normal(*shape), integers(classes, shape[0])) for _ in range(BATCHES)]


def token_pairs(vocabulary, shape):
    return [(integers(vocabulary, *shape), integers(vocabulary, *shape)) for _ in range(BATCHES)]


def init_linear(inputs, outputs):
    return normal(inputs, outputs, scale=(3 * inputs) ** -0.5), jnp.zeros(outputs)


def linear(params, x):
    weight, bias = params
    return x @ weight + bias


def init_mlp(*widths):
    return [init_linear(*pair) for pair in itertools.pairwise(widths)]


def mlp(layers, x, activation):
    for layer in layers[:-1]:
        x = activation(linear(layer, x))
    return linear(layers[-1], x)


def init_conv(inputs, outputs, size):
    return normal(size, size, inputs, outputs, scale=(3 * inputs * size**2) ** -0.5)


def conv(weight, x, stride=1):
    return lax.conv_general_dilated(x, weight, (stride, stride), "SAME", dimension_numbers=("NHWC", "HWIO", "NHWC"))


def max_pool(x):
    batch, height, width, channels = x.shape
    return x.reshape(batch, height // 2, 2, width // 2, 2, channels).max((2, 4))


def init_norm(width):
    return jnp.ones(width), jnp.zeros(width)


def layer_norm(params, x):
    gain, bias = params
    return nn.standardize(x, -1) * gain + bias


def batch_norm(params, x):
    gain, bias = params
    return nn.standardize(x, (0, 1, 2)) * gain + bias


def causal_attention(qkv, heads, dropout=0.0, key=None):
    batch, time, _ = qkv.shape
    q, k, v = qkv.reshape(batch, time, 3, heads, -1).transpose(2, 0, 3, 1, 4)
    weights = nn.softmax(jnp.where(jnp.tri(time, dtype=bool), q @ k.mT / q.shape[-1] ** 0.5, -jnp.inf))
    if dropout:
        weights = weights * jax.random.bernoulli(key, 1 - dropout, weights.shape) / (1 - dropout)
    return (weights @ v).transpose(0, 2, 1, 3).reshape(batch, time, -1)


def cross_entropy(logits, y):
    return -jnp.take_along_axis(nn.log_softmax(logits), y[..., None], -1).mean()


def mse_loss(found, y):
    return ((found - y) ** 2).mean()


def sgd(lr, momentum):
    def update(weight, grad, mean, square, count):
        mean = momentum * mean + grad
        return weight - lr * mean, mean, square

    return update


def adam(weight, grad, mean, square, count):
    mean, square = 0.9 * mean + 0.1 * grad, 0.999 * square + 0.001 * grad * grad
    return weight - 1e-3 / (1 - 0.9**count) * mean / (jnp.sqrt(square / (1 - 0.999**count)) + 1e-8), mean, square


def rmsprop(weight, grad, mean, square, count):
    square = 0.99 * square + 0.01 * grad * grad
    return weight - 1e-3 * grad / (jnp.sqrt(square) + 1e-8), mean, square


def trainer(model, params, update, loss_of=cross_entropy):
    """A step for `model(params, x, key)`. The state holds each weight with the two moments of its gradient."""
    leaves, tree = jax.tree.flatten(params)

    def loss_at(leaves, x, y, key):
        return loss_of(model(tree.unflatten(leaves), x, key), y)

    def advance(state, count, x, y):
        key = jax.random.fold_in(jax.random.key(0), count)
        loss, grads = jax.value_and_grad(loss_at)([weight for weight, _, _ in state], x, y, key)
        state = [update(weight, grad, *moments, count) for (weight, *moments), grad in zip(state, grads)]
        return state, count + 1, loss

    compiled = jax.jit(advance, donate_argnums=0)
    state, count = [(weight, jnp.zeros_like(weight), jnp.zeros_like(weight)) for weight in leaves], jnp.int32(1)

    def step(x, y):
        nonlocal state, count
        state, count, loss = compiled(state, count, x, y)
        return loss

    return step


def tiny_mlp():
    def model(params, x, key):
        return mlp(params, x, jnp.tanh)

    return trainer(model, init_mlp(2, 16, 16, 2), sgd(lr=0.05, momentum=0.9)), labelled((32, 2), 2)


def mnist_mlp():
    def model(params, x, key):
        return mlp(params, x, nn.relu)

    return trainer(model, init_mlp(784, 256, 128, 10), adam), labelled((128, 784), 10)


def mnist_cnn():
    def model(params, x, key):
        stages, head = params
        for weight, norm in stages:
            x = max_pool(nn.relu(batch_norm(norm, conv(weight, x))))
        return linear(head, x.reshape(len(x), -1))

    stages = [(init_conv(1, 16, 3), init_norm(16)), (init_conv(16, 32, 3), init_norm(32))]
    return trainer(model, (stages, init_linear(32 * 7 * 7, 10)), adam), labelled((64, 28, 28, 1), 10)


def char_lstm():
    """Its batches have time first, as `scan` takes them."""

    def model(params, tokens, key):
        table, inward, recurrent, head = params

        def cell(state, x):
            h, c = state
            i, f, g, o = jnp.split(x + linear(recurrent, h), 4, -1)
            c = nn.sigmoid(f) * c + nn.sigmoid(i) * jnp.tanh(g)
            h = nn.sigmoid(o) * jnp.tanh(c)
            return (h, c), h

        zeros = jnp.zeros((tokens.shape[1], 128))
        _, outputs = lax.scan(cell, (zeros, zeros), linear(inward, table[tokens]))
        return linear(head, outputs)

    params = normal(65, 64), init_linear(64, 4 * 128), init_linear(128, 4 * 128), init_linear(128, 65)
    return trainer(model, params, adam), token_pairs(65, (32, 32))


def char_gpt(width=64, heads=4, layers=4, context=32):
    def init_block():
        attention = init_norm(width), init_linear(width, 3 * width), init_linear(width, width)
        return *attention, init_norm(width), init_mlp(width, 4 * width, width)

    def model(params, tokens, key):
        table, positions, blocks, norm, head = params
        x = table[tokens] + positions
        for norm1, qkv, out, norm2, feed_forward in blocks:
            x = x + linear(out, causal_attention(linear(qkv, layer_norm(norm1, x)), heads))
            x = x + mlp(feed_forward, layer_norm(norm2, x), nn.gelu)
        return linear(head, layer_norm(norm, x))

    blocks = [init_block() for _ in range(layers)]
    params = normal(65, width), normal(context, width), blocks, init_norm(width), init_linear(width, 65)
    return trainer(model, params, adam), token_pairs(65, (16, context))


def physics_informed():
    def residual(params, x, key):
        slope = jax.grad(lambda x: mlp(params, x, jnp.tanh).sum())(x)
        return slope + mlp(params, x, jnp.tanh)

    x = jnp.asarray(rng.random((128, 1), np.float32))
    return trainer(residual, init_mlp(1, 32, 32, 1), adam, mse_loss), [(x, jnp.sin(x))]


def written_out_rnn():
    """Its batches have time first, as `scan` takes them."""

    def model(params, x, key):
        inward, recurrent, head = params

        def cell(h, x):
            gate = nn.sigmoid(linear(inward, x))
            return gate * h + (1 - gate) * jnp.tanh(linear(recurrent, h)), None

        h, _ = lax.scan(cell, jnp.zeros((x.shape[1], 48)), x)
        return linear(head, h)

    batches = [(normal(30, 8, 16), integers(5, 8)) for _ in range(BATCHES)]
    return trainer(model, init_mlp(16, 48, 48, 5), rmsprop), batches


def small_resnet():
    shapes = (16, 16, 1), (16, 32, 2), (32, 64, 2)  # each block's inputs, outputs and stride

    def init_block(inputs, outputs, stride):
        body = init_conv(inputs, outputs, 3), init_norm(outputs), init_conv(outputs, outputs, 3), init_norm(outputs)
        return *body, init_conv(inputs, outputs, 1) if stride > 1 else None

    def model(params, x, key):
        stem, blocks, head = params
        x = conv(stem, x)
        for (conv1, norm1, conv2, norm2, skip), (_, _, stride) in zip(blocks, shapes):
            y = nn.relu(batch_norm(norm1, conv(conv1, x, stride)))
            x = nn.relu(batch_norm(norm2, conv(conv2, y)) + (x if skip is None else conv(skip, x, stride)))
        return linear(head, x.mean((1, 2)))

    params = init_conv(3, 16, 3), [init_block(*shape) for shape in shapes], init_linear(64, 10)
    return trainer(model, params, sgd(lr=0.003, momentum=0.9)), labelled((32, 32, 32, 3), 10)


def written_out_attention(width=64, heads=4, context=32):
    def init_block():
        return init_norm(width), init_linear(width, 3 * width), init_norm(width), init_mlp(width, 4 * width, width)

    def model(params, tokens, key):
        table, blocks, head = params
        x = table[tokens]
        for (norm1, qkv, norm2, feed_forward), subkey in zip(blocks, jax.random.split(key, len(blocks))):
            x = x + causal_attention(linear(qkv, layer_norm(norm1, x)), heads, dropout=0.1, key=subkey)
            x = x + mlp(feed_forward, layer_norm(norm2, x), nn.relu)
        return linear(head, x)

    params = normal(65, width), [init_block(), init_block()], init_linear(width, 65)
    return trainer(model, params, adam), token_pairs(65, (16, context))


WORKLOADS = [
    tiny_mlp, mnist_mlp, mnist_cnn, char_lstm, char_gpt,
    physics_informed, written_out_rnn, small_resnet, written_out_attention,
]  # fmt: skip
