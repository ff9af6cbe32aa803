"""What the edge cases share."""

import contextlib
import gc
import io
import weakref

import numpy as np

INF = float("inf")
NAN = float("nan")


def new_rng():
    return np.random.default_rng(0)


def new_leaf(torch, values):
    """A float32 leaf that requires grad."""
    return torch.tensor(values, dtype=torch.float32, requires_grad=True)


def normal(torch, rng, *shape, grad=True):
    """A float32 tensor of standard normal values."""
    return torch.tensor(rng.standard_normal(shape).astype(np.float32), requires_grad=grad)


def filled(torch, rng, module):
    """Overwrite every parameter, in name order, and return the module."""
    with torch.no_grad():
        for _, p in sorted(module.named_parameters(), key=lambda item: item[0]):
            p.copy_(torch.tensor(rng.uniform(-0.5, 0.5, tuple(p.shape)).astype(np.float32)))
    return module


def score_of(torch, out):
    """Reduce to a scalar with uneven weights, so that a misplaced gradient shows."""
    weights = np.cos(np.arange(out.numel()) * 0.7 + 0.3).reshape(tuple(out.shape))
    return (out * torch.tensor(weights, dtype=out.dtype)).sum()


def with_grads(torch, out, *inputs):
    """The output, followed by the gradient of its score for each input."""
    return [out.detach(), *torch.autograd.grad(score_of(torch, out), inputs)]


def param_grads(module):
    return {name: p.grad for name, p in module.named_parameters()}


def snapshot_of(tensor):
    return tensor.detach().clone()


def reloaded(torch, obj):
    """The object after a trip through save and load."""
    stream = io.BytesIO()
    torch.save(obj, stream)
    stream.seek(0)
    return torch.load(stream)


def watched_tensor(torch, size):
    """A constant tensor, and a function telling whether its memory is still held."""
    array = np.full(size, 0.5, dtype=np.float32)
    ref = weakref.ref(array)
    return torch.from_numpy(array), lambda: ref() is not None


@contextlib.contextmanager
def no_cyclic_gc():
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()
