"""`grad`: gradients as return values."""

from __future__ import annotations

import warnings
from collections.abc import Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, Any, overload

from .._tensor.gradients import Seeds, Tensors, arranged_like, listed, members, nodes_of, published, seeds_of, values_of
from ..backend.devices import working_on
from ..core.backward import run_backward
from ..core.basics import constant
from ..core.indexed import SparseRows
from ..ops.creation.factories import zeros_like
from ..transforms.vmap import vmap
from .grad_mode import set_grad_enabled

if TYPE_CHECKING:
    from .._tensor import Tensor


@overload
def grad(
    outputs: Tensors,
    inputs: Tensors,
    grad_outputs: Seeds = None,
    retain_graph: bool | None = None,
    create_graph: bool = False,
    only_inputs: bool = True,
    allow_unused: bool | None = None,
    is_grads_batched: bool = False,
    materialize_grads: bool = False,
) -> tuple[Tensor, ...]: ...
@overload
def grad(outputs: Tensors, inputs: Mapping[str, Tensor], *args: Any, **options: Any) -> dict[str, Tensor]: ...
def grad(
    outputs: Tensors,
    inputs: Tensors | Mapping[str, Tensor],
    grad_outputs: Seeds = None,
    retain_graph: bool | None = None,
    create_graph: bool = False,
    only_inputs: bool = True,
    allow_unused: bool | None = None,
    is_grads_batched: bool = False,
    materialize_grads: bool = False,
) -> tuple[Tensor, ...] | dict[str, Tensor]:
    """The gradient of `outputs` for each of `inputs`: a tuple, or a dict if `inputs` is one. No `.grad` changes.

    A ragged input gets a ragged gradient.
    With `create_graph` the gradients are themselves recorded, and can be differentiated again. An input that
    the outputs do not depend on gets None with `allow_unused`, and zeros with `materialize_grads`. With
    `is_grads_batched`, each of `grad_outputs` is a stack of starting gradients, and so is each result. The graph
    is then kept.
    """
    if materialize_grads and allow_unused is False:
        raise ValueError("materialize_grads=True gives zeros for unused inputs, which allow_unused=False forbids.")
    if not only_inputs:
        warnings.warn("only_inputs=False has no effect. Use backward() to fill .grad.", FutureWarning, stacklevel=2)
    names = list(inputs) if isinstance(inputs, Mapping) else None
    outputs, sources = members(outputs), members(inputs)
    inputs = listed(sources)
    retain_graph = create_graph if retain_graph is None else retain_graph
    if is_grads_batched:
        if any(values_of(each) is not each for each in (*outputs, *sources)):
            raise TypeError("is_grads_batched=True does not take ragged tensors. Pass their .values.")
        found = _batched(outputs, inputs, grad_outputs, create_graph)
    else:
        found = _gradients(outputs, inputs, grad_outputs, retain_graph, create_graph)
    for place, input in enumerate(inputs):
        if found[place] is not None:
            continue
        if materialize_grads:
            found[place] = zeros_like(input, requires_grad=create_graph)
        elif not allow_unused:
            raise RuntimeError(
                f"Input {place} was not used to compute the outputs, so it has no gradient. "
                "Pass allow_unused=True to get None for it."
            )
    gradients = tuple(arranged_like(source, published(gradient)) for source, gradient in zip(sources, found))
    return gradients if names is None else dict(zip(names, gradients))


def dense_gradients(
    outputs: Sequence[Tensor], inputs: Sequence[Tensor], seeds: Sequence[Tensor], create_graph: bool = False
) -> list[Tensor | None]:
    """Like `grad`, but constant outputs and unused inputs are no error, nothing is sparse, and the graph stays."""
    live = [place for place, output in enumerate(outputs) if output._history() is not None]
    if not live:
        return [None] * len(inputs)
    found = _gradients([outputs[i] for i in live], inputs, [seeds[i] for i in live], True, create_graph)
    return [None if gradient is None else as_dense(gradient) for gradient in found]


def gradients_or_zeros(
    outputs: Sequence[Tensor], inputs: Sequence[Tensor], seeds: Sequence[Tensor], create_graph: bool
) -> list[Tensor]:
    """`dense_gradients`, with zeros for an unused input."""
    found = dense_gradients(outputs, inputs, seeds, create_graph)
    return [zeros_like(x) if part is None else part for x, part in zip(inputs, found)]


def as_dense(gradient: Tensor | SparseRows) -> Tensor:
    """A gradient with all its rows."""
    return constant(gradient.dense()) if isinstance(gradient, SparseRows) else gradient


def unit_seeds(output: Tensor) -> Iterator[Tensor]:
    """For each element of `output`, the starting gradient that picks it out: one row of a Jacobian."""
    for place in range(output.numel()):
        with working_on(output.device) as library:
            seed = library.zeros(output.numel(), output._array.dtype)
            seed[place] = 1
        yield constant(seed.reshape(output._array.shape))


def _gradients(
    outputs: Sequence[Tensor], inputs: Sequence[Tensor], given: Seeds, retain_graph: bool, create_graph: bool
) -> list[Tensor | SparseRows | None]:
    seeds, targets = seeds_of(outputs, given), nodes_of(inputs)
    found = run_backward(seeds, set(targets), accumulate=False, retain_graph=retain_graph, create_graph=create_graph)
    return [found.get(target) for target in targets]


def _batched(
    outputs: Sequence[Tensor], inputs: Sequence[Tensor], given: Seeds, create_graph: bool
) -> list[Tensor | SparseRows | None]:
    stacks = [] if given is None else listed(given)
    sizes = {len(seeds) if seeds.ndim else 0 for seeds in stacks}
    if len(sizes) != 1 or not sizes.pop():
        raise RuntimeError(
            "is_grads_batched=True needs grad_outputs that share a first dimension of 1 or more, but got "
            f"shapes {[tuple(seeds.shape) for seeds in stacks]}."
        )
    used: list[bool] = []

    def row(*seeds: Tensor) -> list[Tensor]:
        found = _gradients(outputs, inputs, seeds, True, create_graph)
        used[:] = [gradient is not None for gradient in found]
        return [as_dense(gradient) for gradient in found if gradient is not None]

    with set_grad_enabled(create_graph):
        rows = iter(vmap(row, randomness="same")(*stacks))
    return [next(rows) if is_used else None for is_used in used]
