"""Sparse tensors: against their dense forms, against PyTorch, and as gradients."""

import copy
import pickle

import pytest

import minitorch as mt
from minitorch import ragged, sparse
from minitorch.autograd import gradcheck, gradgradcheck
from minitorch.nn import functional as F

from ..oracle import assert_agrees, assert_same

pytestmark = pytest.mark.filterwarnings("ignore:Sparse", "ignore:torch.sparse")

INDICES = [[1, 0, 1, 3, 1], [2, 1, 0, 2, 2]]  # unsorted, with a repeat and an empty row
VALUES = [3.0, -4.0, 5.0, 0.5, -1.0]


def example(t=mt, values=None, **options):
    return t.sparse_coo_tensor(INDICES, VALUES if values is None else values, (4, 3), **options)


def grid(x, *shape):
    return mt.arange(mt.Size(shape).numel(), dtype=x.dtype, device=x.device).reshape(shape) - 2


AS_DENSE = [
    "x.t()", "x.T", "x.transpose(0, -1)", "x.to_sparse().coalesce()", "-x", "2 * x / 4",
    "x + x * 3", "x - x.abs()", "x * x.relu()",
    "x ** 2", "x.tanh()", "x * grid(x, 4, 3)", "grid(x, 4, 1) * x", "x / (grid(x, 3) + 5)", "grid(x, 4, 3) + x",
    "grid(x, 3) - x", "mt.add(grid(x, 4, 3), x, alpha=2)", "x.sum()", "x.sum(0)", "x.sum(1, keepdim=True)", "x.norm()",
    "mt.norm(x, 1)", "x @ grid(x, 3, 2)", "grid(x, 2, 4) @ x", "x @ grid(x, 3)", "grid(x, 4) @ x", "x @ x.t()",
    "x @ grid(x, 2, 3, 5)", "grid(x, 2, 5, 4) @ x", "mt.mm(x, grid(x, 2, 3).t())", "mt.spmm(x, grid(x, 3, 0))",
    "mt.addmm(grid(x, 2), x, grid(x, 3, 2), beta=2, alpha=3)", "mt.cat([x, x * 2], 1)", "mt.stack([x, -x], 1)",
    "x.narrow(1, 1, 2)", "x.narrow(0, -2, 1)", "x.narrow(0, 1, 0)",
    "x[1]", "x[1, -1]", "x.index_select(0, mt.tensor([1, 2, 1], device=x.device))", "x.unsqueeze(0).permute(2, 0, 1)",
    "x.to_dense().to_sparse()", "x.to_dense().to_sparse(1).sum(1)", "mt.add_n([x, x, x])", "x.clone()",
]  # fmt: skip


@pytest.mark.parametrize("code", AS_DENSE)
def test_result_and_gradients_are_those_of_the_dense_form(code, device):
    values = mt.tensor(VALUES, dtype=mt.float64, device=device, requires_grad=True)

    def run(x):
        return eval(code, globals(), {"x": x}).to_dense()

    ours, dense = run(example(values=values)), run(example(values=values).to_dense())
    assert ours.shape == dense.shape
    assert mt.allclose(ours, dense)
    assert not ours.numel() or gradcheck(lambda values: run(example(values=values)), [values])


@pytest.mark.parametrize("code", AS_DENSE)
def test_a_tensor_with_no_values_acts_as_zeros(code):
    x = mt.sparse_coo_tensor(size=(4, 3))
    assert mt.equal(*(eval(code, globals(), {"x": form}).to_dense() for form in (x, x.to_dense())))


@pytest.mark.parametrize(
    "program",
    [
        lambda t: [repr(example(t, dtype=kind)) for kind in (t.float32, t.float64, t.int32, t.int64)],
        lambda t: repr(example(t, dtype=t.float64, requires_grad=True)),
        lambda t: [repr(t.sparse_coo_tensor(size=(2, 3))), repr(t.tensor(2.0).to_sparse())],
        lambda t: repr(t.sparse_coo_tensor(INDICES, t.ones(5, 2))),
    ],
)
def test_prints_as_in_pytorch(torch, program):
    assert_same(program(mt), program(torch))


def parts(x):
    return x.coalesce().indices(), x.coalesce().values(), tuple(x.shape), x.sparse_dim(), x.dense_dim()


@pytest.mark.parametrize(
    "program",
    [
        lambda t: (example(t)._indices(), example(t)._values(), example(t)._nnz(), example(t).is_coalesced()),
        lambda t: parts(t.sparse.FloatTensor(t.tensor(INDICES), t.tensor(VALUES), t.Size([5, 5]))),
        lambda t: parts(t.sparse.FloatTensor(2, 3)),
        lambda t: [parts(t.tensor([[[0, 0], [1, 0]], [[0, 2], [0, 0]]]).to_sparse(n)) for n in (1, 2, 3)],
        lambda t: [parts(t.sparse.softmax(example(t), dim)) for dim in (0, 1)],
        lambda t: [parts(t.sparse.log_softmax(t.sparse_coo_tensor(INDICES, t.randn(5, 2)), dim)) for dim in (1, 2)],
        lambda t: [parts(t.sparse.sum(t.sparse_coo_tensor(INDICES, t.randn(5, 2)), dim)) for dim in (0, 2, (1, 2))],
        lambda t: parts(t.randn(4, 3).sparse_mask(example(t).coalesce())),
        lambda t: (example(t, dtype=t.int32).sum(), example(t, dtype=t.bool).to_dense()),
    ],
)
def test_agrees_with_pytorch(torch, program):
    assert_agrees(torch, program)


def test_gradients_of_a_product_agree_with_pytorch(torch):
    def program(t):
        x, weight = example(t, requires_grad=True), t.randn(3, 2, requires_grad=True)
        t.sparse.mm(x, weight).square().sum().backward()
        return x.grad.to_dense(), weight.grad

    assert_agrees(torch, program)


def test_softmax_has_gradients_and_ignores_missing_values():
    values = mt.tensor(VALUES, dtype=mt.float64, requires_grad=True)
    assert sparse.softmax(example(values=values * 1000)).to_dense().sum(1).tolist() == [1, 1, 0, 1]
    assert gradcheck(lambda values: sparse.softmax(example(values=values), 0).to_dense(), [values])


def test_a_sparse_gradient_serves_a_hand_written_update(device):
    table = mt.ones(4, 2, device=device, requires_grad=True)
    F.embedding(mt.tensor([2, 0, 2], device=device), table, sparse=True).sum().backward()
    assert table.grad.is_sparse
    assert_same(parts(table.grad.cpu())[2:], ((4, 2), 1, 1))
    assert table.grad.coalesce().indices().tolist() == [[0, 2]]
    assert table.grad.norm().item() == pytest.approx(10**0.5)
    table.grad.mul_(2)
    with mt.no_grad():
        same = table
        same -= 0.5 * table.grad
        table.add_(table.grad, alpha=-1)
    assert same is table
    assert table[:, 0].tolist() == [-2, 1, -5, 1]
    table.grad = table.grad.coalesce() / 2
    assert table.grad.to_dense()[:, 0].tolist() == [1, 0, 2, 0]
    table.grad.zero_()
    assert not table.grad.to_dense().any()


def test_strings_join_and_fill():
    x = mt.SparseTensor([[1, 0], [0, 1]], ["b", "a"], [2, 2])
    joined = sparse.concat(1, [x, mt.tensor([["c"], [""]]).to_sparse()])
    assert joined.values().tolist() == ["a", "c", "b"]
    assert sparse.to_dense(joined, "?").tolist() == [["?", "a", "c"], ["b", "?", "?"]]
    assert sparse.transpose(x).to_dense().tolist() == [["", "b"], ["a", ""]]


def test_reshape_retain_and_expanding_concat():
    x = example()
    assert mt.equal(sparse.reshape(x, [2, -1, 3]).to_dense(), x.to_dense().reshape(2, 2, 3))
    assert sparse.retain(x, x._values() > 1)._values().tolist() == [3, 5]
    assert sparse.concat(0, [x, x.t()], expand_nonconcat_dims=True).shape == (7, 4)


def test_a_default_value_gets_its_gradient():
    default = mt.tensor(7.0, requires_grad=True)
    example().to_dense(default).sum().backward()
    assert default.grad.item() == 8


def test_copies_survive_and_huge_shapes_cost_nothing():
    x = mt.SparseTensor([[2**40, 5], [1, 2**40], [2**40, 5]], [1, 2, 3], [2**41, 2**41])
    for twin in (copy.deepcopy(x), pickle.loads(pickle.dumps(x))):
        assert twin.coalesce().values().tolist() == [2, 4]


def test_ragged_round_trip(device):
    x = ragged.constant([[0, 1], [], [2], []], device=device)
    assert x.to_sparse().indices().tolist() == [[0, 0, 2], [0, 1, 0]]
    assert mt.RaggedTensor.from_sparse(x.to_sparse()).to_list() == x.to_list()
    deep = ragged.constant([[[[1, 2]], []], [[[3, 4], [5, 6]]]], ragged_rank=2, device=device)
    assert mt.equal(deep.to_sparse().to_dense(), deep.to_tensor())


@pytest.mark.parametrize(
    ("code", "error", "words"),
    [
        ("mt.SparseTensor([[0, 3]], [1], [2, 3])", ValueError, r"at \[0, 3\]"),
        ("mt.SparseTensor([[0, 1]], [1, 2], [2, 3])", ValueError, "1 positions"),
        ("mt.SparseTensor([[0.5]], [1], [2])", TypeError, "integers"),
        ("mt.SparseTensor([[0], [0]], ['a', 'b'], [1]).to_dense()", ValueError, "Several strings"),
        ("mt.sparse_coo_tensor([[-1]], [1], [2])", RuntimeError, "outside"),
        ("example(is_coalesced=True)", RuntimeError, "ascend"),
        ("example().values()", RuntimeError, "coalesce"),
        ("example() + 1", RuntimeError, "fill"),
        ("example() + example().t()", RuntimeError, "one shape"),
        ("example() @ mt.ones(4, 2)", RuntimeError, "cannot be multiplied"),
        ("example() @ mt.ones(3, 2).double()", RuntimeError, "same dtype"),
        ("mt.exp(example())", TypeError, "does not take a SparseTensor"),
        ("sparse.concat(0, [example(), example().t()])", ValueError, "agree"),
        ("mt.RaggedTensor.from_sparse(example())", ValueError, "row 0"),
    ],
)
def test_faults_are_named(code, error, words):
    with pytest.raises(error, match=words):
        eval(code)


def test_a_matrix_that_has_been_multiplied_can_be_saved_and_given_new_values(tmp_path, device):
    matrix = mt.SparseTensor([[1, 0], [0, 2], [1, 0]], mt.tensor([1.0, 2, 4], device=device), [2, 3])
    dense = mt.tensor([[1.0], [10], [100]], device=device)
    assert (matrix @ dense).tolist() == [[200], [5]]
    assert (matrix.with_values([3.0, 5, 6]) @ dense).tolist() == [[500], [9]]
    mt.save(matrix, tmp_path / "matrix.pt")
    assert (mt.load(tmp_path / "matrix.pt") @ dense).tolist() == [[200], [5]]


@pytest.mark.parametrize("dtype", [mt.float64, mt.complex128])
def test_products_have_second_derivatives(dtype, device):
    def products(values, dense):
        matrix = mt.SparseTensor([[0, 1], [2, 2], [0, 1], [2, 0]], values, [3, 3])
        return (matrix @ dense).t() @ matrix

    inputs = [mt.randn(shape, dtype=dtype, device=device, requires_grad=True) for shape in ((4,), (3, 2))]
    assert gradcheck(products, inputs) and gradgradcheck(products, inputs)
