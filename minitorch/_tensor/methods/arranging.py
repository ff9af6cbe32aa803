"""The methods that reshape, cut and index."""

from ...ops.indexing import brackets, gather, scatter
from ...ops.shape import axes, diagonals, join, rearrange, reshaping, windows


class ArrangingMethods:
    reshape = reshaping.reshape
    reshape_as = reshaping.reshape_as
    view = reshaping.view
    view_as = reshaping.view_as
    ravel = reshaping.ravel
    flatten = reshaping.flatten
    unflatten = reshaping.unflatten
    unsqueeze = reshaping.unsqueeze
    squeeze = reshaping.squeeze
    permute = reshaping.permute
    transpose = reshaping.transpose
    t = reshaping.t
    expand = reshaping.expand
    expand_as = reshaping.expand_as
    sum_to_size = reshaping.sum_to_size
    clone = reshaping.clone
    contiguous = reshaping.contiguous
    t_ = reshaping.t_
    transpose_ = reshaping.transpose_
    unsqueeze_ = reshaping.unsqueeze_
    squeeze_ = reshaping.squeeze_
    resize = reshaping.reshape
    resize_as = reshaping.reshape_as
    resize_ = reshaping.resize_
    resize_as_ = reshaping.resize_as_

    adjoint = axes.adjoint
    swapaxes = axes.swapaxes
    swapaxes_ = axes.swapaxes_
    swapdims = axes.swapdims
    movedim = axes.movedim
    moveaxis = axes.moveaxis
    broadcast_to = axes.broadcast_to
    swapdims_ = reshaping.transpose_
    T = property(axes.reversed_dims)
    mT = property(axes.matrix_transpose)
    H = property(axes.hermitian)
    mH = property(axes.adjoint)

    select = windows.select
    narrow = windows.narrow
    unfold = windows.unfold
    as_strided = windows.as_strided
    as_strided_ = windows.as_strided_

    split_with_sizes = join.split_with_sizes
    chunk = join.chunk
    unbind = join.unbind
    tensor_split = join.tensor_split
    hsplit = join.hsplit
    vsplit = join.vsplit
    dsplit = join.dsplit
    split = join.split_method

    take = gather.take
    take_along_dim = gather.take_along_dim
    index_select = gather.index_select
    masked_select = gather.masked_select
    nonzero = gather.nonzero
    nonzero_static = gather.nonzero_static
    argwhere = gather.argwhere
    gather = gather.gather

    scatter_add_ = scatter.scatter_add_
    scatter_add = scatter.scatter_add
    scatter_reduce_ = scatter.scatter_reduce_
    scatter_reduce = scatter.scatter_reduce
    index_add_ = scatter.index_add_
    index_add = scatter.index_add
    index_reduce_ = scatter.index_reduce_
    index_reduce = scatter.index_reduce
    index_copy_ = scatter.index_copy_
    index_copy = scatter.index_copy
    index_fill_ = scatter.index_fill_
    index_fill = scatter.index_fill
    index_put_ = scatter.index_put_
    index_put = scatter.index_put
    masked_scatter_ = scatter.masked_scatter_
    masked_scatter = scatter.masked_scatter
    put_ = scatter.put_
    put = scatter.put
    select_scatter = scatter.select_scatter
    slice_scatter = scatter.slice_scatter
    scatter_ = scatter.scatter_
    scatter = scatter.scatter

    repeat = rearrange.repeat
    tile = rearrange.tile
    repeat_interleave = rearrange.repeat_interleave
    flip = rearrange.flip
    fliplr = rearrange.fliplr
    flipud = rearrange.flipud
    roll = rearrange.roll
    rot90 = rearrange.rot90

    diagonal = diagonals.diagonal
    diag = diagonals.diag
    diagflat = diagonals.diagflat
    diag_embed = diagonals.diag_embed
    diagonal_scatter = diagonals.diagonal_scatter
    trace = diagonals.trace
    fill_diagonal_ = diagonals.fill_diagonal_
    tril = diagonals.tril
    tril_ = diagonals.tril_
    triu = diagonals.triu
    triu_ = diagonals.triu_

    copy_ = brackets.copy_
    fill_ = brackets.fill_
    zero_ = brackets.zero_
    __getitem__ = brackets.getitem
    __setitem__ = brackets.setitem
    __delitem__ = brackets.delitem
