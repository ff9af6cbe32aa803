"""The top-level operations on segments, sequences and sparse tensors, on dense inputs."""

from . import Row


def own(name, shapes, call):
    return Row(name, shapes, call, in_pytorch=False)


def ids(t, x, *pattern):
    return t.tensor(pattern[: len(x)] if x.ndim else pattern, dtype=t.int64, device=x.device)


def segments(name, pattern, *more):
    return own(name, "db", lambda t, x: getattr(t, name)(x, ids(t, x, *pattern), *more))


def picked_segments(name):
    return own(name, "bd", lambda t, x: getattr(t, name)(x, ids(t, x, 2, 0, 2), ids(t, x, 0, 0, 2)))


def edit_distance(t):
    return t.edit_distance(t.ragged.constant([[1, 2], [3]]), t.ragged.constant([[1], [4, 5]]))


def from_entries(t, x):
    return t.sparse_coo_tensor([[2, 0, 2]], x.reshape(3), (4,), check_invariants=True).to_dense()


REDUCTIONS = ("sum", "mean", "prod", "max", "min")

ROWS = [
    *(segments(f"segment_{how}", (0, 0, 2, 2, 2)) for how in REDUCTIONS),
    *(segments(f"unsorted_segment_{how}", (1, 0, 1, 2, 1), 3) for how in REDUCTIONS),
    segments("segment_softmax", (1, 0, 1, 2, 1)),
    segments("unsorted_segment_softmax", (1, 0, 1, 2, 1), 3),
    *map(picked_segments, ["sparse_segment_sum", "sparse_segment_mean"]),
    own("add_n", "ab,ab", lambda t, x, y: t.add_n([x, y, x])),
    own("edit_distance", "", edit_distance),
    own("invert_permutation", "", lambda t: t.invert_permutation([2, 0, 1])),
    own("listdiff", "", lambda t: t.listdiff([5, 1, 5, 2], [1])),
    own("truncated_normal", "", lambda t: t.truncated_normal((2, 3))),
    Row("sparse_coo_tensor", "b", from_entries, named=False),
    Row("to_dense", "ab", lambda t, x: (x * 2).to_dense(), named=False),
    Row("to_sparse", "ab", lambda t, x: x.to_sparse().to_dense(), named=False),
    Row("to_sparse_coo", "ab", lambda t, x: x.to_sparse_coo().to_dense(), named=False),
    Row("sparse_mask", "ab", lambda t, x: x.sparse_mask((x > 0).to_sparse()).to_dense(), named=False),
    Row("spmm", "ab,bc", lambda t, x, y: t.spmm(t.atleast_2d(x).to_sparse(), t.atleast_2d(y)), named=False),
]
