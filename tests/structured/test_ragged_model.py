"""Ragged tensors against nested lists, on random shapes with empty rows."""

import itertools
import math
import sys

from hypothesis import given
from hypothesis import strategies as st

import minitorch
from minitorch import RaggedTensor, ragged

from ..nested import NUMBERS, Drawn, at_depth, drawn, flattened, lists_of, merged, reduced, rounded

ENDS = st.none() | st.integers(-5, 5)
SLICES = st.builds(slice, ENDS, ENDS, st.sampled_from([None, 1, 2, 7, -1, -2]))


def average(pile):
    return sum(pile) / len(pile) if pile else math.nan


REDUCTIONS = {
    "sum": sum,
    "prod": math.prod,
    "mean": average,
    "amax": lambda pile: max(pile, default=-sys.float_info.max),
    "amin": lambda pile: min(pile, default=sys.float_info.max),
    "any": any,
    "all": all,
    "count_nonzero": lambda pile: sum(map(bool, pile)),
    "var": lambda pile: sum((x - average(pile)) ** 2 for x in pile) / (len(pile) - 1) if pile[1:] else math.nan,
    "logsumexp": lambda pile: math.log(sum(map(math.exp, pile))) if pile else -math.inf,
}


@given(drawn())
def test_lists_and_parts_round_trip(device, x):
    tensor = x.tensor(device)
    assert tensor.to_list() == [row.tolist() for row in tensor] == x.lists
    assert tensor.shape == (len(x.lists), *[None] * x.rank, *x.inner)
    assert tensor.flat_values.tolist() == flattened(x.lists, x.rank)
    for axis in range(1, x.ndim):
        assert tensor.row_lengths(axis).tolist() == at_depth(axis, len, x.lists)
    for rebuilt in (
        RaggedTensor.from_row_splits(tensor.values, tensor.row_splits),
        RaggedTensor.from_row_lengths(tensor.values, tensor.row_lengths()),
        RaggedTensor.from_row_starts(tensor.values, tensor.row_starts()),
        RaggedTensor.from_row_limits(tensor.values, tensor.row_limits()),
        RaggedTensor.from_value_rowids(tensor.values, tensor.value_rowids(), tensor.nrows()),
        RaggedTensor.from_nested_row_splits(tensor.flat_values, tensor.nested_row_splits),
        RaggedTensor.from_tensor(tensor.to_tensor(9), tensor.nested_row_lengths(), ragged_rank=x.rank),
    ):
        assert rebuilt.to_list() == x.lists


@given(drawn(), st.data())
def test_padding(device, x, data):
    def padded(item, sizes):
        if not sizes:
            return 9 if item is None else item
        return [padded(each, sizes[1:]) for each in [*(item or []), *[None] * sizes[0]][: sizes[0]]]

    tensor = x.tensor(device)
    bounds = [max(map(len, flattened([x.lists], axis)), default=0) for axis in range(x.rank + 1)] + list(x.inner)
    assert tensor.bounding_shape().tolist() == bounds
    assert (
        tensor.to_tensor(9).tolist() == tensor.to_tensor(minitorch.full(x.inner, 9)).tolist() == padded(x.lists, bounds)
    )
    sizes = [data.draw(st.integers(0, 5)) for _ in bounds]
    assert tensor.to_tensor(9, sizes).tolist() == padded(x.lists, sizes)


@given(drawn(), st.data())
def test_indexing(device, x, data):
    expected, keys, depth = x.lists, [], 0
    for axis in range(data.draw(st.integers(1, x.ndim))):
        size = x.inner[axis - x.rank - 1] if axis > x.rank else 0 if depth else len(expected)
        keys.append(data.draw(SLICES | st.integers(-size, size - 1) if size else SLICES))
        expected = at_depth(depth, lambda items: items[keys[-1]], expected)
        depth += isinstance(keys[-1], slice)
    assert x.tensor(device)[tuple(keys)].tolist() == expected


@given(drawn(), st.data())
def test_gather_and_masks(device, x, data):
    tensor, count = x.tensor(device), len(x.lists)
    rows = data.draw(lists_of(st.integers(-count, count - 1), 2)) if count else [[]]
    picked = ragged.gather(tensor, ragged.constant(rows, minitorch.int64, 1))
    assert picked.tolist() == at_depth(2, x.lists.__getitem__, rows)
    for depth in range(x.rank + 1):
        mask = at_depth(depth + 1, lambda _: data.draw(st.booleans()), x.lists)
        kept = ragged.boolean_mask(tensor, ragged.constant(mask, minitorch.bool, depth))
        assert kept.tolist() == at_depth(depth, lambda *pair: list(itertools.compress(*pair)), x.lists, mask)


@given(drawn())
def test_reductions(device, x):
    tensor = x.tensor(device)
    for name, function in REDUCTIONS.items():
        operation = getattr(minitorch, name)
        assert rounded(operation(tensor, None)) == rounded(function(flattened(x.lists, x.ndim - 1))), name
        for axis in range(x.ndim):
            assert rounded(operation(tensor, axis)) == rounded(reduced(x, axis, function)), (name, axis)


@given(drawn(), st.data())
def test_several_axes_and_keepdim(device, x, data):
    tensor = x.tensor(device)
    first, last = sorted(data.draw(st.sets(st.integers(0, x.ndim - 1), min_size=2, max_size=2)))
    assert tensor.sum((first, last)).tolist() == tensor.sum(last).sum(first).tolist()
    assert tensor.sum(first, keepdim=True).tolist() == at_depth(first, lambda item: [item], reduced(x, first, sum))


@given(drawn(), st.data())
def test_positions_and_running_values(device, x, data):
    def tagged(position, item):
        return [tagged(position, each) for each in item] if isinstance(item, list) else (item, -position)

    tensor, axis = x.tensor(device), data.draw(st.integers(0, x.ndim - 1))
    pairs = Drawn(at_depth(axis, lambda items: [tagged(*pair) for pair in enumerate(items)], x.lists), x.rank, x.inner)
    values, indices = tensor.requires_grad_().max(axis)
    assert values.tolist() == reduced(x, axis, REDUCTIONS["amax"])
    assert tensor.prod(axis).tolist() == reduced(x, axis, math.prod)  # with gradients, it takes another route
    assert indices.tolist() == reduced(pairs, axis, lambda pile: -max(pile)[1] if pile else -1)
    assert (-tensor).argmin(axis).tolist() == indices.tolist()
    assert rounded(tensor.softmax(axis).sum(axis)) == reduced(x, axis, bool)
    assert rounded(tensor.log_softmax(axis).exp()) == rounded(tensor.softmax(axis))
    assert tensor.abs().cumsum(axis).amax(axis).relu().tolist() == reduced(x, axis, lambda pile: sum(map(abs, pile)))
    assert tensor.cumsum(-1).tolist() == at_depth(x.ndim - 1, lambda row: list(itertools.accumulate(row)), x.lists)


@given(drawn(), st.data())
def test_joining_and_reshaping(device, x, data):
    tensor, axis = x.tensor(device), data.draw(st.integers(0, x.ndim - 1))
    redrawn = lists_of(NUMBERS, x.rank + 1 - axis, x.inner) if axis <= x.rank else None
    y = Drawn(at_depth(axis, lambda item: item if redrawn is None else data.draw(redrawn), x.lists), x.rank, x.inner)
    parts = [tensor, y.tensor(device)]
    assert minitorch.cat(parts, axis).tolist() == at_depth(axis, list.__add__, x.lists, y.lists)
    assert minitorch.stack(parts, axis).tolist() == at_depth(axis, lambda *pair: list(pair), x.lists, y.lists)
    assert tensor.flip(axis).tolist() == at_depth(axis, lambda items: items[::-1], x.lists)
    assert tensor.unsqueeze(axis).tolist() == at_depth(axis, lambda item: [item], x.lists)
    assert tensor.flatten(axis).tolist() == at_depth(axis, lambda item: flattened(item, x.ndim - 1 - axis), x.lists)
    counts, tiled = [data.draw(st.integers(0, 2)) for _ in range(x.ndim)], x.lists
    for depth, count in enumerate(counts):
        tiled = at_depth(depth, lambda items, count=count: items * count, tiled)
    assert minitorch.tile(tensor, counts).tolist() == tiled


@given(drawn(), st.data())
def test_broadcasting(device, x, data):
    def less(item, other):
        if not isinstance(item, list):
            return item - other
        return [less(each, other[place if len(other) > 1 else 0]) for place, each in enumerate(item)]

    tensor = x.tensor(device)
    assert (2 - tensor * tensor).tolist() == at_depth(x.ndim, lambda value: 2 - value * value, x.lists)
    assert minitorch.where(tensor > 0, tensor, 0).tolist() == at_depth(x.ndim, lambda value: max(value, 0), x.lists)
    depth = data.draw(st.integers(1, x.ndim - 1))
    totals = tensor.sum(tuple(range(depth, x.ndim)), keepdim=True)
    assert (tensor - totals).tolist() == (-(totals - tensor)).tolist() == less(x.lists, totals.tolist())


@given(drawn(), st.data())
def test_segments(device, x, data):
    ids = [data.draw(st.integers(-1, 2)) for _ in x.lists]
    piles = [[row for row, each in zip(x.lists, ids) if each == segment] for segment in range(4)]
    for name, function in {"sum": sum, "prod": math.prod, "max": REDUCTIONS["amax"], "min": REDUCTIONS["amin"]}.items():
        found = getattr(minitorch, f"unsorted_segment_{name}")(x.tensor(device), ids, 4)
        assert found.tolist() == [merged(pile, [*[None] * x.rank, *x.inner], function) for pile in piles]


@given(st.lists(st.tuples(st.integers(-6, 6), st.integers(-6, 6), st.sampled_from([1, 2, 5, -1, -3])), max_size=5))
def test_range(device, rows):
    starts, limits, deltas = ([row[part] for row in rows] for part in range(3))
    assert ragged.range(starts, limits, deltas, device=device).to_list() == [list(range(*row)) for row in rows]
