"""Losses on ragged predictions and targets."""

import pytest
from hypothesis import given, settings

import minitorch
from minitorch import RaggedTensor, nn, ragged
from minitorch.nn import functional as F

from ...oracle import assert_agrees
from .rows import LENGTHS, cut, each, rows, with_gradients

# x, y and z have three features for each value. `classes` and `signs` have one number, and `w` is dense.
LOSSES = [
    "mse_loss(x, y, {})",
    "mse_loss(x, y, weight=z.exp(), {})",
    "l1_loss(x[..., 0], y[..., 0], {})",
    "huber_loss(x, y, delta=0.5, {})",
    "smooth_l1_loss(x, target=y, {})",
    "binary_cross_entropy(x.sigmoid(), y.sigmoid().detach(), w, {})",
    "binary_cross_entropy_with_logits(x, y.sigmoid(), pos_weight=w, {})",
    "kl_div(x.log_softmax(-1), y.softmax(-1), {})",
    "poisson_nll_loss(x, y.exp(), full=True, {})",
    "gaussian_nll_loss(x, y, z.exp(), {})",
    "gaussian_nll_loss(x, y, 0.5, {})",
    "cross_entropy(x, classes, {})",
    "cross_entropy(x, classes, w, label_smoothing=0.1, {})",
    "cross_entropy(x, y.softmax(-1), {})",
    "nll_loss(x.log_softmax(-1), classes, {})",
    "margin_ranking_loss(x[..., 0], y[..., 0], signs, 0.5, {})",
    "hinge_embedding_loss(x[..., 0], signs, {})",
    "soft_margin_loss(x[..., 0], signs, {})",
    "multi_margin_loss(x, classes, weight=w, {})",
    "multilabel_margin_loss(x, (y > 0).long() - 1, {})",
    "multilabel_soft_margin_loss(x, y.sigmoid(), w, {})",
    "cosine_embedding_loss(x, y, signs, {})",
    "triplet_margin_loss(x, y, z, swap=True, {})",
    "triplet_margin_with_distance_loss(x, y, z, {})",
]


@pytest.mark.filterwarnings("ignore:reduction")
@settings(max_examples=4)
@given(LENGTHS)
@pytest.mark.parametrize("call", LOSSES)
def test_each_loss_is_that_of_all_the_values(torch, call, lengths):
    def program(t):
        x, y, z = (rows(t, lengths, 3)[1] for _ in range(3))
        classes, signs, w = t.randint(3, (len(x),)), t.randint(2, (len(x),)) * 2.0 - 1, t.rand(3)
        data = {"x": x, "y": y, "z": z, "classes": classes, "signs": signs}
        data = {name: cut(t, values, lengths) for name, values in data.items()} if t is minitorch else data
        mean, total, none = (
            eval("F." + call.format(f"reduction={kind!r}"), {"F": t.nn.functional, "w": w, **data})
            for kind in ("mean", "sum", "none")
        )
        return with_gradients(t, [mean, total, *(none if t is minitorch else cut(t, none, lengths))], x, y, z)

    assert_agrees(torch, program)


@settings(max_examples=10)
@given(LENGTHS)
def test_ctc(torch, lengths):
    def program(t):
        x, values = rows(t, [3 * length + 1 for length in lengths], 4)
        targets = cut(t, t.randint(1, 4, (sum(lengths),)), lengths)

        def loss(x, target):
            sizes = () if t is minitorch else ((len(x),), (len(target),))
            return t.nn.CTCLoss(reduction="none")(x.log_softmax(-1), target, *sizes)

        return with_gradients(t, each(t, loss, x, targets), values)

    assert_agrees(torch, program)


def test_adaptive_softmax(device):
    layer, values = nn.AdaptiveLogSoftmaxWithLoss(8, 5, [2], device=device), minitorch.randn(4, 8, device=device)
    classes = minitorch.tensor([0, 4, 2, 1], device=device)
    output, loss = layer(cut(minitorch, values, [3, 0, 1]), cut(minitorch, classes, [3, 0, 1]))
    minitorch.testing.assert_close((output.values, loss), layer(values, classes))


def test_a_dense_weight_for_each_row(device):
    x = ragged.constant([[0.0, 0.0], [], [0.0]], device=device)
    weights = minitorch.tensor([[1.0], [5.0], [3.0]], device=device)
    losses = F.binary_cross_entropy_with_logits(x, x, weights, reduction="none")
    minitorch.testing.assert_close(losses, ragged.constant([[1, 1], [], [3]], device=device) * 0.6931472)


def test_a_batch_without_values_costs_nothing(device):
    layer, x = nn.Linear(2, 3).to(device), RaggedTensor.from_row_lengths(minitorch.ones(0, 2), [0, 0]).to(device)
    loss = nn.CrossEntropyLoss()(layer(x), x[..., 0].long()) + nn.L1Loss()(layer(x), layer(x))
    loss.backward()
    assert loss == 0 and not layer.weight.grad.any()


@pytest.mark.parametrize(
    ("mistake", "words"),
    [
        (
            "F.cross_entropy(x, ragged.constant([[0, 0], [0], [0]]))",
            "input and target.*row 1 has length 0 in one and 1",
        ),
        ("F.mse_loss(x, x[:2])", "one has size 3 and another 2"),
        ("F.mse_loss(x, x.to_tensor())", "row 1 has length 0 in one and 2"),
        ("F.cross_entropy(x, x.values[:, 0].long())", r"shapes \(3, None, 4\) and \(4,\)"),
        ("F.mse_loss(x, x, weight=x[:, :1])", "input and target and weight"),
        ("F.cross_entropy(x[..., 0], x[..., 0])", r"\(batch, None, classes\)"),
    ],
)
def test_mistakes(mistake, words):
    x = RaggedTensor.from_row_lengths(minitorch.ones(4, 4), [2, 0, 2])
    with pytest.raises(ValueError, match=words):
        eval(mistake, {"F": F, "ragged": ragged, "x": x})
