"""Sums of products, named by letters. Each is rearranged into matrix products, which do the work."""

from __future__ import annotations

import itertools
import math
import re
from collections.abc import Collection, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple, TypeAlias

from ...backend.errors import how_to_convert
from ...core.basics import named
from ...core.state import is_tensor
from ..api import op
from ..checks import axis_of, integer, integers, require_same_dtype
from ..elementwise.arithmetic import mul
from ..reduction.sums import sum as total
from ..shape.diagonals import diagonal
from ..shape.reshaping import _permute, _reshape
from .matrix import _matmul

if TYPE_CHECKING:
    from ..._tensor import Tensor

__all__ = ["einsum", "inner", "tensordot"]

Label: TypeAlias = str | int
"""The name of a dimension: a letter or, for one that `...` covers, its place counted from the right."""

_LETTERS = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz"


class _Term(NamedTuple):
    """A tensor with a label for each dimension."""

    tensor: Tensor
    labels: list[Label]

    @property
    def sizes(self) -> dict[Label, int]:
        return dict(zip(self.labels, self.tensor._array.shape))

    def arranged(self, *groups: Sequence[Label]) -> Tensor:
        """The tensor with one dimension for each group of labels. A label that it lacks has size 1."""
        sizes = self.sizes
        order = tuple([self.labels.index(name) for group in groups for name in group if name in sizes])
        shape = tuple([math.prod([sizes.get(name, 1) for name in group]) for group in groups])
        tensor = self.tensor if order == tuple(range(len(order))) else _permute(self.tensor, order)
        return tensor if shape == tensor._array.shape else _reshape(tensor, shape)

    def squeezed(self, sizes: dict[Label, int]) -> _Term:
        """The term without the dimensions of size 1 that broadcast to other `sizes`."""
        full = {name: size for name, size in self.sizes.items() if size == sizes[name]}
        return self if len(full) == len(self.labels) else _Term(_reshape(self.tensor, (*full.values(),)), [*full])

    def keeping(self, wanted: Collection[Label]) -> _Term:
        """The term summed over every label that is not `wanted`."""
        axes = [axis for axis, name in enumerate(self.labels) if name not in wanted]
        return _Term(total(self.tensor, axes), [name for name in self.labels if name in wanted]) if axes else self


def _contract(function: str, left: _Term, right: _Term, wanted: Sequence[Label]) -> _Term:
    """The product of two terms, summed over the labels that are not `wanted`. The rest come near their wanted order."""
    left, right = left.keeping({*wanted, *right.labels}), right.keeping({*wanted, *left.labels})
    kept = [name for name in dict.fromkeys(wanted) if name in left.labels or name in right.labels]
    summed = [name for name in left.labels if name not in wanted]
    if not summed:
        apart = [[name] for name in kept]
        return _Term(mul(left.arranged(*apart), right.arranged(*apart)), kept)
    batch = [name for name in kept if name in left.labels and name in right.labels]
    free = [name for name in kept if name not in batch]
    if free and free[0] in right.labels:
        left, right = right, left
    rows, columns = ([name for name in free if name in term.labels] for term in (left, right))
    labels = batch + rows + columns
    require_same_dtype(function, left.tensor, right.tensor)
    apart = [[name] for name in batch]
    product = _matmul(left.arranged(*apart, rows, summed), right.arranged(*apart, summed, columns))
    sizes = left.sizes | right.sizes
    return _Term(_reshape(product, tuple([sizes[name] for name in labels])), labels)


def _labels(subscripts: str, covered: int) -> list[Label]:
    """The labels that one operand's subscripts spell, if its `...` stands for `covered` dimensions."""
    if not re.fullmatch(r"[a-zA-Z]*(\.\.\.)?[a-zA-Z]*", subscripts):
        raise RuntimeError(f"einsum() cannot read the subscripts '{subscripts}': use letters and at most one '...'.")
    before, dots, after = subscripts.partition("...")
    return [*before, *(range(-covered, 0) if dots else ()), *after]


def _term(subscripts: str, tensor: Tensor) -> _Term:
    """One operand with its labels, each of them once: a repeated label takes a diagonal."""
    shape = tensor._array.shape
    labels = _labels(subscripts, len(shape) - len(subscripts.replace(".", "")))
    if len(labels) != len(shape):
        raise RuntimeError(f"einsum() needs one subscript a dimension, but got '{subscripts}' for shape {shape}.")
    while repeated := [name for name in labels if labels.count(name) > 1]:
        first, second = [axis for axis, name in enumerate(labels) if name == repeated[0]][:2]
        if tensor._array.shape[first] != tensor._array.shape[second]:
            raise RuntimeError(
                f"einsum() needs equal sizes for the repeated '{repeated[0]}' of '{subscripts}', but got shape {shape}."
            )
        tensor = diagonal(tensor, 0, first, second)
        labels = [name for axis, name in enumerate(labels) if axis not in (first, second)] + repeated[:1]
    return _Term(tensor, labels)


def _broadcast(terms: Sequence[_Term]) -> tuple[list[_Term], dict[Label, int]]:
    """The terms without their dimensions of size 1 that broadcast, and the size of every label."""
    sizes: dict[Label, int] = {}
    for name, size in [pair for term in terms for pair in term.sizes.items()]:
        if sizes.get(name, 1) == 1:
            sizes[name] = size
        elif size not in (1, sizes[name]):
            raise RuntimeError(
                f"einsum() cannot broadcast sizes {sizes[name]} and {size} for the subscript "
                f"'{name if isinstance(name, str) else '...'}'. The operands' shapes are "
                f"{', '.join(str(term.tensor._array.shape) for term in terms)}."
            )
    return [term.squeezed(sizes) for term in terms], sizes


def _from_sublists(args: Sequence[Any]) -> tuple[str, Sequence[Any]]:
    """The equation and operands meant by `x, [0, 1], y, [1, 2], [0, 2]`."""

    def spell(sublist: Sequence[Any]) -> str:
        if any(item is not ... and not 0 <= integer(item, "A subscript") < len(_LETTERS) for item in sublist):
            raise ValueError(f"einsum() takes subscripts from 0 to {len(_LETTERS) - 1}, but got {sublist}.")
        return "".join("..." if item is ... else _LETTERS[item] for item in sublist)

    output = f"->{spell(args[-1])}" if len(args) % 2 else ""
    return ",".join(map(spell, args[1::2])) + output, args[:-1:2]


def _cheapest_pair(terms: Sequence[_Term], output: list[Label], sizes: dict[Label, int]) -> tuple[int, int]:
    """The two terms whose product adds least to the number of elements held."""

    def growth(pair: tuple[int, int]) -> int:
        wanted = set(output).union(*[term.labels for place, term in enumerate(terms) if place not in pair])
        kept = {name for place in pair for name in terms[place].labels} & wanted
        return math.prod([sizes[name] for name in kept]) - sum(terms[place].tensor._array.size for place in pair)

    return min(itertools.combinations(range(len(terms)), 2), key=growth) if len(terms) > 2 else (0, 1)


@op
def einsum(*args: Any) -> Tensor:
    """`einsum("ij,jk->ik", a, b)`: multiply the operands, and sum over the letters that the output lacks.

    A letter that an operand repeats takes its diagonal, `...` stands for any number of dimensions, and sizes
    of 1 broadcast. Without `->`, the output has the letters that occur once, in alphabetical order. Numbers
    can replace the letters: `einsum(a, [0, 1], b, [1, 2], [0, 2])`.
    """
    if len(args) < 2:
        raise ValueError("einsum() needs an equation and at least one operand, as in einsum('ij->i', x).")
    equation, operands = (args[0], args[1:]) if isinstance(args[0], str) else _from_sublists(args)
    if len(operands) == 1 and isinstance(operands[0], list | tuple):
        operands = operands[0]
    for operand in operands:
        if not is_tensor(operand):
            raise TypeError(f"einsum() expects tensors, but got {type(operand).__name__}.{how_to_convert(operand)}")
    inputs, arrow, result = equation.replace(" ", "").partition("->")
    if inputs.count(",") + 1 != len(operands):
        raise RuntimeError(f"einsum() got {len(operands)} operands, but '{equation}' names {inputs.count(',') + 1}.")
    terms, sizes = _broadcast([_term(*pair) for pair in zip(inputs.split(","), operands)])
    if not arrow:
        result = "..." + "".join(letter for letter in _LETTERS if inputs.count(letter) == 1)
    output = _labels(result, sum(isinstance(name, int) for name in sizes))
    if len(set(output)) < len(output) or not sizes.keys() >= set(output):
        raise RuntimeError(f"einsum() needs each output letter of '{equation}' once, and in some operand too.")
    while len(terms) > 1:
        first, second = _cheapest_pair(terms, output, sizes)
        right, left = terms.pop(second), terms.pop(first)
        terms.append(_contract("einsum", left, right, output + [name for term in terms for name in term.labels]))
    tensor, labels = terms[0].keeping(output)
    return (
        tensor if labels == output and tensor is not operands[0] else _permute(tensor, tuple(map(labels.index, output)))
    )


@op
def tensordot(a: Tensor, b: Tensor, dims: int | Sequence[Sequence[int]] | Tensor = 2) -> Tensor:
    """The product summed over the last `dims` dimensions of `a` and the first of `b`, or over two lists of them."""
    pairs: Any = dims.tolist() if is_tensor(dims) else dims
    if not isinstance(pairs, list | tuple) or len(pairs) == 1:
        count = integers((pairs,), "dims")[0]
        if not 0 <= count <= min(a.ndim, b.ndim):
            raise RuntimeError(
                f"tensordot() cannot sum over {count} dimensions of a {a.ndim}-D and a {b.ndim}-D tensor."
            )
        pairs = range(-count, 0), range(count)
    ours, theirs = ([axis_of(dim, x.ndim) for dim in integers((each,), "dims")] for x, each in zip((a, b), pairs))
    if not len(ours) == len(theirs) == len(set(ours)) == len(set(theirs)):
        raise RuntimeError(f"tensordot() needs two equally long lists of distinct dimensions, but got {dims}.")
    return _summed_over("tensordot", a, b, dict(zip(theirs, ours)))


def _summed_over(function: str, a: Tensor, b: Tensor, partners: dict[int, int]) -> Tensor:
    """The product of `a` and `b`, summed over the axes of `b` in `partners` and the axes of `a` that they map to."""
    require_same_dtype(function, a, b)
    for theirs, ours in partners.items():
        if a.shape[ours] != b.shape[theirs] and 1 not in (a.shape[ours], b.shape[theirs]):
            raise RuntimeError(
                f"{function}() needs dimension {ours} of shape {a._array.shape} to match dimension {theirs} of "
                f"{b._array.shape}."
            )
    left = _Term(a, list(range(a.ndim)))
    right = _Term(b, [partners.get(axis, a.ndim + axis) for axis in range(b.ndim)])
    (left, right), sizes = _broadcast([left, right])
    free = [name for name in sizes if name not in partners.values()]
    return named(_contract(function, left, right, free).tensor, "ViewBackward0")


@op
def inner(input: Tensor, other: Tensor) -> Tensor:
    """The product summed over the last dimension of each. With a 0-d tensor, the plain product."""
    if not input.ndim or not other.ndim:
        return mul(input, other)
    if input.shape[-1] != other.shape[-1]:
        raise RuntimeError(
            f"inner() needs equal last dimensions, but got shapes {input._array.shape} and {other._array.shape}."
        )
    return _summed_over("inner", input, other, {other.ndim - 1: input.ndim - 1})
