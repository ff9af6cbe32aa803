"""The rule for ragged tensors: a layer gives what PyTorch's gives on each row alone.

A program gets the framework `t`. `rows` makes a batch, which is ragged under minitorch and a list under PyTorch.
"""

import itertools

from hypothesis import strategies as st

import minitorch

from ...oracle import flattened

# Every batch has an empty row and a row of one value, anywhere among the others.
LENGTHS = st.lists(st.integers(0, 9), max_size=4).flatmap(lambda lengths: st.permutations([0, 1, *lengths]))


def cut(t, values, lengths):
    if t is minitorch:
        return t.RaggedTensor.from_row_lengths(values, lengths)
    return [values[start:stop] for start, stop in itertools.pairwise([0, *itertools.accumulate(lengths)])]


def rows(t, lengths, *inner, dtype=None):
    """A batch, and the leaf that holds its values."""
    values = (t.rand(sum(lengths), *inner, dtype=dtype) * 4 - 2).requires_grad_()
    return cut(t, values, lengths), values


def each(t, function, *batches):
    """The result for each row: from one call under minitorch, and from a call for each row under PyTorch."""
    if t is not minitorch:
        return [function(*row) for row in zip(*batches, strict=True)]
    result = function(*batches)
    return [list(row) for row in zip(*result)] if isinstance(result, tuple) else list(result)


def with_gradients(t, results, *inputs):
    """The results' elements row by row, and the gradients of a weighting of them. An unused input gets zeros."""
    results = [[x.flatten() for x in flattened(row)] for row in results]
    inputs = [x for part in inputs for x in (part.parameters() if hasattr(part, "parameters") else [part])]
    loss = sum((x * t.rand(len(x), dtype=x.dtype)).sum() for x in flattened(results) if x.requires_grad)
    return results, t.autograd.grad(loss + 0 * inputs[0].sum(), inputs, materialize_grads=True)
