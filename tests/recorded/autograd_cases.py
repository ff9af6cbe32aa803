"""Edge cases of the backward pass. A `case_rejects_*` raises from its last statement."""

import contextlib
import threading

from .makers import (
    filled,
    new_leaf,
    new_rng,
    no_cyclic_gc,
    normal,
    param_grads,
    watched_tensor,
    with_grads,
)

# --- Depth, memory and speed ---


def case_chain_of_fifty_thousand_ops(torch):
    """The backward walk recurses once per operation and overflows the stack."""
    x = new_leaf(torch, [1.0, -2.0])
    y = x
    for _ in range(25_000):
        y = -(y + 0.5)
    y.sum().backward()
    return y.detach(), x.grad


def case_stacked_diamonds_take_linear_time(torch):
    """Backward follows every path and not every node, so shared results cost exponential time."""
    x = new_leaf(torch, [3.0])
    y = x
    for _ in range(200):
        y = y * 0.25 + y * 0.75
    return with_grads(torch, y, x)


def case_dropped_graph_is_freed_without_gc(torch):
    """An operation that saves its own output forms a cycle that keeps the graph alive."""
    x = torch.ones(8, requires_grad=True)
    held = {}
    with no_cyclic_gc():
        for name in ("exp", "tanh", "sigmoid", "sqrt", "relu"):
            constant, is_held = watched_tensor(torch, 8)
            out = getattr(x * constant, name)()
            del constant, out
            held[name] = is_held()
    return held


def case_backward_releases_saved_tensors(torch):
    """Saved tensors outlive backward for as long as the loss is referenced."""
    x = torch.ones(8, requires_grad=True)
    with no_cyclic_gc():
        constant, is_held = watched_tensor(torch, 8)
        loss = (x * constant).tanh().sum()
        del constant
        loss.backward()
        return is_held(), loss.detach(), x.grad


# --- Grad mode and threads ---


def case_grad_mode_is_per_thread(torch):
    """no_grad in one thread switches recording off in another."""
    x = new_leaf(torch, [1.0])
    seen = []
    with torch.no_grad():
        worker = threading.Thread(target=lambda: seen.append((x * 2).requires_grad))
        worker.start()
        worker.join()
        seen.append((x * 2).requires_grad)
    return seen


def case_grad_mode_restored_after_nesting_and_errors(torch):
    """Leaving a grad-mode block turns recording on instead of restoring the earlier mode."""

    @torch.no_grad()
    def descend(depth):
        return descend(depth - 1) if depth else torch.is_grad_enabled()

    seen = [descend(3), torch.is_grad_enabled()]
    with torch.no_grad():
        descend(0)
        seen.append(torch.is_grad_enabled())
        with contextlib.suppress(KeyError), torch.enable_grad():
            seen.append(torch.is_grad_enabled())
            raise KeyError
        seen.append(torch.is_grad_enabled())
    return seen, torch.is_grad_enabled()


# --- Higher-order gradients ---


def case_third_derivatives_of_elementwise_ops(torch):
    """A backward formula treats a saved output as a constant, losing higher derivatives."""
    x = torch.tensor([0.4, 1.3], dtype=torch.float64, requires_grad=True)
    results = {}
    for name in ("exp", "log", "tanh", "sigmoid", "sqrt", "reciprocal", "sin"):
        y = getattr(x, name)()
        results[name] = []
        for _ in range(3):
            (y,) = torch.autograd.grad(y.sum(), x, create_graph=True)
            results[name].append(y.detach())
    return results


def case_gradient_penalty_through_strided_conv(torch):
    """Convolution or linear backward is not itself differentiable."""
    nn, rng = torch.nn, new_rng()
    layers = nn.Sequential(
        nn.Conv2d(1, 2, 3, stride=2, padding=1), nn.Tanh(), nn.Flatten(), nn.Linear(8, 1, bias=False)
    )
    critic, x = filled(torch, rng, layers), normal(torch, rng, 2, 1, 4, 4)
    (slope,) = torch.autograd.grad(critic(x).sum(), x, create_graph=True)
    ((slope.flatten(1).norm(dim=1) - 1) ** 2).mean().backward()
    return param_grads(critic), x.grad


# --- Custom autograd functions ---


def case_function_with_unused_and_integer_outputs(torch):
    """Unused outputs arrive as None instead of zeros, or non-tensor arguments shift the gradients."""
    seen = []

    class Spread(torch.autograd.Function):
        @staticmethod
        def forward(ctx, factor, x):
            ctx.factor = factor
            seen.append((tuple(ctx.needs_input_grad), torch.is_grad_enabled()))
            position = x.argmax()
            ctx.mark_non_differentiable(position)
            return x * factor, x + 1, position

        @staticmethod
        def backward(ctx, scaled, shifted, _):
            seen.append(shifted.clone())
            return None, scaled * ctx.factor + shifted

    x = new_leaf(torch, [1.0, 4.0, 2.0])
    scaled, _, position = Spread.apply(3.0, x)
    return with_grads(torch, scaled, x), position, position.requires_grad, seen


def case_function_returning_its_input(torch):
    """Returning the input unchanged skips the custom backward or rewrites the input's history."""

    class Reverse(torch.autograd.Function):
        @staticmethod
        def forward(ctx, x):
            return x

        @staticmethod
        def backward(ctx, grad):
            return -2 * grad

    x = new_leaf(torch, [1.0, 2.0])
    y = Reverse.apply(x)
    return y is x, x.is_leaf, with_grads(torch, y * x, x)


def case_rejects_function_grad_of_wrong_shape(torch):
    """A custom backward's misshapen gradient is broadcast into place."""

    class Careless(torch.autograd.Function):
        @staticmethod
        def forward(ctx, x):
            return x * 2

        @staticmethod
        def backward(ctx, grad):
            return grad[0]

    loss = Careless.apply(torch.ones(2, 3, requires_grad=True)).sum()
    loss.backward()


# --- Hooks ---


def case_tensor_hooks_see_the_total_once(torch):
    """Hooks fire per use, out of order, after removal, or have their result ignored."""
    x = new_leaf(torch, [1.0, 2.0])
    hidden = x * 2
    seen = []
    hidden.register_hook(lambda g: g + 1)
    removed = hidden.register_hook(lambda g: g * 100)
    hidden.register_hook(lambda g: seen.append(g.clone()))
    removed.remove()
    (hidden * 3 + hidden * hidden).sum().backward()
    return seen, x.grad


def case_forward_hooks_replace_and_remove_themselves(torch):
    """Module hook results are dropped, or a hook that removes itself breaks the call."""
    rng = new_rng()
    layer, x = filled(torch, rng, torch.nn.Linear(2, 2)), normal(torch, rng, 3, 2)

    def only_once(module, args, output):
        handle.remove()
        return output + 10

    layer.register_forward_pre_hook(lambda module, args: args[0] * 2)
    handle = layer.register_forward_hook(only_once)
    layer.register_forward_hook(lambda module, args, output: -output)
    return [with_grads(torch, layer(x), x) for _ in range(2)]
