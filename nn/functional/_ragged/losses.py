"""Losses on ragged predictions and targets. Each is the dense loss on the flat values, so its mean is over those."""

from __future__ import annotations

import inspect
from collections.abc import Callable
from typing import Any

from minitorch._tensor import Tensor
from minitorch.ops.creation.factories import as_tensor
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
    required = [name for name, each in signature.parameters.items() if each.default is each.empty]
    paired = [name for name in required if name != "var"]  # a variance broadcasts, as a weight does

    @implements(loss)
    def on_values(*args: Any, **kwargs: Any) -> Any:
        given = signature.bind(*args, **kwargs).arguments
        model = max((each for each in given.values() if isinstance(each, RaggedTensor)), key=rank)
        if of_vectors and given[paired[0]].ndim < rank(model) + 2:
            raise ValueError(
                f"{name}() needs a vector of one size for each value, as in (batch, None, classes), but got shape "
                f"{tuple(given[paired[0]].shape)}. To choose within each row, use .log_softmax(dim=1) and "
                "ragged.gather(), or work on the .values."
            )
        shapes = [tuple(given[each].shape) for each in paired if isinstance(given[each], Tensor | RaggedTensor)]
        if not of_vectors and len(set(map(len, shapes))) > 1:
            raise ValueError(
                f"{name}() compares each value with its own target, but got shapes {' and '.join(map(str, shapes))}. "
                "Remove a last dimension of size 1 with .squeeze(-1)."
            )
        for parameter, value in given.items():
            if parameter in paired or isinstance(value, RaggedTensor):
                rule = f"{name}() needs {' and '.join(dict.fromkeys([*paired, parameter]))} to have the same rows"
                given[parameter] = (
                    values_under(model, value, rule) if isinstance(value, Tensor | RaggedTensor) else value
                )
            elif isinstance(value, Tensor) and value.ndim >= given[paired[0]].ndim:  # such as a weight for each row
                given[parameter] = spread_over(ragged(model._partitions, given[paired[0]]), value)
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
        if log_probs.ndim != 3:
            raise ValueError(f"ctc_loss() takes ragged log_probs of (batch, None, classes), but got {log_probs.shape}.")
        input_lengths = _lengths_within(log_probs, input_lengths, "input_lengths")
        log_probs = log_probs.to_tensor(shape=[None, max(log_probs._partition.longest(), 1), None]).transpose(0, 1)
    if isinstance(targets, RaggedTensor):
        target_lengths = _lengths_within(targets, target_lengths, "target_lengths")
        targets = targets.to_tensor()
    return ctc.ctc_loss(log_probs, targets, input_lengths, target_lengths, *args, **kwargs)


def _lengths_within(rows: RaggedTensor, given: Any, name: str) -> Any:
    if given is None:
        return rows.row_lengths()
    for row, (wanted, held) in enumerate(zip(as_tensor(given).flatten().tolist(), rows.row_lengths().tolist())):
        if wanted > held:
            raise RuntimeError(f"{name} gives row {row} a length of {wanted}, but it has only {held}. Leave them out.")
    return given
