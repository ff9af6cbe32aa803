"""A softmax over a large vocabulary that spends little on rare words (Grave and others, 2017)."""

from __future__ import annotations

import itertools
from collections.abc import Sequence
from typing import NamedTuple

from minitorch._tensor import Tensor
from minitorch.backend import devices, dtypes
from minitorch.ops.shape.join import cat
from minitorch.ragged import RaggedTensor
from minitorch.ragged.broadcast import values_under

from .container import ModuleList, Sequential
from .linear import Linear
from .module import Module

__all__ = ["AdaptiveLogSoftmaxWithLoss"]


class _ASMoutput(NamedTuple):
    output: Tensor
    loss: Tensor


class AdaptiveLogSoftmaxWithLoss(Module):
    """Classes are numbered from the most frequent, and `cutoffs` splits them into a shortlist and clusters.

    The head scores the shortlist and each cluster as a whole. For a class in a cluster,
    `P(class) = P(cluster) * P(class | cluster)`, and each cluster has `div_value` times fewer features than the last.
    """

    def __init__(
        self,
        in_features: int,
        n_classes: int,
        cutoffs: Sequence[int],
        div_value: float = 4.0,
        head_bias: bool = False,
        device: devices.DeviceLike | None = None,
        dtype: dtypes.dtype | None = None,
    ) -> None:
        super().__init__()
        self.cutoffs = [*cutoffs, n_classes]
        if not cutoffs or any(low >= high or high % 1 for low, high in itertools.pairwise([0, *self.cutoffs])):
            raise ValueError(f"cutoffs must be rising integers from 1 to {n_classes - 1}, but got {list(cutoffs)}.")
        self.in_features, self.n_classes, self.div_value, self.head_bias = in_features, n_classes, div_value, head_bias
        self.shortlist_size, self.n_clusters = cutoffs[0], len(cutoffs)
        self.head_size = self.shortlist_size + self.n_clusters
        self.head = Linear(in_features, self.head_size, head_bias, device, dtype)
        self.tail = ModuleList()
        for depth, (low, high) in enumerate(itertools.pairwise(self.cutoffs), 1):
            width = int(in_features // div_value**depth)
            narrow = Linear(in_features, width, False, device, dtype)
            self.tail.append(Sequential(narrow, Linear(width, high - low, False, device, dtype)))

    def reset_parameters(self) -> None:
        """Draw all the weights again."""
        for layer in self.modules():
            if isinstance(layer, Linear):
                layer.reset_parameters()

    def forward(self, input_: Tensor, target_: Tensor) -> _ASMoutput:
        """Each target's log-probability, and their negative mean. A cluster runs only on the rows that need it."""
        if isinstance(input_, RaggedTensor):
            classes = values_under(input_, target_, "The input and the target must have the same rows")
            output, loss = self.forward(input_.flat_values, classes)
            return _ASMoutput(input_.with_flat_values(output), loss if len(classes) else loss.nan_to_num())
        if target_.ndim > 1 or input_.shape[:-1] != target_.shape:
            raise RuntimeError(
                f"Expected one target for each row of the input, but got shapes {tuple(input_.shape)} and "
                f"{tuple(target_.shape)}. Flatten them to (rows, features) and (rows,)."
            )
        rows, target = input_.reshape(-1, input_.shape[-1]), target_.reshape(-1)
        if ((target < 0) | (target >= self.n_classes)).any():
            raise RuntimeError(
                f"Targets must lie in [0, {self.n_classes - 1}], but got [{int(target.min())}, {int(target.max())}]."
            )
        in_head, within = target, rows.new_zeros(len(rows))
        for number, (cluster, (low, high)) in enumerate(zip(self.tail, itertools.pairwise(self.cutoffs))):
            if (chosen := (low <= target) & (target < high)).any():
                within[chosen] = _log_probability(cluster(rows[chosen]), target[chosen] - low)
                in_head = in_head.masked_fill(chosen, self.shortlist_size + number)
        output = within + _log_probability(self.head(rows), in_head)
        return _ASMoutput(output if target_.ndim else output[0], (-output).mean())

    def log_prob(self, input: Tensor) -> Tensor:
        """The log-probabilities of all the classes, as `(rows, n_classes)`."""
        if isinstance(input, RaggedTensor):
            return input.with_flat_values(self.log_prob(input.flat_values))
        shortlist, *shares = self.head(input).log_softmax(1).split([self.shortlist_size] + [1] * self.n_clusters, 1)
        clusters = [share + cluster(input).log_softmax(1) for share, cluster in zip(shares, self.tail)]
        return cat([shortlist, *clusters], 1)

    def predict(self, input: Tensor) -> Tensor:
        """The likeliest class of each row. The clusters run only on rows for which the head prefers one."""
        if isinstance(input, RaggedTensor):
            return input.with_flat_values(self.predict(input.flat_values))
        best: Tensor = self.head(input).argmax(1)
        if (unsure := best >= self.shortlist_size).any():
            best[unsure] = self.log_prob(input[unsure]).argmax(1)
        return best


def _log_probability(scores: Tensor, classes: Tensor) -> Tensor:
    return scores.log_softmax(1).gather(1, classes[:, None]).squeeze(1)
