"""The methods that reshape, cut and index."""

from ..ops import axes, diagonals, gather, indexing, join, rearrange, scatter, shape, windows


class ArrangingMethods:
    reshape = shape.reshape
    reshape_as = shape.reshape_as
    view = shape.view
    view_as = shape.view_as
    ravel = shape.ravel
    flatten = shape.flatten
    unflatten = shape.unflatten
    unsqueeze = shape.unsqueeze
    squeeze = shape.squeeze
    permute = shape.permute
    transpose = shape.transpose
    t = shape.t
    expand = shape.expand
    expand_as = shape.expand_as
    sum_to_size = shape.sum_to_size
    clone = shape.clone
    contiguous = shape.contiguous
    t_ = shape.t_
    transpose_ = shape.transpose_
    unsqueeze_ = shape.unsqueeze_
    squeeze_ = shape.squeeze_
    resize = shape.reshape
    resize_as = shape.reshape_as
    resize_ = shape.resize_
    resize_as_ = shape.resize_as_

    adjoint = axes.adjoint
    swapaxes = axes.swapaxes
    swapaxes_ = axes.swapaxes_
    swapdims = axes.swapdims
    movedim = axes.movedim
    moveaxis = axes.moveaxis
    broadcast_to = axes.broadcast_to
    swapdims_ = shape.transpose_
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

    copy_ = indexing.copy_
    fill_ = indexing.fill_
    zero_ = indexing.zero_
    __getitem__ = indexing.getitem
    __setitem__ = indexing.setitem
    __delitem__ = indexing.delitem
