"""Ragged tensors: known values, gradients, copies and errors."""

import copy
import doctest
import math
import pickle

import numpy as np
import pytest

import minitorch
from minitorch import RaggedTensor, nn, ragged, segments
from minitorch.autograd import gradcheck, gradgradcheck
from minitorch.kernels.segments import stacks

from ..nested import rounded

DIGITS = [[3, 1, 4, 1], [], [5, 9, 2], [6], []]


def digits(**options):
    return ragged.constant(DIGITS, **options)


# The values are TensorFlow's.
@pytest.mark.parametrize(
    ("compute", "expected"),
    [
        (lambda x: x.mean(1), [2.25, math.nan, 5.3333335, 6, math.nan]),
        (lambda x: x.sum(0), [14, 10, 6, 1]),
        (lambda x: x.bounding_shape(), [5, 4]),
        (lambda x: x.value_rowids(), [0, 0, 0, 0, 2, 2, 2, 3]),
        (lambda x: x[2:, ::-2], [[2, 5], [6], []]),
        (lambda x: minitorch.cat([x[3:], [[5, 3]]]), [[6], [], [5, 3]]),
        (lambda x: minitorch.cat([x[:2], x[:2, :1].to_tensor(7)], axis=1), [[3, 1, 4, 1, 3], [7]]),
        (lambda x: x[:3] * np.array([[1], [10], [100]]), [[3, 1, 4, 1], [], [500, 900, 200]]),
        (lambda x: minitorch.nonzero(x > 4), [[2, 0], [2, 1], [3, 0]]),
        (lambda x: ragged.gather(x[2:4], [[2, 0], [0]], batch_dims=1), [[2, 5], [6]]),
        (lambda x: x.index_select(0, minitorch.tensor([3, 1, 3])), [[6], [], [6]]),
        (lambda x: ragged.map_flat_values(lambda a, b: a * b, x[2:], b=x[2:]), [[25, 81, 4], [36], []]),
        (lambda x: RaggedTensor.from_tensor([[1, 0, 3, 0], [0, 0, 0, 0]], padding=0), [[1, 0, 3], []]),
        (lambda x: RaggedTensor.from_tensor([[1, 2], [3, 4], [5, 6]], lengths=[-1, 1, 9]), [[], [3], [5, 6]]),
        (lambda x: RaggedTensor.from_nested_value_rowids([1, 2], [[1, 1], [0, 0]], [2, 2]), [[], [[1, 2], []]]),
        (lambda x: ragged.range(1, [2.0, 2.1], 0.5), [[1, 1.5], [1, 1.5, 2]]),
    ],
)
def test_known_values(compute, expected, device):
    found = compute(digits(device=device))
    assert rounded(found) == rounded(ragged.constant(expected, found.dtype))


@pytest.mark.parametrize("rows", [0, 1, 32_768, 70_000])
def test_padding_many_rows(rows, device):
    lengths = minitorch.arange(rows, device=device) % 9
    places = minitorch.arange(8, device=device)
    expected = minitorch.where(places < lengths[:, None], places, -1)
    assert ragged.range(lengths).to_tensor(-1, [rows, 8]).equal(expected)


def test_dtypes():
    small = digits(dtype=minitorch.int32)
    assert [x.dtype for x in (small + 1, small.sum(1), small.mean(1), small / 2, small.half().softmax(1))] == [
        *(minitorch.int32, minitorch.int64, minitorch.float32, minitorch.float32, minitorch.float16)
    ]
    assert ragged.range(small.flat_values).dtype == minitorch.int32
    assert RaggedTensor.from_row_lengths(minitorch.ones(70_000).half(), [70_000]).mean(1).item() == 1


def test_rows_do_not_disturb_each_other():
    x = ragged.constant([[math.nan, 1], [1e30, 1e30], [1, 1], [-math.inf, 0]])
    assert x.softmax(1)[1:].to_list() == [[0.5, 0.5], [0.5, 0.5], [0, 1]]
    assert x.cumsum(1)[2].tolist() == [1, 2]


def test_equality_takes_in_the_rows():
    assert minitorch.equal(digits(), digits()) and minitorch.allclose(digits().float(), digits() + 1e-7)
    assert not minitorch.equal(ragged.constant([[1], [2]]), ragged.constant([[1, 2], []]))
    assert not minitorch.allclose(digits(), digits() + 1)


DIFFERENTIABLE = {
    **{
        f"{name} {axis}": lambda x, name=name, axis=axis: getattr(minitorch, name)(x, axis)
        for name in ("sum", "prod", "mean", "amax", "logsumexp", "softmax", "log_softmax", "cumsum")
        for axis in (0, 1, 2)
    },
    "min": lambda x: x.min(0).values,
    "std": lambda x: x[::2].std(1),
    "slices": lambda x: x[::-1, -2:, ::-1],
    "gather": lambda x: x[[2, 0, 2]],
    "mask": lambda x: x[x[..., 0] > 0],
    "cat": lambda x: minitorch.cat([x, x.sum(1, keepdim=True), x * x], 1),
    "stack": lambda x: minitorch.stack([x, x[:, 1:]], 1),
    "tile": lambda x: x.tile(2, 2, 2),
    "broadcast": lambda x: x * x.sum(1, keepdim=True) * x.flat_values[0],
    "matmul": lambda x: x @ x.flat_values[:2],
    "pad": lambda x: x.to_tensor(x.flat_values[1], [4, 2, 2]),
    "unpad": lambda x: RaggedTensor.from_tensor(x.to_tensor(), [2, 0, 1]),
}


@pytest.mark.parametrize("function", DIFFERENTIABLE.values(), ids=DIFFERENTIABLE)
def test_first_and_second_derivatives(function, device):
    def on_values(values):
        result = function(RaggedTensor.from_row_lengths(values, [3, 0, 2])).flatten()
        return result[result.abs() < 1e300]  # an empty row's result is not a number that can be differenced

    values = minitorch.randn(5, 2, dtype=minitorch.float64, device=device, requires_grad=True)
    assert gradcheck(on_values, [values]) and gradgradcheck(on_values, [values])


def test_an_empty_row_leaves_the_gradient_finite(device):
    x = digits(dtype=minitorch.float32, device=device, requires_grad=True)
    assert x.requires_grad and x.grad is None
    x.mean(1).nansum().backward()
    assert rounded(x.grad) == rounded(ragged.constant([[1 / 4] * 4, [], [1 / 3] * 3, [1], []]))
    assert not x.detach().requires_grad


def test_gradients_of_ragged_tensors_are_ragged():
    x = digits(dtype=minitorch.float32)
    with minitorch.GradientTape() as tape:
        tape.watch(x)
        y = (x * x).sum()
    assert tape.gradient(y, x).to_list() == (2 * x).to_list()


def test_layers_work_on_the_values(device):
    layers = nn.Sequential(nn.Embedding(10, 4), nn.Linear(4, 3), nn.ReLU()).to(device)
    x = digits(device=device)
    assert layers(x).shape == (5, None, 3)
    assert minitorch.allclose(layers(x)[2], layers(x[2]), atol=1e-6)


@pytest.mark.parametrize("layer", [nn.GLU(), nn.PReLU(), lambda x: nn.functional.normalize(x, dim=x.ndim - 1)])
def test_layers_that_name_a_dimension(layer):
    x = RaggedTensor.from_row_lengths(minitorch.randn(5, 4), [3, 0, 2])
    assert minitorch.allclose(layer(x)[2], layer(x[2]))


def test_one_hot_and_membership():
    assert nn.functional.one_hot(ragged.constant([[1, 0], []])).to_list() == [[[0, 1], [1, 0]], []]
    assert 9 in digits() and 7 not in digits()


@pytest.mark.parametrize("duplicate", [copy.deepcopy, lambda x: pickle.loads(pickle.dumps(x))])
def test_copies_are_whole_and_separate(duplicate):
    x = RaggedTensor.from_uniform_row_length(ragged.constant([[1.0], [], [2, 3], []], requires_grad=True), 2)
    twin = duplicate(x)
    assert (twin.to_list(), twin.shape, twin.requires_grad) == (x.to_list(), (2, 2, None), True)
    twin.flat_values.detach().zero_()
    assert x.sum() == 6
    assert duplicate(ragged.constant([["a\0"], []])).to_list() == [["a\0"], []]


def test_conversion(device):
    x = digits()
    assert x.to("cpu") is x
    moved = x.to(device, minitorch.float64)
    assert (moved.dtype, moved.row_splits.device.type, moved.cpu().to_list()) == (minitorch.float64, device, DIGITS)


def test_row_splits_cannot_be_changed_from_outside():
    splits = minitorch.tensor([0, 1, 3])
    x = RaggedTensor.from_row_splits([1, 2, 3], splits)
    splits[1] = x.row_splits[1] = 99
    assert x.to_list() == [[1], [2, 3]]


def test_repr():
    assert repr(digits(dtype=minitorch.int8)) == f"ragged({DIGITS}, dtype=minitorch.int8)"
    assert repr(ragged.constant([[0.5], []], requires_grad=True)) == "ragged([[0.5000], []], requires_grad=True)"
    assert repr(ragged.range([2000])) == "ragged([[0, 1, 2, ..., 1997, 1998, 1999]], size=(1, None))"


def containing_itself():
    loop = []
    loop += [loop] * 1000
    return loop


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: ragged.constant([["one", "two"], [3]]), r"data\[0\]\[0\] is a string and data\[1\]\[0\] is a number"),
        (lambda: ragged.constant(["A", ["B"]]), r"same depth, but data\[0\] is a string and data\[1\] is a list"),
        (lambda: ragged.constant([[1], [2, None]]), r"data\[1\]\[1\] is of type NoneType"),
        (lambda: ragged.constant([[[1, 2]], [[3]]], ragged_rank=1), r"data\[1\]\[0\] has length 1"),
        (lambda: ragged.constant(containing_itself()), "more than 32 deep"),
        (lambda: ragged.constant(np.zeros([1] * 33).tolist()), "more than 32 deep"),
        (lambda: ragged.constant([[1]], ragged_rank=10**9), "at most 32"),
        (lambda: RaggedTensor.from_row_splits([1, 2, 3], [0, 2, 1, 3]), r"row_splits\[2\] is 1, after 2"),
        (lambda: RaggedTensor.from_row_splits([1, 2, 3], [1, 3]), "starts at 1"),
        (lambda: RaggedTensor.from_row_splits([1, 2, 3], [0, 2]), "3, but ends at 2"),
        (lambda: RaggedTensor.from_row_lengths([1, 2], [3, -1]), r"row_lengths\[1\] is -1"),
        (lambda: RaggedTensor.from_row_lengths([1, 2], [1, 2]), "add up to 3"),
        (lambda: RaggedTensor.from_value_rowids([1, 2], [1, 0]), r"value_rowids\[1\] is 0, after 1"),
        (lambda: RaggedTensor.from_value_rowids([1, 2], [0, 2], 2), r"below nrows, 2, but value_rowids\[1\] is 2"),
        (lambda: digits() + digits()[:, :2], "dimension 1 row 0 has length"),
        (lambda: digits() + digits()[:2], "dimension 0 one has size"),
        (lambda: digits() + minitorch.ones(5, 4), "row 1 has length"),
        (lambda: digits()[:, 0], "slice 0:1"),
        (lambda: minitorch.cat([digits(), digits()[1:]], 1), "one has size 5 and another 4"),
        (lambda: minitorch.cat([digits(), ragged.constant([["a"]])]), "at position 1"),
        (lambda: ragged.boolean_mask(digits(), digits()[:, 1:] > 0), "row 0 has length 3"),
        (lambda: ragged.map_flat_values(lambda x: x[1:], digits()), "hold 8 values"),
        (lambda: digits().float() @ minitorch.ones(8, 2), "batches of matrices"),
        (lambda: ragged.range(0, [1, 2], [1, 0]), r"deltas\[1\] is 0"),
        (lambda: ragged.range([math.inf]), r"limits\[0\] is inf"),
        (lambda: nn.functional.glu(digits().float(), 1), "after the ragged ones, but got dim=1"),
        (lambda: nn.PReLU(4)(digits().float()), "one slope"),
        (lambda: np.asarray(digits()), "to_tensor"),
    ],
)
def test_faults_are_located(call, message):
    with pytest.raises(ValueError, match=message):
        call()


@pytest.mark.parametrize("key", [5, -6, (0, 4), [0, 5], (0, 0, 0), 1.0])
def test_positions_out_of_range(key):
    with pytest.raises(IndexError):
        digits()[key]


def test_an_operation_without_a_ragged_meaning_is_refused():
    with pytest.raises(TypeError, match=r"det\(\) does not take a RaggedTensor"):
        minitorch.det(digits())


@pytest.mark.parametrize(
    "module", [ragged.along, ragged.nested_lists, ragged.ranges, segments, minitorch.nested, stacks]
)
def test_docstring_examples(module):
    results = doctest.testmod(module)
    assert results.attempted and not results.failed


@pytest.mark.parametrize("element", [int, str])
def test_many_lists(element):
    rows = [[[element(row)] * (row % 3)] * (row % 4) for row in range(1000)]
    assert ragged.constant(rows).to_list() == rows
    rows[901] = [[None]]
    with pytest.raises(ValueError, match=r"data\[901\]\[0\]\[0\] is of type NoneType"):
        ragged.constant(rows)


def test_rows_may_be_sequences_with_an_addition_of_their_own():
    class Row(tuple):
        def __radd__(self, other):
            return ()

    assert ragged.constant([[4], Row([2, 3]), range(2)]).to_list() == [[4], [2, 3], [0, 1]]
