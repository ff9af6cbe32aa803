"""The corners of the operations that arrange elements: each expression has PyTorch's result or exception class."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra import numpy as arrays

import minitorch

from ..oracle import assert_same
from .test_indexing import assert_same_outcome, counting

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")

# s, v, m and b have the shapes (), (4,), (3, 4) and (2, 3, 4). T makes a tensor.
EXPRESSIONS = (
    """
m.view(t.int64); m.view(dtype=t.float32); m.T.view(t.int32); s.view(t.int32); m[:, :3].view(t.complex128)
m.view(size=(12,)); m.T.view(12); m.view(); m.T.ravel(); m.unflatten(1, (3, -1)); m.unflatten(1, ())
s.unflatten(0, (1,)); m[None].squeeze(()); b.T; v.mT; b.H; v.H; m.movedim((0, 0), (0, 1)); m.movedim((0,), (0, 1))
m.movedim(2, 0); m.clone(memory_format=t.channels_last); m.T.contiguous(memory_format=t.preserve_format)
m.clone(memory_format=1); m.T.clone(memory_format=t.contiguous_format).is_contiguous()
m.T.clone(memory_format=t.preserve_format).is_contiguous()
b[None].contiguous(memory_format=t.channels_last).permute(0, 2, 3, 1).is_contiguous(); str(t.channels_last)
m.resize_(2, 2); m.resize_(20)[:12]; m.T.resize_(5); m.requires_grad_().resize_(2); m.resize_(-1)
tuple(t.broadcast_shapes((2, 1), 3, ())); t.broadcast_shapes((2,), (3,)); t.broadcast_tensors(m, b[:, 0])
t.atleast_2d([s, v]); t.atleast_3d(s); t.atleast_1d(); t.atleast_1d(1); t.meshgrid([v, s], indexing="ij")
t.meshgrid(v, m); t.meshgrid(v, T([1])); t.meshgrid(v, indexing="yx"); t.meshgrid(v, indexing="xy"); t.meshgrid()
m.select(0, 3); m.narrow(0, 4, 0); m.narrow(0, 2, 2); m.narrow(0, 0, -1); m.narrow(0, T(1), 2); m.narrow(0, 3, 0)
v.unfold(0, 5, 1); v.unfold(0, 2, 0); v.unfold(0, 0, 1); s.unfold(0, 1, 1); m.T.unfold(-1, 2, 1)
m.T.as_strided((2, 2), (1, 4), 3); m[1].as_strided((6,), (1,)); m.as_strided((4, 4), (4, 1)); m.as_strided((2,), (-1,))
m.as_strided((2,), ()); m.as_strided((), ()); m.as_strided((0,), (1,)); m[:, 1].as_strided((2,), (1,), 0)
t.cat([m, T([])]); t.cat([v, T([1])]); t.cat([m, v]); t.cat([]); t.cat([T([]), T([])], 1); t.cat(m); t.hstack([])
t.hstack([s, v]); t.column_stack([s, s]); t.dstack([v, v]); t.stack([v, m]); t.stack([v, v], 2); m.split(split_size=2)
t.split(m, split_size_or_sections=[1, 2]); m.split(0); m.split(-1); m.split([1, 1]); m.split(T(2)); m.chunk(0)
m.chunk(9); m[:0].chunk(2); m.tensor_split(sections=5); m.tensor_split(indices=[1], dim=1); m.tensor_split(T([1, 2]))
m.tensor_split(T(2)); m.tensor_split(0); m.hsplit(3); v.hsplit(2); v.vsplit(2); m.dsplit(2); m.gather(1, T([0]))
m.gather(1, T([[4]])); m.gather(1, T([[-1]])); m.gather(1, T([[0.0]])); m.gather(2, T([[0]])); m.gather(1, T([[0]] * 4))
m.gather(0, T([[0]] * 4)); m.gather(1, T([[1]]).to(t.int32)); m.gather(0, T([])); v.gather(0, T(1))
s.gather(0, T([0, 0])); m.gather(0, [[0]]); m.take(T([12])); m.T.take(T(1)); m.take(T([0.0]))
m.take_along_dim(T([11, 0])); m.take_along_dim(T([-1])); m.take_along_dim(T([0]), 1)
m[:1].take_along_dim(T([[0], [2]]), 1); m.take_along_dim(T([[0], [1]]), 1); v.index_select(0, T([4]))
m.index_select(0, T([3])); m.index_select(1, T([4])); m.index_select(0, T([-1])); b.index_select(2, T([4]))
m.index_select(0, T(1)); m.index_select(0, T([[1]])); m.index_select(0, T([1.0])); s.index_select(0, T([0]))
m.masked_select(m); m.masked_select(T([True, False])); s.masked_select(T(True)); s.nonzero(); (s * 0).nonzero()
s.nonzero(as_tuple=True); t.nonzero(m > 99); m.scatter(1, T([[4]]), 1); m.scatter(1, T([[-1]]), 1)
m.scatter(1, T([0]), 1); m.scatter(1, T([[0]]), T([[1]])); m.scatter(1, T([[0, 1]]), m[:1, :1])
m.scatter(1, T([[0, 1]]), m); m.scatter(1, T([[0]]), s); m.scatter(1, T([]), m)
m.scatter(1, T([[0, 0]]), 2, reduce="add"); m.scatter(1, T([[0, 0]]), 2, reduce="multiply"); m.scatter(1, T([[0]]))
m.scatter(1, T([[0]]), 2, reduce="max"); s.scatter(0, T(0), 5); v.scatter(0, T(1), s); m.scatter_(0, T([[1]]), m)
m.T.scatter_add_(0, T([[1, 1], [1, 0]]), m * 2); m.scatter_add(0, T([]), m); m.scatter_add_(0, T([[1]]), m)
v.scatter_reduce(0, T([0]), v, "median"); v.scatter_reduce(0, T([]), v, "prod"); v.scatter_reduce(0, T([]), v, "amax")
T([-3, 0]).scatter_reduce(0, T([0, 0]), T([-1, -1]), "mean"); v.scatter_reduce(0, T([1, 1]), v * float("nan"), "amin")
v.index_add(0, T([4]), v[:1]); m.index_add(0, T([3]), m[:1]); m.index_add(1, T([4]), m[:, :1])
m.index_add(0, T([0]), m); m.index_add(0, T([-1]), m[:1]); m.index_add(0, T([0]), v); s.index_add(0, T([0]), s)
v.index_add(0, T(0), v[:1]); m.index_add(0, T([[0]]), m[:1]); m.index_copy(0, T([3]), m[:1]); m.index_copy(0, T([0]), m)
m.index_copy(0, T([0]), v); m.index_copy(0, T([0]), m[:1, :2]); m.index_copy(0, T([-1]), m[:1])
v.index_copy(0, T([1]), s); m.index_fill(0, T([3]), 1); m.index_fill(0, T(1), 1); m.index_fill(0, T([[1]]), 1)
m.index_fill(0, T([1]), v); m.index_fill(0, T([1.0]), 1); s.index_fill(0, T([0]), 5); m.index_put((m > 5,), s)
m.index_put((T(0), T(1)), s, True); m.index_put((m > 5,), s, True); m.index_put((T([0, 0]), T([[1], [2]])), s, True)
m.index_put((T([0]),), T([1])); m.index_put((T([3]),), s); m.index_put((T([0]),), v[:2]); m.index_put((T(1),), v)
m.put(T([12]), s); m.put(T([0, 1]), s); m.T.put_(T([1]), s); m.masked_scatter(m > 0, v); m.masked_scatter(m, m)
v.masked_scatter(m > 5, m); v.masked_scatter_(m > 5, m); m.select_scatter(v, 1, 0); m.repeat(2); m.repeat(0, 1)
m.repeat(-1, 1); s.repeat(()); s.repeat(2); m.repeat(repeats=(1, 2)); m.tile(2, 1, 1); m.repeat_interleave(2)
m.repeat_interleave(0, 1); m.repeat_interleave(-1); m.repeat_interleave(T(2), 0); m.repeat_interleave(T([1, 2]), 0)
v.repeat_interleave(T([1, -1, 1, 1])); v.repeat_interleave(2, output_size=7); t.repeat_interleave(T([2, 0, 1]))
s.repeat_interleave(2); v.repeat_interleave(1.5); m.flip(()); m.flip(0, 0); m.flip(2); m.flip(dims=[1]); m.flip()
v.fliplr(); m.roll((1, 1)); m.roll(1, (0, 1)); m.roll((1, 1), (0, 0)); m.roll(shifts=-7, dims=1); m.T.roll(1)
m.roll(1, 2); v.rot90(); m.rot90(1, (0, -2)); m.rot90(1, (0, 2)); t.cartesian_prod(v); t.cartesian_prod(v, m)
t.combinations(v, 3, True); t.combinations(v, 5); t.combinations(v, 0); m.diagonal(9); m.diagonal(-9)
m.diagonal(0, 1, -1); v.diagonal(); b.diag(); m.diag(9); m.diagonal().fill_(0).sum() + m; b.trace(); v.tril()
m.tril(99); m.triu(-99); (m * float("inf")).tril(); m.T.fill_diagonal_(0); b.fill_diagonal_(0)
b[:, :2, :2].fill_diagonal_(0); m.fill_diagonal_(0, True); v.fill_diagonal_(0); t.tril_indices(0, 3)
t.triu_indices(2, 2, dtype=t.int32); t.tril_indices(-1, 2); t.block_diag(); t.block_diag(b); t.block_diag(s, T([1, 2]))
m.select_scatter(v, 0, 5); m.slice_scatter(m, step=0); m.index_reduce(0, T([0]), m[:1], "sum")
""".strip()
    .replace("\n", "; ")
    .split("; ")
)


@pytest.mark.parametrize("expression", EXPRESSIONS)
def test_expression(torch, device, expression):
    def program(t, device):
        shapes = {"s": (), "v": (4,), "m": (3, 4), "b": (2, 3, 4)}
        names = {name: counting(t, device, *shape) for name, shape in shapes.items()}
        return eval(expression, names | {"t": t, "T": lambda data: t.tensor(data, device=device)})

    assert_same_outcome(torch, device, program)


@given(st.sampled_from(["sum", "prod", "mean", "amax", "amin"]), st.booleans(), st.data())
def test_scatter_reduce_with_ties_zeros_and_long_runs(torch, reduce, include_self, data):
    index = data.draw(arrays.arrays(np.int64, (9, 2), elements=st.integers(0, 2)))
    src = data.draw(arrays.arrays(np.float64, (9, 2), elements=st.integers(-1, 2), fill=st.nothing()))

    def program(t):
        x = t.full((3, 2), 1.0 if include_self else 0.5, dtype=t.float64, requires_grad=True)
        y = t.tensor(src, requires_grad=True)
        out = x.scatter_reduce(0, t.tensor(index), y, reduce, include_self=include_self)
        (out * counting(t, "cpu", 3, 2)).sum().backward()
        return out, x.grad, y.grad

    assert_same(program(minitorch), program(torch))


VIEWS = ["x.diagonal(1)", "x.unfold(1, 2, 2)", "x.mT.narrow(0, 1, 2)", "x.T.as_strided((2, 2), (4, 1), 1)"]


@pytest.mark.parametrize("view", VIEWS)
def test_a_write_through_a_view_reaches_the_gradient_of_its_base(torch, device, view):
    def program(t, device):
        leaf = counting(t, device, 3, 4).requires_grad_()
        x = leaf * 2
        eval(view, {"x": x}).mul_(leaf[0, 1])
        (x * counting(t, device, 3, 4)).sum().backward()
        return x, leaf.grad

    assert_same(program(minitorch, device), program(torch, "cpu"))


def test_changing_an_index_afterwards_leaves_the_gradient_alone(device):
    x, index = counting(minitorch, device, 3).requires_grad_(), minitorch.tensor([2], device=device)
    picked = x.gather(0, index)
    index.zero_()
    picked.sum().backward()
    assert x.grad.tolist() == [0, 0, 1]


def test_take_along_dim_refuses_a_position_past_the_end(device):
    with pytest.raises(RuntimeError, match="index 3 is out of bounds"):
        counting(minitorch, device, 3).take_along_dim(minitorch.tensor([3], device=device), 0)


def test_strings_are_arranged_like_numbers():
    words = minitorch.tensor([["a", "b"], ["c", "d"]])
    assert words.tril().tolist() == [["a", ""], ["c", "d"]]
    assert words.diagonal().flip(0).repeat(2).tolist() == ["d", "a", "d", "a"]
    assert words.gather(1, minitorch.tensor([[1], [0]])).tolist() == [["b"], ["c"]]
    assert words.scatter(1, minitorch.tensor([[1]]), "z").tolist() == [["a", "z"], ["c", "d"]]
