from . import Row


def assigned(x, key, value):
    x = x.clone()
    x[key] = value
    return x


def at(t, x, positions):
    return t.tensor(positions, device=x.device)


def every_other(t, x):
    """A mask of the shape of `x`."""
    return (t.tensor([place % 2 for place in range(x.numel())], device=x.device) > 0).reshape(x.shape)


def in_place(name, *args):
    return lambda t, x: getattr(x.clone(), name)(*args)


def by_position(name, dim, positions, *more, **options):
    """The method `name(dim, positions, *tensors, *more)`, on a copy."""
    return lambda t, x, *rest: getattr(x.clone(), name)(dim, at(t, x, positions), *rest, *more, **options)


DISTINCT, REPEATED = [[2, 0], [1, 3]], [[2, 2, 2], [1, 3, 1]]

ROWS = [
    Row("reshape", "abc", lambda t, x: x.reshape(-1, 4)),
    Row("view", "ab", lambda t, x: x.contiguous().view(-1)),
    Row("flatten", "abc", lambda t, x: x.flatten(1)),
    Row("unsqueeze", "ab", lambda t, x: x.unsqueeze(-1)),
    Row("squeeze", "a1b"),
    Row("permute", "abc", lambda t, x: x.permute(2, 0, 1)),
    Row("transpose", "abc", lambda t, x: x.transpose(0, -1)),
    Row("t", "ab"),
    Row("expand", "a1", lambda t, x: x.expand(3, -1, 4)),
    Row("clone", "ab"),
    Row("contiguous", "ab", lambda t, x: x.t().contiguous()),
    Row("cat", "ab,ac", lambda t, x, y: t.cat([x, y, x], 1), complex=True),
    Row("stack", "ab,ab", lambda t, x, y: t.stack([x, y], -1)),
    Row("split", "ad", lambda t, x: x.split(2, -1)),
    Row("__getitem__ of a slice", "abc", lambda t, x: x[:, 1, ::2], complex=True),
    Row("__getitem__ of repeated positions", "abc", lambda t, x: x[:, [2, 0, 2], 1], complex=True),
    Row("__getitem__ of a mask", "ab", lambda t, x: x[x > 0]),
    Row("__setitem__ of a slice", "abc,c", lambda t, x, y: assigned(x, (slice(None), 1), y)),
    Row("__setitem__ of positions", "ab,a1", lambda t, x, y: assigned(x, (slice(None), [2, 0]), y)),
    Row("copy_", "ab,b", lambda t, x, y: x.clone().copy_(y)),
    Row("fill_", "ab", lambda t, x: x.clone().fill_(2)),
    Row("zero_", "ab", lambda t, x: x.clone().zero_()),
    Row("view_as", "ab,ba", lambda t, x, y: x.contiguous().view_as(y)),
    Row("reshape_as", "ab,ba", lambda t, x, y: x.reshape_as(y), named=False),
    Row("expand_as", "b,ab", lambda t, x, y: x.expand_as(y)),
    Row("sum_to_size", "abc", lambda t, x: x.sum_to_size(1, 4), named=False),
    Row("resize", "ab", lambda t, x: x.contiguous().resize(x.numel()), named=False),
    Row("resize_as", "ab,ba", lambda t, x, y: x.contiguous()[None].resize_as(y[None]), named=False),
    Row("unravel_index", "", lambda t: t.unravel_index(t.tensor([[5, 23], [0, -1]]), (2, 3, 4))),
    Row("ravel", "ab"),
    Row("unflatten", "ae", lambda t, x: x.unflatten(-1, (2, -1))),
    Row("squeeze of several", "1a1", lambda t, x: x.squeeze(0, -1)),
    Row("clone to channels_last", "abca", lambda t, x: x.clone(memory_format=t.channels_last)),
    Row("t_", "ab", in_place("t_"), named=False),
    Row("transpose_", "abc", in_place("transpose_", 0, 2), named=False),
    Row("swapaxes_", "abc", in_place("swapaxes_", 0, 2), named=False),
    Row("swapdims_", "abc", in_place("swapdims_", 0, 2), named=False),
    Row("unsqueeze_", "ab", in_place("unsqueeze_", 1), named=False),
    Row("squeeze_", "a1", in_place("squeeze_"), named=False),
    Row("resize_", "ab", lambda t, x: x.contiguous().clone().resize_(0, 2), dtype="int64"),
    Row("resize_as_", "ab,ba", lambda t, x, y: x.contiguous().clone().resize_as_(y), dtype="int64"),
    Row("T", "ab", lambda t, x: x.T),
    Row("mT", "abc", lambda t, x: x.mT),
    Row("H", "ab", lambda t, x: x.H, complex=True, named=False),
    Row("mH", "abc", lambda t, x: x.mH, complex=True, named=False),
    Row("adjoint", "abc"),
    Row("swapaxes", "abc", lambda t, x: t.swapaxes(x, axis0=0, axis1=-1)),
    Row("swapdims", "abc", lambda t, x: t.swapdims(x, 0, 1)),
    Row("movedim", "abc", lambda t, x: t.movedim(x, (0, -1), (1, 0))),
    Row("moveaxis", "abc", lambda t, x: x.moveaxis(0, -1)),
    Row("broadcast_to", "a1", lambda t, x: t.broadcast_to(x, (3, -1, 2))),
    Row("broadcast_tensors", "a1,b"),
    Row("atleast_1d", "a"),
    Row("atleast_2d", "a,ab"),
    Row("atleast_3d", "a,ab"),
    Row("meshgrid", "a,b,c", lambda t, *xs: t.meshgrid(*xs, indexing="xy")),
    Row("select", "abc", lambda t, x: x.select(1, -1)),
    Row("narrow", "ad", lambda t, x: x.narrow(-1, -3, 2)),
    Row("unfold", "aeb", lambda t, x: x.unfold(1, 3, 2), complex=True),
    Row("as_strided", "bc", lambda t, x: x.contiguous()[1:].as_strided((2, 3), (1, 2))),
    Row("as_strided_", "bc", lambda t, x: x.contiguous().clone().as_strided_((2, 2), (4, 1), 1), named=False),
    Row("concat", "ab,ab", lambda t, *xs: t.concat(xs)),
    Row("concatenate", "ab,ac", lambda t, *xs: t.concatenate(xs, axis=1)),
    Row("hstack", "ab,ac", lambda t, *xs: t.hstack(xs)),
    Row("vstack", "ab,b", lambda t, *xs: t.vstack(xs)),
    Row("row_stack", "b,b", lambda t, *xs: t.row_stack(xs)),
    Row("dstack", "ab,abc", lambda t, *xs: t.dstack(xs)),
    Row("column_stack", "a,ab", lambda t, *xs: t.column_stack(xs)),
    Row("split_with_sizes", "ad", lambda t, x: x.split_with_sizes([2, 0, 3], 1)),
    Row("chunk", "db", lambda t, x: x.chunk(4)),
    Row("unbind", "ab", lambda t, x: x.unbind(-1)),
    Row("tensor_split", "da", lambda t, x: x.tensor_split(3)),
    Row("tensor_split at indices", "da", lambda t, x: x.tensor_split([3, -4, 9])),
    Row("hsplit", "ac", lambda t, x: x.hsplit(2)),
    Row("vsplit", "ca", lambda t, x: x.vsplit([1])),
    Row("dsplit", "abc", lambda t, x: x.dsplit(2)),
    Row("gather", "bc", by_position("gather", 1, REPEATED), complex=True),
    Row("take", "ab", lambda t, x: x.take(at(t, x, [[0, -1], [5, 2]]))),
    Row("take_along_dim", "ac", lambda t, x: x.take_along_dim(at(t, x, [[3, -1, 0]]), 1)),
    Row("index_select", "ab", by_position("index_select", -1, [2, 0, 2]), complex=True),
    Row("masked_select", "ab,b", lambda t, x, y: x.masked_select(y > 0)),
    Row("nonzero", "ab", lambda t, x: (x > 0).nonzero()),
    Row("nonzero as_tuple", "ab", lambda t, x: (x > 0).nonzero(as_tuple=True)),
    Row("argwhere", "ab"),
    *(
        row
        for end in ("", "_")
        for row in (
            Row(f"scatter{end}", "bc,aa", by_position(f"scatter{end}", 1, DISTINCT), complex=True),
            Row(f"scatter{end} of a number", "bc", by_position(f"scatter{end}", 1, REPEATED, value=1)),
            Row(f"scatter_add{end}", "bc,ab", by_position(f"scatter_add{end}", 1, REPEATED), complex=True),
            Row(f"scatter_reduce{end}", "bc,ab", by_position(f"scatter_reduce{end}", 1, REPEATED, "sum")),
            Row(f"index_add{end}", "ac,ab", by_position(f"index_add{end}", 1, [3, 0, 3], alpha=2)),
            Row(f"index_reduce{end}", "ac,ab", by_position(f"index_reduce{end}", 1, [3, 0, 3], "amax")),
            Row(f"index_copy{end}", "ac,ab", by_position(f"index_copy{end}", 1, [3, 0, 1])),
            Row(f"index_fill{end}", "ac", by_position(f"index_fill{end}", 1, [-1, 0], 1)),
        )
    ),
    *(
        Row(
            f"scatter_reduce by {reduce}, {include_self=}",
            "bc,ab",
            by_position("scatter_reduce", 1, REPEATED, reduce, include_self=include_self),
        )
        for reduce in ("prod", "mean", "amax", "amin")
        for include_self in (True, False)
    ),
    Row("index_fill of a tensor", "ac,", by_position("index_fill", 1, [2, 0, 2])),
    Row("index_put", "bc,c", lambda t, x, y: x.index_put((at(t, x, [2, 0]),), y)),
    Row("index_put_", "bc,c", lambda t, x, y: x.clone().index_put_((at(t, x, [2, -1, 0]),), y, accumulate=True)),
    Row("put", "ab,b", lambda t, x, y: x.put(at(t, x, [4, -1, 0]), y)),
    Row("put_", "ab,b", lambda t, x, y: x.clone().put_(at(t, x, [4, 4, 0]), y, accumulate=True)),
    Row("masked_scatter", "ab,cb", lambda t, x, y: x.masked_scatter(every_other(t, x), y)),
    Row("masked_scatter_", "ab,cb", lambda t, x, y: x.clone().masked_scatter_(every_other(t, x), y)),
    Row("select_scatter", "ab,a", lambda t, x, y: x.select_scatter(y, 1, 2)),
    Row("slice_scatter", "ad,ab", lambda t, x, y: x.slice_scatter(y, 1, step=2)),
    Row("repeat", "ab", lambda t, x: x.repeat(2, 1, 3), complex=True),
    Row("tile", "ab", lambda t, x: t.tile(x, (2,))),
    Row("repeat_interleave", "ab", lambda t, x: x.repeat_interleave(2, dim=0)),
    Row("repeat_interleave by counts", "ab", lambda t, x: x.repeat_interleave(at(t, x, [2, 0, 3]), dim=-1)),
    Row("flip", "abc", lambda t, x: x.flip(0, -1)),
    Row("fliplr", "ab"),
    Row("flipud", "ab"),
    Row("roll", "abc", lambda t, x: x.roll((1, -5), (0, 2))),
    Row("roll flattened", "ab", lambda t, x: x.roll(2)),
    Row("rot90", "abc", lambda t, x: [x.rot90(k, (2, 0)) for k in range(-1, 3)]),
    Row("cartesian_prod", "a,b"),
    Row("combinations", "c", named=False),
    Row("diagonal", "bac", lambda t, x: x.diagonal(-1, 2, 0), complex=True),
    Row("diag of a vector", "b", lambda t, x: x.diag(-1)),
    Row("diag of a matrix", "bc", lambda t, x: x.diag(1)),
    Row("diagflat", "ab"),
    Row("diag_embed", "ab", lambda t, x: x.diag_embed(1, 2, 0)),
    Row("diagonal_scatter", "bc,b", lambda t, x, y: x.diagonal_scatter(y, 1)),
    Row("trace", "bc"),
    Row("fill_diagonal_", "ea", lambda t, x: x.contiguous().clone().fill_diagonal_(1, True)),
    Row("tril", "abc", lambda t, x: x.tril(-1)),
    Row("triu", "bc", lambda t, x: x.triu(diagonal=1)),
    Row("tril_", "bc", in_place("tril_")),
    Row("triu_", "bc", in_place("triu_", -1)),
    Row("tril_indices", "", lambda t: t.tril_indices(3, 4, -1)),
    Row("triu_indices", "", lambda t: t.triu_indices(4, 3, 1)),
    Row("block_diag", "ab,c,ba"),
]
ROWS += [
    Row("alias_copy", "ab", named=False),
    Row("as_strided_copy", "bc", lambda t, x: t.as_strided_copy(x.contiguous().clone(), (2, 3), (1, 2)), named=False),
    Row("diagonal_copy", "bc", named=False),
    Row("expand_copy", "1b", lambda t, x: t.expand_copy(x, (2, 3)), named=False),
    Row("narrow_copy", "bc", lambda t, x: t.narrow_copy(x, 1, 1, 2), named=False),
    Row("permute_copy", "ab", lambda t, x: t.permute_copy(x, (1, 0)), named=False),
    Row("select_copy", "ab", lambda t, x: t.select_copy(x, 1, 2), named=False),
    Row("split_with_sizes_copy", "bc", lambda t, x: t.split_with_sizes_copy(x, [1, 2]), named=False),
    Row("squeeze_copy", "a1", named=False),
    Row("t_copy", "ab", named=False),
    Row("transpose_copy", "abc", lambda t, x: t.transpose_copy(x, 0, 2), named=False),
    Row("unbind_copy", "ab", named=False),
    Row("unfold_copy", "ad", lambda t, x: t.unfold_copy(x, 1, 2, 2), named=False),
    Row("unsqueeze_copy", "ab", lambda t, x: t.unsqueeze_copy(x, 1), named=False),
    Row("view_copy", "ab", lambda t, x: t.view_copy(x.contiguous(), (6,)), named=False),
    Row("fill", "ab", lambda t, x: t.fill(x, 2), named=False),
    Row("nonzero_static", "ab", lambda t, x: t.nonzero_static(x > 0, size=5)),
]
