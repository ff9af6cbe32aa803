"""The methods that reduce, scan and sort along dimensions."""

from ..ops import reduce, softmax


class ReducingMethods:
    sum = reduce.sum
    mean = reduce.mean
    argmax = reduce.argmax

    log_softmax = softmax.log_softmax
    softmax = softmax.softmax
