"""Transforms from functions to functions, such as `vmap(grad(loss))`. They can be nested.

Arguments and results are tensors, or nested tuples, lists and dicts of them.
"""

from __future__ import annotations

import functools
from collections.abc import Callable, Mapping, Sequence
from typing import Any, TypeAlias

from ._tensor import Tensor
from .autograd import functional, gradients
from .autograd.grad_mode import enable_grad, is_grad_enabled
from .backend.namespaces import publish
from .backend.nests import Nest, leaves, map_leaves, with_leaves
from .nn import Module
from .ops.shape.join import stack

__all__ = [
    "functional_call", "grad", "grad_and_value", "hessian", "jacfwd", "jacrev", "jvp", "stack_module_state", "vjp",
    "vmap",
]  # fmt: skip

Func: TypeAlias = Callable[..., Nest]
Places: TypeAlias = int | tuple[int, ...]


def _flat(nest: Nest) -> tuple[Any, ...]:
    return tuple(leaves(nest))


class _Flat:
    """`func` as `autograd.functional` wants it: from a tuple of tensors, the chosen arguments, to another."""

    def __init__(self, func: Func, args: Sequence[Nest], argnums: Places, has_aux: bool) -> None:
        self.output: Nest = None
        self.aux: Nest = None
        self.func, self.args, self.has_aux = func, args, has_aux
        self.places = argnums
        self.chosen = map_leaves(args.__getitem__, argnums)
        self.inputs = _flat(self.chosen)

    def __call__(self, *inputs: Tensor) -> tuple[Tensor, ...]:
        args = list(self.args)
        map_leaves(args.__setitem__, self.places, with_leaves(self.chosen, inputs))
        result = self.func(*args)
        if self.has_aux and not (isinstance(result, tuple) and len(result) == 2):
            raise RuntimeError("With has_aux=True, the function must return a pair (output, aux).")
        self.output, self.aux = result if self.has_aux else (result, None)
        self.arguments = inputs
        return _flat(self.output)

    def run(self, derivative: Func) -> Nest:
        result = derivative(self, self.inputs, create_graph=True)
        result, self.output, self.aux = self.released((result, self.output, self.aux))
        return result

    def released(self, results: Nest) -> Nest:
        """`results`, which keep their history only if something outside this transform can use it."""
        tensors = [leaf for leaf in _flat(results) if isinstance(leaf, Tensor)]
        return results if is_grad_enabled() and self._reaches_outside(tensors) else map_leaves(_detached, results)

    def _reaches_outside(self, results: Sequence[Tensor]) -> bool:
        own = {mine._node for mine, given in zip(self.arguments, self.inputs) if not given.requires_grad}
        waiting, seen = [result._history() for result in results], {None, *own}
        while waiting:
            if (node := waiting.pop()) not in seen and node is not None:
                if not node.parents:
                    return True
                seen.add(node)
                waiting += node.parents
        return False


def _detached(leaf: object) -> object:
    return leaf.detach() if isinstance(leaf, Tensor) else leaf


def grad_and_value(func: Func, argnums: Places = 0, has_aux: bool = False) -> Func:
    """Like `grad`, but the new function returns the pair (gradient, what `func` returned)."""

    def pull_back(flat: _Flat, inputs: tuple[Tensor, ...], create_graph: bool) -> Nest:
        def scalar(*xs: Tensor) -> Tensor:
            flat(*xs)
            if not isinstance(flat.output, Tensor) or flat.output.ndim:
                raise RuntimeError("grad() needs a function that returns a 0-d tensor. For others, use jacrev().")
            return flat.output

        return functional.vjp(scalar, inputs, create_graph=create_graph)

    @functools.wraps(func)
    def transformed(*args: Nest, **kwargs: Any) -> Nest:
        flat = _Flat(functools.partial(func, **kwargs), args, argnums, has_aux)
        _, slopes = flat.run(pull_back)
        return with_leaves(flat.chosen, slopes), (flat.output, flat.aux) if has_aux else flat.output

    return transformed


def grad(func: Func, argnums: Places = 0, has_aux: bool = False) -> Func:
    """The function that gives the gradient of `func` by its arguments at `argnums`.

    With `has_aux`, `func` returns (number, anything), and the new function (gradient, anything).
    """

    @functools.wraps(func)
    def transformed(*args: Nest, **kwargs: Any) -> Nest:
        gradient, value = grad_and_value(func, argnums, has_aux)(*args, **kwargs)
        return (gradient, value[1]) if has_aux else gradient

    return transformed


def vjp(func: Func, *primals: Nest, has_aux: bool = False) -> Nest:
    """`func(*primals)`, and the function that multiplies something shaped like that output by the Jacobian."""
    flat = _Flat(func, primals, tuple(range(len(primals))), has_aux)
    with enable_grad():
        inputs = tuple(x.view_as(x) if x.requires_grad else x.detach().requires_grad_() for x in flat.inputs)
        outputs = flat(*inputs)

    def pull_back(cotangents: Nest) -> Nest:
        product = gradients.grad(outputs, inputs, _flat(cotangents), create_graph=True, allow_unused=True)
        product = tuple(x.new_zeros(x.shape) if part is None else part for x, part in zip(inputs, product))
        return with_leaves(flat.chosen, flat.released(product))

    output, aux = flat.released((flat.output, flat.aux))
    return (output, pull_back, aux) if has_aux else (output, pull_back)


def jvp(func: Func, primals: tuple[Nest, ...], tangents: tuple[Nest, ...], *, has_aux: bool = False) -> Nest:
    """`func(*primals)`, and how it changes as they move along `tangents`. It takes two backward passes."""
    flat = _Flat(func, primals, tuple(range(len(primals))), has_aux)
    _, product = flat.run(functools.partial(functional.jvp, v=_flat(tangents)))
    return (flat.output, with_leaves(flat.output, product), flat.aux)[: 2 + has_aux]


def jacrev(func: Func, argnums: Places = 0, *, has_aux: bool = False) -> Func:
    """The function that gives the Jacobian of `func`, by one backward pass for each element of its output."""

    @functools.wraps(func)
    def transformed(*args: Nest) -> Nest:
        flat = _Flat(func, args, argnums, has_aux)
        rows = flat.run(functional.jacobian)
        jacobian = with_leaves(flat.output, [with_leaves(flat.chosen, row) for row in rows])
        return (jacobian, flat.aux) if has_aux else jacobian

    return transformed


def jacfwd(func: Func, argnums: Places = 0, has_aux: bool = False) -> Func:
    """The same as `jacrev`: there is no forward mode."""
    return jacrev(func, argnums, has_aux=has_aux)


def hessian(func: Func, argnums: Places = 0) -> Func:
    """The function that gives the Jacobian of the Jacobian of `func`."""
    return jacrev(jacrev(func, argnums), argnums)


def vmap(func: Func, in_dims: Nest = 0, out_dims: Nest = 0, randomness: str = "error") -> Func:
    """The function that calls `func` on each slice of its arguments along `in_dims`, and stacks the results.

    An argument whose entry in `in_dims` is None is passed whole. This is a loop: it gives PyTorch's results
    without its gain in speed, and each slice draws its own random numbers, even with `randomness="error"`.
    """
    if randomness not in ("error", "different"):
        raise NotImplementedError(f"vmap() does not support randomness={randomness!r}. Draw the numbers outside it.")

    @functools.wraps(func)
    def transformed(*args: Nest, **kwargs: Any) -> Nest:
        if isinstance(in_dims, tuple | list) and len(in_dims) != len(args):
            raise ValueError(f"vmap() has {len(in_dims)} in_dims, but got {len(args)} arguments.")
        dims, inputs = _spread(in_dims, args), _flat(args)
        sizes = {leaf.size(dim) for leaf, dim in zip(inputs, dims) if dim is not None}
        if len(sizes) != 1 or 0 in sizes:
            raise ValueError(f"vmap() needs mapped dimensions of one size above 0, but got sizes {sorted(sizes)}.")
        size = sizes.pop()
        columns = [[leaf] * size if dim is None else leaf.unbind(dim) for leaf, dim in zip(inputs, dims)]
        results = [func(*with_leaves(args, row), **kwargs) for row in zip(*columns)]
        stacked = map(stack, zip(*map(_flat, results)), _spread(out_dims, results[0]))
        return with_leaves(results[0], list(stacked))

    return transformed


def _spread(dims: Nest, nested: Nest) -> tuple[Any, ...]:
    """A dimension for each leaf of `nested`, from a structure in which one entry may stand for a whole branch."""
    return _flat(map_leaves(lambda dim, branch: [dim] * len(_flat(branch)), dims, nested))


def functional_call(
    module: Module,
    parameter_and_buffer_dicts: Mapping[str, Tensor] | Sequence[Mapping[str, Tensor]],
    args: Any = (),
    kwargs: Mapping[str, Any] | None = None,
) -> Any:
    """Call `module` with the given tensors in the place of the parameters and buffers of those names."""
    given = parameter_and_buffer_dicts
    tensors = {name: x for group in ([given] if isinstance(given, Mapping) else given) for name, x in group.items()}
    members = dict((*module.named_parameters(remove_duplicate=False), *module.named_buffers(remove_duplicate=False)))
    if unknown := tensors.keys() - members.keys():
        raise KeyError(f"{type(module).__name__} has no parameters or buffers called {sorted(unknown)}.")
    tied = {id(members[name]): tensor for name, tensor in tensors.items()}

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
