"""A model of ragged tensors as nested lists, and strategies that draw them."""

import itertools

from hypothesis import strategies as st

import minitorch
from minitorch import ragged

NUMBERS = st.integers(-3, 3).map(float)


class Drawn:
    """Nested lists with `rank` ragged dimensions, and then uniform ones of shape `inner`."""

    def __init__(self, lists, rank, inner):
        self.lists, self.rank, self.inner = lists, rank, inner
        self.ndim = 1 + rank + len(inner)

    def __repr__(self):
        return f"Drawn({self.lists}, {self.rank}, {self.inner})"

    def tensor(self, device="cpu", dtype=minitorch.float64):
        return ragged.constant(self.lists, dtype, self.rank, self.inner, device=device)


def lists_of(elements, depth, inner=()):
    for size in reversed(inner):
        elements = st.lists(elements, min_size=size, max_size=size)
    for _ in range(depth):
        elements = st.lists(elements, max_size=4)
    return elements


@st.composite
def drawn(draw, elements=NUMBERS):
    rank, inner = draw(st.sampled_from([(1, ()), (2, ()), (3, ()), (1, (2,)), (2, (2,)), (1, (1, 2))]))
    return Drawn(draw(lists_of(elements, rank + 1, inner)), rank, inner)


def at_depth(depth, function, *lists):
    """Apply `function` to the corresponding items that lie `depth` levels down."""
    return [at_depth(depth - 1, function, *items) for items in zip(*lists, strict=True)] if depth else function(*lists)


def flattened(lists, levels=1):
    return flattened(list(itertools.chain(*lists)), levels - 1) if levels else lists


def merged(items, sizes, function):
    """Lay `items` over each other and reduce each pile. `sizes` is their shape, with None where it is ragged."""
    if not sizes:
        return function(items)
    length = max(map(len, items), default=0) if sizes[0] is None else sizes[0]
    return [merged([item[i] for item in items if i < len(item)], sizes[1:], function) for i in range(length)]


def reduced(x, axis, function):
    sizes = [*[None] * (x.rank + 1), *x.inner][axis + 1 :]
    return at_depth(axis, lambda items: merged(items, sizes, function), x.lists)


def rounded(lists):
    """Lists that compare equal when their numbers are close, or both NaN."""
    if hasattr(lists, "tolist"):
        lists = lists.tolist()
    if isinstance(lists, list):
        return [rounded(item) for item in lists]
    return "nan" if lists != lists else round(lists, 9)
