"""Losses and distances. Each case is an expression in the names that `inputs` defines."""

import inspect
import math
import warnings

import numpy as np
import pytest

import minitorch
from minitorch import nn
from minitorch.nn import functional as F
from tests.oracle import assert_agrees, builtin_class

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")


def inputs(t, dtype="float64", device=None):
    random = np.random.default_rng(0)

    def tensor(values, learned=False):
        floats = np.asarray(values).dtype.kind == "f"
        return t.tensor(values, dtype=getattr(t, dtype) if floats else None, device=device, requires_grad=learned)

    return {
        "t": t,
        "F": t.nn.functional,
        "nn": t.nn,
        "T": tensor,
        "inf": math.inf,
        "x": tensor(random.normal(size=(6, 4)), True),
        "z": tensor(random.normal(size=(6, 4)), True),
        "y": tensor(random.normal(size=(6, 4))),
        "p": tensor(random.dirichlet(np.ones(4), 6)),
        "w": tensor(random.uniform(0.5, 2, 4)),
        "c": tensor([0, 3, 1, 1, 2, 0]),
        "gaps": tensor([0, -100, 1, 1, -100, 3]),
        "signs": tensor([1.0, -1, -1, 1, -1, 1]),
    }


# Each takes a reduction as its last argument.
LOSSES = [
    *(
        f"F.{name}({arguments}"
        for name in ("cross_entropy", "nll_loss")
        for arguments in (
            "x, c",
            "x, c.byte(), w",
            "x, gaps",
            "x, gaps, w",
            "x, c, w, None, 1",
            "x[1], c[1], w",
            "x.t(), c[:4]",
            "x.view(2, 3, 4).transpose(1, 2), gaps.view(2, 3), w",
            "x.view(2, 4, 3, 1), c.view(2, 3, 1)",
            "x.repeat(20, 1), gaps.repeat(20), w",
        )
    ),
    "F.cross_entropy(x.repeat(20, 1) * 40, c.repeat(20)",
    "F.cross_entropy(x, c, label_smoothing=0.2",
    "F.cross_entropy(x, gaps, label_smoothing=1.0",
    "F.cross_entropy(x, gaps, w, label_smoothing=0.2",
    "F.cross_entropy(x, z.softmax(1)",
    "F.cross_entropy(x[0], p[0], w",
    "F.cross_entropy(x.view(2, 4, 3), p.view(2, 4, 3), w, label_smoothing=0.1",
    *(
        f"F.{name}({arguments}"
        for name in ("mse_loss", "l1_loss", "smooth_l1_loss", "huber_loss")
        for arguments in ("x, y", "x, z", "x[:, :1], y[:, 0]", "x[0, 0], y[0, 0]", "x.t(), y.t()")
    ),
    "F.mse_loss(x, y, weight=p",
    "F.mse_loss(x[:, 0], c",
    "F.l1_loss(x, y, weight=p",
    "F.huber_loss(x, y, delta=0.4, weight=p",
    "F.smooth_l1_loss(x, y, beta=0.4",
    "F.smooth_l1_loss(x, y, beta=0.0",
    "F.binary_cross_entropy(x.sigmoid(), p",
    "F.binary_cross_entropy(x.sigmoid(), z.sigmoid(), w",
    "F.binary_cross_entropy(x[0, 0].sigmoid(), p[0, 0]",
    "F.binary_cross_entropy_with_logits(x, p",
    "F.binary_cross_entropy_with_logits(x[0, 0], p[0, 0], pos_weight=w[0]",
    "F.binary_cross_entropy_with_logits(x, p, p, pos_weight=w",
    "F.binary_cross_entropy_with_logits(x, z.sigmoid(), pos_weight=w",
    "F.binary_cross_entropy_with_logits(x[:5, :3].repeat(333, 1), p[:5, :3].repeat(333, 1)",
    "F.ctc_loss(x.view(4, 2, 3).log_softmax(2), T([[1, 1], [2, 0]]), (4, 3), (2, 1)",
    "F.ctc_loss(x.view(4, 2, 3).log_softmax(2), T([0, 1]), T([4, 2]), T([2, 0]), 2",
    "F.ctc_loss(x.view(4, 2, 3).log_softmax(2), T([1, 1, 2]), [2, 4], [2, 1], zero_infinity=True",
    "F.ctc_loss(x.log_softmax(1), T([1, 3, 3]), T(6), T(3)",
    "F.kl_div(x, p * (p > 0.1)",
    "F.kl_div(x, z, log_target=True",
    "F.poisson_nll_loss(x, p * 5",
    "F.poisson_nll_loss(x.exp(), p * 5, False, True",
    "F.gaussian_nll_loss(x, y, z.exp()",
    "F.gaussian_nll_loss(x, y, z[:, 0].exp(), True",
    "F.gaussian_nll_loss(x, y, 0.5",
    "F.margin_ranking_loss(x[:, 0], z[:, 0], signs, 0.3",
    "F.hinge_embedding_loss(x[:, 0], signs, 0.5",
    "F.cosine_embedding_loss(x, z, signs, -0.5",
    "F.cosine_embedding_loss(x[0], z[0], signs[0]",
    "F.soft_margin_loss(x, y.sign()",
    "F.multilabel_soft_margin_loss(x, p.round(), w",
    "F.multi_margin_loss(x, c",
    "F.multi_margin_loss(x, c, 2, 0.5, w",
    "F.multi_margin_loss(x[0], c[0]",
    "F.multilabel_margin_loss(x[:3], T([[3, 0, -1, 1], [-1, 0, 0, 0], [1, 1, 2, 2]])",
    "F.multilabel_margin_loss(x[0], T([3, 0, -1, 1])",
    "F.triplet_margin_loss(x, z, y",
    "F.triplet_margin_loss(x, z, y, 2.0, 3, 1e-3, True",
    "F.triplet_margin_with_distance_loss(x, z, y, distance_function=F.cosine_similarity, swap=True",
]
SMOOTH = [f"{loss}, reduction={reduction!r})" for loss in LOSSES for reduction in ("mean", "sum", "none")] + [
    "F.kl_div(x, z.softmax(1), reduction='batchmean')",
    "F.cosine_similarity(x, z)",
    "nn.CosineSimilarity(0)(x, z[:, :1])",
    "F.pairwise_distance(x, z[0])",
    "nn.PairwiseDistance(3, 0.1, True)(x, z)",
    "F.pdist(x)",
    "F.pdist(x, 3)",
]
# PyTorch has no second derivative for these, or none by the target.
FIRST_ORDER_ONLY = (
    "ctc",
    "c[1:2]",
    "multi_margin",
    "multilabel_margin",
    "pdist",
    "binary_cross_entropy(x.sigmoid(), z",
)


def gradients(t, result, names, create_graph=False):
    seed = t.linspace(0.5, 1.5, result.numel(), dtype=result.dtype).view(result.shape)
    found = t.autograd.grad(result, (names["x"], names["z"]), seed, True, create_graph, allow_unused=True)
    return [t.zeros_like(names["x"]) if gradient is None else gradient for gradient in found]


@pytest.mark.parametrize("case", SMOOTH)
def test_values_and_two_orders_of_gradients_agree(torch, case):
    def program(t):
        names = inputs(t)
        loss = eval(case, names)
        results = [loss, gradients(t, loss, names)]
        if not any(name in case for name in FIRST_ORDER_ONLY):
            first = gradients(t, loss, names, create_graph=True)
            results += [first, gradients(t, sum((each**2).sum() for each in first) + loss.sum(), names)]
        return results

    assert_agrees(torch, program, 1e-7)


@pytest.mark.parametrize("case", [case for case in SMOOTH if "'sum'" not in case and "'none'" not in case])
def test_gradients_match_finite_differences(case, device):
    names = inputs(minitorch, device=device)
    assert minitorch.autograd.gradcheck(lambda x, z: eval(case, {**names, "x": x, "z": z}), (names["x"], names["z"]))


@pytest.mark.parametrize("loss", [loss for loss in LOSSES if "weight=p" not in loss])
def test_dtypes_and_grad_fn_names_agree(torch, loss):
    def program(t):
        result = eval(loss + ")", inputs(t, "float32"))
        return result, type(result.grad_fn).__name__

    assert_agrees(torch, program)


@pytest.mark.parametrize(
    "case",
    [
        "F.cross_entropy(x * 1e4, c)",
        "F.cross_entropy(x + T([0, 0, -inf, 0]), gaps, w, reduction='none')",
        "F.cross_entropy(x + T([0, 0, -inf, 0]), c, reduction='none')",
        "F.cross_entropy((x + T([0, 0, -inf, 0])).repeat(20, 1), gaps.repeat(20))",
        "F.cross_entropy(x, c * 0 - 100)",
        "F.cross_entropy(x, c, w * 0)",
        "F.cross_entropy(x[:0], c[:0])",
        "F.cross_entropy(x[:0], c[:0], reduction='sum')",
        "F.cross_entropy(x, c.byte(), ignore_index=3)",
        "F.cross_entropy(x.half(), gaps, w.half())",
        "F.nll_loss(x + T([-inf, 0, 0, 0]), gaps.where(gaps != 0, -100))",
        "F.nll_loss(x[:0], c[:0])",
        "F.mse_loss(x[:0], y[:0])",
        "F.mse_loss(x.half().repeat(999, 1) * 9, y.half().repeat(999, 1))",
        "F.mse_loss(x, y.double())",
        "F.mse_loss(x.repeat(12000, 1), y.repeat(12000, 1))",
        "F.smooth_l1_loss(x + T([inf, -inf, 1e30, 0]), y, reduction='none')",
        "F.binary_cross_entropy(x[0] - x[0].detach() + T([0.0, 1, 0, 1]), T([0.0, 0, 1, 1]), reduction='none')",
        "F.binary_cross_entropy((x * 9 - 30).sigmoid(), p * 0, reduction='none').log()",
        "F.binary_cross_entropy(x.sigmoid().half(), p.half())",
        "F.binary_cross_entropy_with_logits(x * 1e4, p.round(), pos_weight=T(3), reduction='none')",
        "F.binary_cross_entropy_with_logits(x[0] + T([inf, -inf, inf, -200]), T([0.0, 0, 1, 1]), reduction='none')",
        "F.binary_cross_entropy_with_logits(x, p.double())",
        "F.gaussian_nll_loss(x, y, z.exp(), eps=1.0)",
        "F.ctc_loss(x.view(4, 2, 3), T([1, 2, 2]), [4, 3], [2, 1])",
        "F.ctc_loss(x.log_softmax(1), T([1, 1]), T(2), T(2)).detach() + x",
        "F.cosine_similarity(x * 0, z)",
        "F.cosine_similarity(x * 1e-9, z)",
        "F.pdist(x[[0, 0, 1]])",
        "F.one_hot(c) * x",
        "F.one_hot(c.view(2, 3), 6) + F.one_hot(c[0], 6) + F.one_hot(c[:0], 3).sum() + x[0, 0]",
    ],
)
def test_extremes_agree(torch, case):
    def program(t):
        names = inputs(t, "float32")
        loss = eval(case, names)
        return loss, gradients(t, loss, names)

    assert_agrees(torch, program, 1e-2 if "half" in case else 1e-4)


LAYERS = [
    "nn.CrossEntropyLoss(w, None, 1, None, 'sum', 0.1), x, c",
    "nn.NLLLoss(w, False, 1), x, c",
    "nn.NLLLoss(reduction='none'), x[1], c[1:2]",
    "nn.MSELoss(reduce=False), x, y",
    "nn.L1Loss(True, True, 'sum'), x, y",
    "nn.SmoothL1Loss(None, None, 'none', 0.3), x, y",
    "nn.HuberLoss('sum', 0.3), x, y",
    "nn.BCELoss(w, False), x.sigmoid(), p",
    "nn.BCEWithLogitsLoss(p, None, None, 'sum', w), x, p",
    "nn.KLDivLoss(None, None, 'batchmean', True), x, y",
    "nn.PoissonNLLLoss(False, True, None, 0.1, False), p, p * 9",
    "nn.GaussianNLLLoss(full=True, eps=0.3, reduction='sum'), x, y, p",
    "nn.CTCLoss(1, 'none', True), x.log_softmax(1), T([2, 0]), T(5), T(2)",
    "nn.MarginRankingLoss(0.5, False), x, z, y.sign()",
    "nn.HingeEmbeddingLoss(0.5, False), x, y.sign()",
    "nn.CosineEmbeddingLoss(-0.5, False), x, z, signs",
    "nn.SoftMarginLoss(False), x, y.sign()",
    "nn.MultiLabelSoftMarginLoss(w, False), x, p",
    "nn.MultiMarginLoss(2, 0.5, w, False), x, c",
    "nn.MultiLabelMarginLoss(False), x[0], T([1, 2, -1, 0])",
    "nn.TripletMarginLoss(2.0, 1, 0.1, True, False), x, y, z",
    "nn.TripletMarginWithDistanceLoss(distance_function=nn.PairwiseDistance(1), margin=2, swap=True), x, y, z",
]


@pytest.mark.parametrize("case", LAYERS)
def test_layers_agree(torch, case):
    def program(t):
        layer, *arguments = eval(case, inputs(t))
        signature = [(each.name, each.default) for each in inspect.signature(type(layer)).parameters.values()]
        return layer(*arguments), repr(layer), dict(layer.state_dict()), layer.reduction, signature

    assert_agrees(torch, program)


MISTAKES = [
    ("F.cross_entropy(x, c[:2])", ValueError, r"shape \(6,\)"),
    ("F.cross_entropy(x, c[:, None])", RuntimeError, "squeeze"),
    ("F.cross_entropy(x.view(2, 3, 4), c.view(2, 3))", RuntimeError, "dimension 1"),
    ("F.cross_entropy(x[0], c[:2])", ValueError, "one class number"),
    ("F.cross_entropy(x, c.int())", RuntimeError, "long"),
    ("F.cross_entropy(x.long(), c)", NotImplementedError, "float"),
    ("F.cross_entropy(x, c + 1)", IndexError, "Target 4"),
    ("F.cross_entropy(x, c - 1)", IndexError, "Target -1"),
    ("F.cross_entropy(x, c, w[:3])", RuntimeError, "4 classes"),
    ("F.cross_entropy(x, c, w.float())", RuntimeError, "dtype"),
    ("F.cross_entropy(x, c, x[0])", RuntimeError, "detach"),
    ("F.cross_entropy(x, p.long())", RuntimeError, "probabilities"),
    ("F.cross_entropy(x, p, ignore_index=1)", RuntimeError, "ignore_index"),
    ("F.cross_entropy(x, c, label_smoothing=2.0)", RuntimeError, "between 0 and 1"),
    ("F.nll_loss(x[0, 0], c[0])", ValueError, "no dimensions"),
    ("F.mse_loss(x, y, reduction='average')", ValueError, "'average'"),
    ("F.mse_loss(c, c)", NotImplementedError, "float"),
    ("F.mse_loss(x, y[:2])", RuntimeError, "broadcast"),
    ("F.mse_loss(x, y, weight=w)", ValueError, "each element"),
    ("F.huber_loss(x, y, delta=0.0)", RuntimeError, "delta"),
    ("F.smooth_l1_loss(x, y, beta=-1.0)", RuntimeError, "beta"),
    ("F.binary_cross_entropy(x, p)", RuntimeError, "with_logits"),
    ("F.binary_cross_entropy(p * inf * 0, p)", RuntimeError, "nan"),
    ("F.binary_cross_entropy(p, p - 1)", RuntimeError, "target"),
    ("F.binary_cross_entropy(p[:, :1], p[:, 0])", ValueError, "unsqueeze"),
    ("F.binary_cross_entropy(p, p.float())", RuntimeError, "dtype"),
    ("F.binary_cross_entropy(p, p, signs)", RuntimeError, "broadcast"),
    ("F.binary_cross_entropy_with_logits(x, p.long())", RuntimeError, "float"),
    ("F.gaussian_nll_loss(x, y, -p)", ValueError, "negative"),
    ("F.gaussian_nll_loss(x, y, w)", ValueError, "shape"),
    ("F.margin_ranking_loss(x, y, w)", RuntimeError, "dimensions"),
    ("F.cosine_embedding_loss(x, y, p)", RuntimeError, "each row"),
    ("F.multi_margin_loss(x, c, 3)", ValueError, "p=1"),
    ("F.multi_margin_loss(x, c + 1)", RuntimeError, "class 4"),
    ("F.multilabel_margin_loss(x[0], T([4, 0, 0, 0]))", RuntimeError, "Target 4"),
    ("nn.TripletMarginLoss(0.0)", ValueError, "margin"),
    ("F.ctc_loss(x, c, T(7), T(6))", RuntimeError, "input_lengths"),
    ("F.ctc_loss(x, c, T(6), T(6), 4)", RuntimeError, "blank"),
    ("F.ctc_loss(x[:, None], c, [6], [2])", RuntimeError, "target_lengths"),
    ("F.one_hot(c, 3)", RuntimeError, "class 3"),
    ("F.one_hot(c.int())", RuntimeError, "long"),
    ("F.one_hot(c[:0])", RuntimeError, "num_classes"),
    ("F.pdist(w)", RuntimeError, "matrix"),
]


@pytest.mark.parametrize(("case", "error", "words"), MISTAKES)
def test_mistakes_are_explained(case, error, words):
    with pytest.raises(error, match=words):
        eval(case, inputs(minitorch))


@pytest.mark.parametrize(("case", "error", "words"), MISTAKES)
def test_pytorch_raises_the_same_class(torch, case, error, words):
    with pytest.raises(error) as caught:
        eval(case, inputs(torch))
    assert builtin_class(caught.value) is error


def test_known_values(device):
    zeros, classes = minitorch.zeros(3, 8, device=device), minitorch.tensor([0, 7, -100], device=device)
    assert nn.CrossEntropyLoss()(zeros, classes).item() == pytest.approx(math.log(8))
    assert nn.BCEWithLogitsLoss()(zeros, zeros).item() == pytest.approx(math.log(2))
    assert nn.BCELoss()(zeros, zeros + 1).item() == 100
    assert nn.HuberLoss(delta=2.0)(zeros, zeros + 5).item() == 8
    assert F.soft_margin_loss(zeros - 200, zeros + 1).item() == 200


def test_warnings_point_at_the_call():
    x = minitorch.ones(3, 1)
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        F.mse_loss(x, x[:, 0])
        F.kl_div(x, x)
        F.l1_loss(x, x, size_average=False)
    assert [each.filename for each in caught] == [__file__] * 3
    for warning, words in zip(caught, ("broadcast", "batchmean", "reduction='sum'")):
        assert words in str(warning.message)
