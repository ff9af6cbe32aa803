"""Losses on ragged predictions and targets. Each is the dense loss on the flat values, so its mean is over those."""

from __future__ import annotations

import inspect
from collections.abc import Callable
from typing import Any

from minitorch._tensor import Tensor
from minitorch.ragged import RaggedTensor
from minitorch.ragged.broadcast import spread_over, values_under
from minitorch.ragged.state import ragged, rank
from minitorch.ragged.tensor import implements

from .. import classification, ctc, likelihoods, margins, regression

_ELEMENTWISE: list[Callable[..., Tensor]] = [
    *(regression.mse_loss, regression.l1_loss, regression.huber_loss, regression.smooth_l1_loss),
    *(likelihoods.binary_cross_entropy, likelihoods.binary_cross_entropy_with_logits, likelihoods.kl_div),
    *(likelihoods.poisson_nll_loss, likelihoods.gaussian_nll_loss),
    *(margins.margin_ranking_loss, margins.hinge_embedding_loss, margins.soft_margin_loss),
]
_OF_VECTORS: list[Callable[..., Tensor]] = [
    *(classification.cross_entropy, classification.nll_loss),
    *(margins.multi_margin_loss, margins.multilabel_margin_loss, margins.multilabel_soft_margin_loss),
    *(margins.cosine_embedding_loss, margins.triplet_margin_loss, margins.triplet_margin_with_distance_loss),
]


def _on_values(loss: Callable[..., Tensor], of_vectors: bool) -> None:
    signature, name = inspect.signature(loss), loss.__name__
    required = [
        each.name for each in signature.parameters.values() if each.default is each.empty and each.name != "var"
    ]

    @implements(loss)
    def on_values(*args: Any, **kwargs: Any) -> Any:
        given = signature.bind(*args, **kwargs).arguments
        model = max((each for each in given.values() if isinstance(each, RaggedTensor)), key=rank)
        if of_vectors and given[required[0]].ndim < rank(model) + 2:
            raise ValueError(
                f"{name}() needs a vector of one size for each value, as in (batch, None, classes), but got shape "
                f"{tuple(given[required[0]].shape)}. To choose within each row, use .log_softmax(dim=1) and "
                "ragged.gather(), or work on the .values."
            )
        for parameter, value in given.items():
            if parameter in required or isinstance(value, RaggedTensor):
                rule = f"{name}() needs {' and '.join(dict.fromkeys([*required, parameter]))} to have the same rows"
                given[parameter] = values_under(model, value, rule) if hasattr(value, "shape") else value
            elif isinstance(value, Tensor) and value.ndim >= given[required[0]].ndim:  # such as a weight for each row
                given[parameter] = spread_over(ragged(model._partitions, given[required[0]]), value)
        result = loss(**given)
        if result.ndim:
            return ragged(model._partitions, result)
        return result if len(model.flat_values) else result.nan_to_num()  # the mean of nothing counts as 0


for loss in _ELEMENTWISE + _OF_VECTORS:
    _on_values(loss, loss in _OF_VECTORS)


@implements(ctc.ctc_loss)
def _ctc_loss(
    log_probs: Any, targets: Any, input_lengths: Any = None, target_lengths: Any = None, *args: Any, **kwargs: Any
) -> Tensor:
    """All the rows advance a frame at a time together, so this one loss does pad them."""
    if isinstance(log_probs, RaggedTensor):
        input_lengths = log_probs.row_lengths() if input_lengths is None else input_lengths
        log_probs = log_probs.to_tensor(shape=[None, max(log_probs._partition.longest(), 1), None]).transpose(0, 1)
    if isinstance(targets, RaggedTensor):
        target_lengths = targets.row_lengths() if target_lengths is None else target_lengths
        targets = targets.to_tensor()
    return ctc.ctc_loss(log_probs, targets, input_lengths, target_lengths, *args, **kwargs)
