"""Comparing minitorch with PyTorch, by running one function under both."""

import re

import numpy as np

import minitorch

from . import placement

TOLERANCE = {"float16": 1e-2, "bfloat16": 5e-2, "float64": 1e-8, "complex128": 1e-8}


def as_array(tensor):
    tensor = tensor.detach().to("cpu")
    return np.array(tensor.tolist(), "float64" if "bfloat16" in str(tensor.dtype) else None).reshape(tensor.shape)


def _spelled_alike(text):
    """The oracle runs on the CPU. So on a GPU, leave out the device's name and the line breaks that it brings."""
    text = text.replace("minitorch.", "torch.")
    if placement.chosen == "cpu":
        return text
    return re.sub(r",\s+device='cuda:\d+'| \(cuda:\d+\)|cuda\.|\s", "", re.sub(r"=cuda:\d+", "=cpu", text))


def assert_same(ours, theirs, tolerance=None):
    """Nested lists, tuples and dicts of tensors and plain values agree in shape, dtype and value."""
    if isinstance(theirs, dict):
        assert list(ours) == list(theirs)
        assert_same(list(ours.values()), list(theirs.values()), tolerance)
    elif isinstance(theirs, list | tuple):
        assert len(ours) == len(theirs)
        for pair in zip(ours, theirs):
            assert_same(*pair, tolerance)
    elif hasattr(theirs, "detach"):
        kind = str(theirs.dtype).rpartition(".")[2]
        assert (tuple(ours.shape), str(ours.dtype)) == (tuple(theirs.shape), f"minitorch.{kind}")
        tolerance = max(tolerance or 0, TOLERANCE.get(kind, 2e-5))
        if "float" in kind or "complex" in kind:
            np.testing.assert_allclose(as_array(ours), as_array(theirs), rtol=tolerance, atol=tolerance)
        else:
            assert ours.tolist() == theirs.tolist()
    elif isinstance(theirs, float):
        np.testing.assert_allclose(ours, theirs, rtol=tolerance or 2e-5, atol=1e-12)
    elif isinstance(theirs, str):
        assert _spelled_alike(ours) == _spelled_alike(theirs)
    else:
        assert ours == theirs


def builtin_class(error):
    return next(kind for kind in type(error).__mro__ if kind.__module__ == "builtins")


def assert_agrees(torch, program, tolerance=None):
    """`program(framework)`, seeded, gives PyTorch's result under minitorch."""
    minitorch.manual_seed(0)
    with placement.on_the_chosen_device():
        ours = program(minitorch)
    torch.manual_seed(0)
    assert_same(ours, program(torch), tolerance)


def flattened(nested):
    """The tensors in nested lists and tuples."""
    if isinstance(nested, list | tuple):
        return [tensor for item in nested for tensor in flattened(item)]
    return [] if nested is None else [nested]


def with_gradients(framework, results, inputs):
    """`results`, and the gradients with respect to `inputs` of a random weighting of them."""
    loss = sum((x * framework.rand(x.shape)).sum() for x in flattened(results) if x.requires_grad)
    return results, framework.autograd.grad(loss, [x for x in flattened(inputs) if x.requires_grad])
