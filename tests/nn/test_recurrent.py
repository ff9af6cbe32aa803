import copy
import pickle

import numpy as np
import pytest

import minitorch
from minitorch import nn
from minitorch.autograd import gradcheck, gradgradcheck
from minitorch.nn.utils import rnn
from minitorch.ragged import RaggedTensor

from ..oracle import assert_agrees, assert_same, flattened, with_gradients

LAYERS = [("RNN", {}), ("RNN", {"nonlinearity": "relu"}), ("GRU", {}), ("LSTM", {}), ("LSTM", {"proj_size": 2})]
OPTIONS = [
    {},
    {"bias": False, "batch_first": True},
    {"num_layers": 3, "bidirectional": True, "dropout": 0.4, "batch_first": True},
]
each_layer = pytest.mark.parametrize(("kind", "own"), LAYERS, ids=str)


def random_state(t, layer, *batch):
    weight = layer.weight_ih_l0
    options = {"dtype": weight.dtype, "device": weight.device, "requires_grad": True}
    depth = layer.num_layers * (1 + layer.bidirectional)
    hidden = t.randn(depth, *batch, layer.proj_size or layer.hidden_size, **options)
    return (hidden, t.randn(depth, *batch, layer.hidden_size, **options)) if layer.mode == "LSTM" else hidden


@each_layer
@pytest.mark.parametrize("options", OPTIONS, ids=str)
@pytest.mark.parametrize("form", ["dense", "stateless", "unbatched", "packed", "float64"])
@pytest.mark.filterwarnings("ignore:LSTM with projections")
def test_layers_agree_with_pytorch(torch, kind, own, options, form):
    def program(t):
        dtype = t.float64 if form == "float64" else t.float32
        layer = getattr(t.nn, kind)(3, 5, **own, **options, dtype=dtype)
        batch = () if form == "unbatched" else (4,)
        x = t.randn((*batch, 6, 3) if layer.batch_first else (6, *batch, 3), dtype=dtype, requires_grad=True)
        state = () if form == "stateless" else random_state(t, layer, *batch)
        given = (
            t.nn.utils.rnn.pack_padded_sequence(x, [2, 6, 1, 2], layer.batch_first, False) if form == "packed" else x
        )
        results = layer(given) if form == "stateless" else layer(given, state)
        contiguous = [result.is_contiguous() for result in flattened(results)]
        found = with_gradients(t, results, [x, state, *layer.parameters()])
        return found, contiguous, repr(layer), layer.state_dict(), layer.all_weights, t.rand(1)

    assert_agrees(torch, program)


@pytest.mark.parametrize(
    ("kind", "options"),
    [("RNNCell", {}), ("RNNCell", {"nonlinearity": "relu", "bias": False}), ("GRUCell", {}), ("LSTMCell", {})],
)
@pytest.mark.parametrize("batch", [(), (0,), (4,)])
def test_cells_agree_with_pytorch(torch, kind, options, batch):
    def program(t):
        cell, x, state = getattr(t.nn, kind)(3, 5, **options), t.randn(3, *batch, 3, requires_grad=True), None
        for step in x:
            state = cell(step, state)
        return with_gradients(t, state, [x, *cell.parameters()]), repr(cell), cell.state_dict()

    assert_agrees(torch, program)


@each_layer
@pytest.mark.filterwarnings("ignore:LSTM with projections")
def test_awkward_inputs_agree_with_pytorch(torch, kind, own):
    def program(t):
        layer, x = getattr(t.nn, kind)(3, 5, **own), t.randn(4, 3, 3)
        x[1, 0, 0], x[1, 1, 0] = float("nan"), 1e4
        with t.no_grad():
            outputs = [layer(x), layer(x[:, :0]), layer(x[::2, 2:])]
        return outputs, layer.half()(x[:, 2].half())

    assert_agrees(torch, program)


@each_layer
def test_ragged_rows_run_as_if_alone(kind, own, device):
    layer = getattr(nn, kind)(3, 4, 2, bidirectional=True, device=device, **own)
    values = minitorch.randn(9, 3, device=device, requires_grad=True)
    batch, state = RaggedTensor.from_row_lengths(values, [2, 0, 4, 3, 0]), random_state(minitorch, layer, 5)
    output, last = layer(batch, state)
    assert output.row_lengths().tolist() == [2, 0, 4, 3, 0]
    alone = []
    for row, steps in enumerate(batch):
        first = [part[:, row] for part in flattened(state)]
        if len(steps):
            expected, *first = flattened(layer(steps, first if kind == "LSTM" else first[0]))
            alone.append(expected)
        assert_same([part[:, row] for part in flattened(last)], first)
    together, apart = (
        [rows, *minitorch.autograd.grad(rows.square().sum(), [values, *flattened(state)])]
        for rows in (output.values, minitorch.cat(alone))
    )
    assert_same(together, apart)


def test_a_batch_of_empty_rows_keeps_its_state():
    layer, state = nn.GRU(3, 4), minitorch.randn(1, 2, 4, requires_grad=True)
    output, last = layer(RaggedTensor.from_row_lengths(minitorch.zeros(0, 3), [0, 0]), state)
    last.sum().backward()
    assert (output.shape, last.tolist()) == ((2, None, 4), state.tolist())
    assert (state.grad == 1).all() and not layer.weight_hh_l0.grad.any()


@each_layer
def test_first_and_second_derivatives(kind, own):
    layer = getattr(nn, kind)(1, 3, bidirectional=True, dtype=minitorch.float64, **own)

    def run(values, *state):
        output, last = layer(RaggedTensor.from_row_lengths(values, [1, 2]), state if kind == "LSTM" else state[0])
        return minitorch.cat([part.flatten().sum(0, keepdim=True) for part in flattened([output.values, last])])

    inputs = minitorch.randn(3, 1).double().requires_grad_(), *flattened(random_state(minitorch, layer, 2))
    assert gradcheck(run, inputs) and gradgradcheck(run, inputs)


@pytest.mark.parametrize("kind", ["RNNCell", "GRUCell", "LSTMCell"])
def test_a_cells_first_and_second_derivatives(kind):
    cell, x = getattr(nn, kind)(2, 2).double(), minitorch.randn(2, 2).double().requires_grad_()

    def run(x):
        return minitorch.cat(flattened(cell(x, cell(x))))

    assert gradcheck(run, [x]) and gradgradcheck(run, [x])


def test_copies_have_weights_of_their_own():
    layer, x = nn.LSTM(2, 3), minitorch.randn(4, 2)
    expected = layer(x)
    copies = copy.deepcopy(layer), pickle.loads(pickle.dumps(layer))
    layer.reset_parameters()
    layer.flatten_parameters()
    assert not layer(x)[0].equal(expected[0])
    assert_same([other(x) for other in copies], [expected] * 2)


def test_the_gates_tanh_is_accurate_and_bounded():
    x = np.concatenate([np.geomspace(1e-30, 20, 50_000), np.linspace(7, 8.1, 200_000), [np.inf]]).astype(np.float32)
    cell = nn.RNNCell(1, 1, bias=False, device="cpu").requires_grad_(False)
    cell.weight_ih.fill_(-1)
    found = cell(minitorch.from_numpy(x[:, None])).numpy()[:, 0]
    np.testing.assert_allclose(-found, np.tanh(x.astype(np.float64)), rtol=4e-7)
    assert found.min() == found[-1] == -1


@pytest.mark.parametrize("batch_first", [False, True])
@pytest.mark.parametrize("lengths", [[4, 2, 2, 1], [2, 4, 1, 2]])
def test_packing_and_padding_agree_with_pytorch(torch, batch_first, lengths):
    def program(t):
        utils, ordered = t.nn.utils.rnn, lengths[0] == 4
        parts = [t.rand(length, 2, 3, requires_grad=True) for length in lengths]
        padded = utils.pad_sequence(parts, batch_first, -1.0)
        packed = utils.pack_padded_sequence(padded, t.tensor(lengths), batch_first, ordered)
        unpacked = utils.pad_packed_sequence(packed, batch_first, 7.0, total_length=6)
        return (
            with_gradients(t, [padded, packed, unpacked], parts),
            [padded.stride(), unpacked[0].stride()],
            utils.pad_sequence([t.arange(length) for length in lengths], batch_first, 9, padding_side="left"),
            utils.unpad_sequence(padded.detach(), t.tensor(lengths), batch_first),
            utils.unpack_sequence(utils.pack_sequence([part.detach() for part in parts], ordered).double()),
            repr(utils.pack_sequence([t.arange(length) for length in lengths], ordered)),
            utils.PackedSequence(*packed[:3]),
        )

    assert_agrees(torch, program)


def test_packing_goes_step_by_step():
    packed = rnn.pack_sequence([minitorch.tensor([1]), minitorch.tensor([2, 3, 4]), minitorch.tensor([5, 6])], False)
    assert [field.tolist() for field in packed] == [[2, 5, 1, 3, 6, 4], [3, 2, 1], [1, 2, 0], [2, 0, 1]]
    assert_same(pickle.loads(pickle.dumps(packed)), packed)


MISTAKES = [
    ("nn.GRU(3, 4)(ones(2, 5, 3), ones(1, 2, 4))", RuntimeError, "Did you mean batch_first=True"),
    (
        "nn.GRU(3, 4, batch_first=True)(ones(2, 5, 3), ones(2, 1, 4))",
        RuntimeError,
        r"\(1, 2, 4\).*whatever batch_first",
    ),
    ("nn.GRU(3, 4)(ones(5, 3), ones(1, 1, 4))", RuntimeError, r"\(1, 4\)"),
    ("nn.LSTM(3, 4)(ones(5, 2, 3), (ones(1, 2, 4), ones(1, 2, 3)))", RuntimeError, r"got \(1, 2, 3\)"),
    ("nn.LSTM(3, 4)(ones(5, 2, 3), ones(2, 2, 4))", RuntimeError, r"\(h, c\)"),
    ("nn.LSTM(3, 4)(ones(5, 2, 7))", RuntimeError, "input_size=3"),
    ("nn.LSTM(3, 4)(ones(0, 2, 3))", RuntimeError, "at least one step"),
    ("nn.LSTM(3, 4)(ones(5, 2, 3).long())", ValueError, "Embedding"),
    ("nn.LSTM(3, 4)(ones(5, 2, 1, 3))", ValueError, "time, batch, features"),
    ("nn.LSTM(3, 4, proj_size=4)", ValueError, "proj_size"),
    ("nn.GRU(3, 4, proj_size=2)", ValueError, "Only an LSTM"),
    ("nn.GRU(3, 0)", ValueError, "hidden_size"),
    ("nn.GRU(3, 4.0)", TypeError, "hidden_size"),
    ("nn.GRU(3, 4, 2, dropout=2)", ValueError, "probability"),
    ("nn.RNN(3, 4, nonlinearity='gelu')", ValueError, "'tanh' or 'relu'"),
    ("nn.GRUCell(3, 4)(ones(5, 2, 3))", ValueError, "use nn.GRU"),
    ("nn.GRUCell(3, 4)(ones(2, 3), ones(3, 4))", RuntimeError, r"\(2, 4\)"),
    ("nn.utils.rnn.pack_padded_sequence(ones(3, 2), [1, 3])", RuntimeError, "enforce_sorted=False"),
    ("nn.utils.rnn.pack_padded_sequence(ones(3, 2), [3, 0])", RuntimeError, "from 1"),
    ("nn.utils.rnn.pack_padded_sequence(ones(3, 2), [2, 2, 1])", RuntimeError, "batch_first=False"),
    ("nn.utils.rnn.pad_sequence([ones(3, 2), ones(3, 4)])", RuntimeError, "first dimension"),
]


@pytest.mark.parametrize(("mistake", "error", "advice"), MISTAKES)
def test_errors_teach(mistake, error, advice):
    with pytest.raises(error, match=advice):
        eval(mistake, {"nn": nn, "ones": minitorch.ones})


@pytest.mark.parametrize(("mistake", "error", "advice"), MISTAKES)
def test_errors_are_of_pytorchs_class(torch, mistake, error, advice):
    with pytest.raises(error):
        eval(mistake, {"nn": torch.nn, "ones": torch.ones})


def test_dropout_in_a_single_layer_warns():
    with pytest.warns(UserWarning, match="between layers"):
        nn.LSTM(3, 4, dropout=0.5)
