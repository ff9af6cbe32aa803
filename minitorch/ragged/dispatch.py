"""Which of the ordinary operations take ragged tensors, beyond the elementwise ones, and what they then call.

Operations are named through `Tensor`, whose methods are the same objects as the top-level functions.
"""

from .._tensor import Tensor
from ..ops import creation
from ..ops import join as dense_join
from . import join, reduce, reshape
from .tensor import applies_to_flat_values, implements

for operation, function in (
    (dense_join.cat, join.cat),
    (dense_join.stack, join.stack),
    (Tensor.flatten, reshape.flatten),
    (Tensor.unsqueeze, reshape.unsqueeze),
    (Tensor.squeeze, reshape.squeeze),
    (Tensor.sum, reduce.sum),
    (Tensor.mean, reduce.mean),
    (Tensor.argmax, reduce.argmax),
):
    implements(operation)(function)

for operation in (Tensor.clone, creation.zeros_like, creation.ones_like):
    applies_to_flat_values(operation)
