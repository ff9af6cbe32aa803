"""The methods that reshape, cut and index."""

from ..ops import indexing, join, shape


class ArrangingMethods:
    reshape = shape.reshape
    view = shape.view
    flatten = shape.flatten
    unsqueeze = shape.unsqueeze
    squeeze = shape.squeeze
    permute = shape.permute
    transpose = shape.transpose
    t = shape.t
    expand = shape.expand
    clone = shape.clone
    contiguous = shape.contiguous
    t_ = shape.t_
    transpose_ = shape.transpose_
    unsqueeze_ = shape.unsqueeze_
    squeeze_ = shape.squeeze_

    split = join.split

    copy_ = indexing.copy_
    fill_ = indexing.fill_
    zero_ = indexing.zero_
    __getitem__ = indexing.getitem
    __setitem__ = indexing.setitem
