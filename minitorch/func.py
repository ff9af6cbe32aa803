"""Transforms from functions to functions, such as `vmap(grad(loss))`. They can be nested in any order.

Arguments and results are tensors, or nested tuples, lists and dicts of them.
"""

from __future__ import annotations

import functools
from collections.abc import Callable, Mapping, Sequence
from typing import Any, TypeAlias

from ._tensor import Tensor
from .autograd.evidence import tensors_in
from .autograd.grad_mode import enable_grad
from .autograd.gradients import gradients_or_zeros
from .autograd.jacobians import by_columns, by_rows, lacks_a_graph, push_forward
from .backend.errors import remedy_for
from .backend.namespaces import publish
from .backend.nests import Nest, leaves, map_leaves, with_leaves
from .core import basics
from .core.graph import ancestors
from .core.mode import mode
from .nn import Module
from .ops.creation.factories import ones_like, zeros_like
from .ops.shape.join import stack
from .transforms.batching import first_slice
from .transforms.forward import Forward
from .transforms.linearize import Dependents
from .transforms.vmap import vmap

__all__ = [
    "functional_call", "grad", "grad_and_value", "hessian", "jacfwd", "jacrev", "jvp", "linearize",
    "stack_module_state", "vjp", "vmap",
]  # fmt: skip

Func: TypeAlias = Callable[..., Nest]
Places: TypeAlias = int | tuple[int, ...]


class _Flat:
    """`func` as a function from a list of tensors, its arguments at `argnums`, to a list of tensors."""

    def __init__(self, name: str, func: Func, args: Sequence[Nest], argnums: Places, has_aux: bool) -> None:
        if not all(-len(args) <= place < len(args) for place in leaves(argnums)):
            raise RuntimeError(f"{name}() has argnums={argnums}, but got {len(args)} positional arguments.")
        self.name, self.func, self.args, self.places, self.has_aux = name, func, args, argnums, has_aux
        self.chosen = map_leaves(args.__getitem__, argnums)
        self.inputs = self._tensors(self.chosen, "differentiates by")
        self.output: Nest = None
        self.aux: Nest = None

    def __call__(self, *inputs: Tensor) -> list[Tensor]:
        args = list(self.args)
        map_leaves(args.__setitem__, self.places, with_leaves(self.chosen, inputs))
        result = self.func(*args)
        if self.has_aux and not (isinstance(result, tuple) and len(result) == 2):
            raise RuntimeError("With has_aux=True, the function must return a pair (output, aux).")
        self.output, self.aux = result if self.has_aux else (result, None)
        return self._tensors(self.output, "needs a function that returns")

    def _tensors(self, nest: Nest, role: str) -> list[Tensor]:
        for leaf in (found := leaves(nest)):
            if not isinstance(leaf, Tensor):
                raise TypeError(f"{self.name}() {role} tensors, but got {type(leaf).__name__}.{remedy_for(leaf)}")
        return found

    def jacobian(self, blocks: Sequence[Sequence[Tensor]]) -> Nest:
        """The block for each output and input, nested as they are."""
        jacobian = with_leaves(self.output, [with_leaves(self.chosen, row) for row in blocks])
        return (jacobian, self.aux) if self.has_aux else jacobian


class _Recorded:
    """A call with its graph. What comes of it keeps a history only if something outside can use that."""

    def __init__(self, flat: _Flat, inputs: Sequence[Tensor] = ()) -> None:
        inputs = inputs or flat.inputs
        with enable_grad():
            self.inputs = [basics.watched(x) for x in inputs]
            self.own = {x._node for x, given in zip(self.inputs, inputs) if not given.requires_grad}
            self.outputs = flat(*self.inputs)
        aux = tensors_in(flat.aux)
        if not self.reaches_outside(self.outputs + aux):
            flat.output, flat.aux = map_leaves(_released, (flat.output, flat.aux))

    def pull_back(self, seeds: Sequence[Tensor]) -> list[Tensor]:
        create_graph = self.reaches_outside([*self.outputs, *seeds])
        return gradients_or_zeros(self.outputs, self.inputs, seeds, create_graph)

    def reaches_outside(self, results: Sequence[Tensor]) -> bool:
        if not mode.recording:
            return False
        nodes = ancestors([result._history() for result in results])
        if any(not node.parents and node not in self.own for node in nodes):
            return True
        return any(isinstance(each, Forward) and each.has_history for each in mode.interpreters)


def _released(leaf: object) -> object:
    return basics.released(leaf) if isinstance(leaf, Tensor) else leaf


def grad_and_value(func: Func, argnums: Places = 0, has_aux: bool = False) -> Func:
    """Like `grad`, but the new function returns the pair (gradient, what `func` returned)."""

    @functools.wraps(func, updated=())
    def transformed(*args: Nest, **kwargs: Any) -> Nest:
        call = _Recorded(flat := _Flat("grad", functools.partial(func, **kwargs), args, argnums, has_aux))
        if not isinstance(flat.output, Tensor) or flat.output.ndim:
            raise RuntimeError("grad() needs a function that returns a 0-d tensor. For others, use jacrev().")
        slopes = call.pull_back([ones_like(flat.output)])
        return with_leaves(flat.chosen, slopes), (flat.output, flat.aux) if has_aux else flat.output

    return transformed


def grad(func: Func, argnums: Places = 0, has_aux: bool = False) -> Func:
    """The function that gives the gradient of `func` by its arguments at `argnums`.

    With `has_aux`, `func` returns (number, anything), and the new function (gradient, anything).
    """
    both = grad_and_value(func, argnums, has_aux)

    @functools.wraps(func, updated=())
    def transformed(*args: Nest, **kwargs: Any) -> Nest:
        gradient, value = both(*args, **kwargs)
        return (gradient, value[1]) if has_aux else gradient

    return transformed


def vjp(func: Func, *primals: Nest, has_aux: bool = False) -> Nest:
    """`func(*primals)`, and the function that multiplies something shaped like that output by the Jacobian."""
    call = _Recorded(flat := _Flat("vjp", func, primals, tuple(range(len(primals))), has_aux))

    def pull_back(cotangents: Nest) -> Nest:
        return with_leaves(flat.chosen, call.pull_back(_matching(cotangents, flat.output, "cotangents", "outputs")))

    return (flat.output, pull_back, flat.aux)[: 2 + has_aux]


def jvp(
    func: Func, primals: tuple[Nest, ...], tangents: tuple[Nest, ...], *, strict: bool = False, has_aux: bool = False
) -> Nest:
    """`func(*primals)`, and how it changes as they move along `tangents`: the Jacobian times those, in one pass.

    With `strict`, an output that does not depend on the primals is an error, and not zeros.
    """
    if isinstance(primals, Tensor):
        raise RuntimeError("jvp() takes its primals and its tangents as tuples: jvp(func, (x,), (direction,)).")
    flat = _Flat("jvp", func, primals, tuple(range(len(primals))), has_aux)
    directions = _matching(tangents, tuple(primals), "tangents", "primals")

    def with_graph(*duals: Tensor) -> list[Tensor]:
        _Recorded(flat, duals)
        return leaves(flat.output)

    try:
        _, pushed = push_forward(flat, flat.inputs, directions, strict)
    except RuntimeError as error:
        if not lacks_a_graph(error):
            raise
        _, pushed = push_forward(with_graph, flat.inputs, directions, strict)
    return (flat.output, with_leaves(flat.output, pushed), flat.aux)[: 2 + has_aux]


def linearize(func: Func, *primals: Nest) -> tuple[Nest, Func]:
    """`func(*primals)`, and the function from tangents to `jvp`'s second result. That does not call `func` again."""
    flat = _Flat("linearize", func, primals, tuple(range(len(primals))), False)
    tangents = [zeros_like(x) for x in flat.inputs]
    with Dependents(tangents) as recorder:
        _, pushed = push_forward(flat, flat.inputs, tangents)
    along = recorder.function(pushed)
    return flat.output, lambda *tangents: with_leaves(
        flat.output, along(_matching(tangents, primals, "tangents", "primals"))
    )


def _matching(vectors: Nest, partners: Nest, name: str, partners_name: str) -> list[Tensor]:
    """The leaves of `vectors`, in the order of their `partners`."""
    found, wanted = leaves(vectors), leaves(partners)
    if len(found) != len(wanted):
        raise RuntimeError(f"Got {len(found)} {name} for {len(wanted)} {partners_name}.")
    try:
        return found if len(found) == 1 else leaves(map_leaves(lambda _, vector: vector, partners, vectors))
    except (KeyError, TypeError, ValueError):
        raise RuntimeError(f"The {name} must be nested as the {partners_name} are, with the same keys.") from None


def jacrev(func: Func, argnums: Places = 0, *, has_aux: bool = False, chunk_size: int | None = None) -> Func:
    """The function that gives the Jacobian of `func`, by `vmap` over backward passes. It suits few outputs.

    With `chunk_size`, that many rows are computed at a time.
    """

    @functools.wraps(func, updated=())
    def transformed(*args: Nest) -> Nest:
        call = _Recorded(flat := _Flat("jacrev", func, args, argnums, has_aux))
        return flat.jacobian(by_rows(call.outputs, call.inputs, call.reaches_outside(call.outputs), chunk_size))

    return transformed


def jacfwd(func: Func, argnums: Places = 0, has_aux: bool = False, *, randomness: str = "error") -> Func:
    """The function that gives the Jacobian of `func`, by `vmap` over `jvp`. It suits few inputs.

    All columns share their random numbers, unless `randomness` is "different". A `func` that applies a Function with no
    `jvp`, or itself goes backward to its argument, gets reverse mode instead.
    """

    @functools.wraps(func, updated=())
    def transformed(*args: Nest) -> Nest:
        flat = _Flat("jacfwd", func, args, argnums, has_aux)
        blocks = by_columns(flat, flat.inputs, "same" if randomness == "error" else randomness)
        flat.aux = map_leaves(first_slice, flat.aux)
        return jacrev(func, argnums, has_aux=has_aux)(*args) if blocks is None else flat.jacobian(blocks)

    return transformed


def hessian(func: Func, argnums: Places = 0) -> Func:
    """The function that gives the Jacobian of the Jacobian of `func`: forward mode over reverse."""
    return jacfwd(jacrev(func, argnums), argnums)


def functional_call(
    module: Module,
    parameter_and_buffer_dicts: Mapping[str, Tensor] | Sequence[Mapping[str, Tensor]],
    args: Any = (),
    kwargs: Mapping[str, Any] | None = None,
    *,
    tie_weights: bool = True,
    strict: bool = False,
) -> Any:
    """Call `module` with the given tensors in the place of the parameters and buffers of those names.

    With `tie_weights`, a tensor that has several names is replaced under all of them. With `strict`, all must be given.
    """
    given = parameter_and_buffer_dicts
    tensors = {name: x for group in ([given] if isinstance(given, Mapping) else given) for name, x in group.items()}
    members = dict((*module.named_parameters(remove_duplicate=False), *module.named_buffers(remove_duplicate=False)))
    if unknown := tensors.keys() - members.keys():
        raise KeyError(f"{type(module).__name__} has no parameters or buffers called {sorted(unknown)}.")
    tied = {id(members[name]): tensor for name, tensor in tensors.items() if tie_weights}
    if strict and (missing := [name for name, x in members.items() if name not in tensors and id(x) not in tied]):
        raise RuntimeError(f"functional_call() with strict=True got no tensors for {missing}.")

    def assign(values: Mapping[str, Tensor]) -> None:
        for name, tensor in values.items():
            path, _, last = name.rpartition(".")
            vars(module.get_submodule(path))[last] = tensor

    assign({name: tied.get(id(member), member) for name, member in members.items()} | tensors)
    try:
        return module(*(args if isinstance(args, tuple) else (args,)), **(kwargs or {}))
    finally:
        assign(members)


def stack_module_state(models: Sequence[Module]) -> tuple[dict[str, Tensor], dict[str, Tensor]]:
    """The parameters and the buffers of models of one kind, stacked by name, for `vmap` over `functional_call`."""
    if len({(type(model), model.training) for model in models}) != 1:
        raise RuntimeError("stack_module_state() needs one or more models of the same class, in the same mode.")

    def leaf(*tensors: Tensor) -> Tensor:
        return stack(tensors).detach().requires_grad_(tensors[0].requires_grad)

    parameters = map_leaves(leaf, *(dict(model.named_parameters()) for model in models))
    return parameters, map_leaves(leaf, *(dict(model.named_buffers()) for model in models))


publish(__name__)
