"""Distributions. Each case is an expression in the parameters that `inputs` defines."""

import math
import pickle

import numpy as np
import pytest

import minitorch
from minitorch import distributions as D
from tests.oracle import assert_agrees, assert_same


def inputs(t, dtype="float64", seed=0):
    random = np.random.default_rng(seed)
    values = {
        "x": random.normal(size=(2, 3)),
        "s": random.uniform(0.5, 3, (3,)),
        "p": random.uniform(0.1, 0.9, (2, 3)),
        "m": random.normal(size=(3, 3)),
    }
    leaves = {name: t.tensor(value, dtype=getattr(t, dtype), requires_grad=True) for name, value in values.items()}
    square = leaves["m"] @ leaves["m"].T + t.eye(3)
    public = {name: getattr(t.distributions, name) for name in dir(t.distributions)}
    return {**public, **leaves, "t": t, "square": square, "inf": math.inf, "leaves": [*leaves.values()]}


CASES = [
    "Bernoulli(p)",
    "Bernoulli(logits=x)",
    "Geometric(p)",
    "Binomial(7, p)",
    "Binomial(t.tensor([3, 50, 0], device=x.device), logits=x)",
    "Categorical(p)",
    "Categorical(logits=x[0])",
    "OneHotCategorical(logits=x)",
    "OneHotCategoricalStraightThrough(p)",
    "Multinomial(6, p)",
    "Poisson(s * 8)",
    "NegativeBinomial(s, p)",
    "NegativeBinomial(4, logits=x)",
    "ContinuousBernoulli(p)",
    "ContinuousBernoulli(logits=x * 3)",
    "ContinuousBernoulli(logits=x / 1000)",
    "RelaxedBernoulli(s[0], p)",
    "RelaxedBernoulli(s, logits=x)",
    "RelaxedOneHotCategorical(s[0], p)",
    "relaxed_categorical.ExpRelaxedCategorical(s[0], logits=x)",
    "HalfNormal(s)",
    "HalfCauchy(p)",
    "Normal(x, s)",
    "Normal(x[0, 0], 2)",
    "Laplace(x, s)",
    "Cauchy(x, s)",
    "Gumbel(x, s)",
    "Uniform(x, x + s)",
    "Exponential(s)",
    "LogNormal(x, p / 2)",
    "Gamma(s, p)",
    "Gamma(p, 2.0)",
    "Chi2(s)",
    "StudentT(s + 6, x, p)",
    "Beta(s, p * 4)",
    "Dirichlet(p * 3)",
    "MultivariateNormal(x, square)",
    "MultivariateNormal(x[0], precision_matrix=t.stack([square, square * 2]))",
    "MultivariateNormal(x[0], scale_tril=m.tril(-1) + s.diag())",
    "Independent(Normal(x, s), 1)",
    "Independent(Bernoulli(p), 2)",
    "MixtureSameFamily(Categorical(p), Normal(x, s))",
    "MixtureSameFamily(Categorical(p[:, 0]), Independent(Normal(x, s), 1))",
    "TransformedDistribution(Normal(x, p), [TanhTransform(cache_size=1), AffineTransform(s, -2.0)])",
    "TransformedDistribution(Uniform(p[0, 0] * 0, 1), [SigmoidTransform().inv, AffineTransform(x, s)])",
    "TransformedDistribution(Independent(Normal(x, p), 1), SigmoidTransform())",
]
QUANTITIES = [
    "d.mean",
    "d.mode",
    "d.variance",
    "d.stddev",
    "d.entropy()",
    "d.log_prob(draws)",
    "d.log_prob(draws[0])",
    "d.cdf(draws)",
    "d.icdf(t.full(d.batch_shape, 0.3, dtype=x.dtype, device=x.device))",
    "d.enumerate_support()",
    "d.enumerate_support(False)",
    "d.expand((4, *d.batch_shape)).log_prob(draws[0])",
    "d.expand((4, *d.batch_shape)).sample((2,))",
]


def with_gradients(t, result, names):
    if not (result.requires_grad and result.isfinite().all()):
        return result, [t.zeros_like(leaf) for leaf in names["leaves"]]
    found = t.autograd.grad(result.sin().sum(), names["leaves"], retain_graph=True, allow_unused=True)
    return result, [t.zeros_like(leaf) if each is None else each for each, leaf in zip(found, names["leaves"])]


@pytest.mark.parametrize("case", CASES)
def test_the_same_seed_gives_the_same_draws(torch, case):
    def program(t):
        d = eval(case, inputs(t, "float32"))
        facts = repr(d), d.batch_shape, d.event_shape, d.has_rsample
        return facts, d.sample(), d.sample((4, 5)), d.sample().requires_grad, t.rand(1)

    assert_agrees(torch, program, 1e-4)


@pytest.mark.parametrize("case", CASES)
def test_quantities_and_their_gradients_agree(torch, case):
    def program(t):
        names = inputs(t)
        names["d"] = eval(case, names)
        names["draws"] = names["d"].sample((4,))
        results = {}
        for quantity in QUANTITIES:
            try:
                value = eval(quantity, names)
                results[quantity] = value if "Gamma" in case and "cdf" in quantity else with_gradients(t, value, names)
            except NotImplementedError:
                results[quantity] = "missing"
        return results

    assert_agrees(torch, program, 1e-6)


@pytest.mark.parametrize("case", [case for case in CASES if eval(case, inputs(minitorch)).has_rsample])
def test_rsample_agrees(torch, case):
    def program(t):
        names = inputs(t)
        draws = eval(case, names).rsample((4,))
        return draws if case.startswith(("Beta", "Dirichlet")) else with_gradients(t, draws, names)

    assert_agrees(torch, program, 5e-3 if case.startswith(("Gamma", "Chi2", "StudentT")) else 1e-6)


@pytest.mark.parametrize("case", ["Gamma(s, 2.0)", "Beta(s, 0.7)", "Dirichlet(s)"])
def test_gradients_of_gamma_draws_are_unbiased(case):
    names = inputs(minitorch)
    d = eval(case, names)
    (estimate,) = minitorch.autograd.grad(d.rsample((1500,))[:, 0].mean(), names["s"], retain_graph=True)
    assert_same(estimate, minitorch.autograd.grad(d.mean[0], names["s"])[0], 0.01)


NO_MEAN = ("Cauchy", "HalfCauchy", "Transformed", "Cat", "Relaxed", "relaxed")


@pytest.mark.parametrize("case", [case for case in CASES if not case.startswith(NO_MEAN)])
def test_draws_have_the_stated_mean_and_entropy(case):
    d, count = eval(case, inputs(minitorch)), 300
    draws = d.sample((count,))
    assert ((draws.mean(0) - d.mean).abs() <= 5 * d.stddev / count**0.5).all()
    if not case.startswith(("Poisson", "Negative", "Mixture", "Binomial(t")):
        surprises = -d.log_prob(draws)
        assert ((surprises.mean(0) - d.entropy()).abs() <= 5 * surprises.std(0) / count**0.5 + 1e-9).all()


NO_FORMULA = ("Multinomial", "Gumbel", "StudentT", "Mixture", "Transformed", "Negative", "HalfC", "Relax", "relax")
PAIRS = [
    *((case, case) for case in CASES if not case.startswith(NO_FORMULA)),
    *((case, "Normal(x, s)") for case in CASES if case.startswith(("Exp", "Gamma", "Beta", "Gumbel", "Lap", "Uni"))),
    ("ContinuousBernoulli(p)", "Normal(x, s)"),
    ("ContinuousBernoulli(p)", "Exponential(s)"),
    ("Beta(s, p)", "ContinuousBernoulli(p)"),
    ("Uniform(p, 1)", "Uniform(-s, 2)"),
    ("Gamma(s, p)", "Exponential(s)"),
    ("Bernoulli(t.tensor([0, 0.5, 1, 0]))", "Bernoulli(t.tensor([0.0, 0, 0, 1]))"),
    ("Categorical(t.tensor([[0, 1.0], [1, 1]]))", "Categorical(t.tensor([0, 1.0]))"),
    ("Binomial(5, p)", "Binomial(4, p)"),
]


@pytest.mark.parametrize(("first", "second"), PAIRS)
def test_divergences_agree(torch, first, second):
    def program(t):
        names = inputs(t)
        divergence = t.distributions.kl_divergence(eval(first, names), eval(second, inputs(t, seed=1)))
        return with_gradients(t, divergence, names)

    assert_agrees(torch, program, 1e-6)


@pytest.mark.parametrize(
    "case",
    [
        "Categorical(logits=t.tensor([1, -inf, 0])).entropy()",
        "Categorical(t.tensor([1, 0, 3])).log_prob(t.tensor([[0.0], [1]]))",
        "Multinomial(3, logits=t.tensor([1, -inf, 0])).log_prob(t.tensor([[2.0, 0, 1], [2, 1, 0]]))",
        "Bernoulli(t.tensor([0, 0.5, 1])).log_prob(t.ones(3))",
        "Bernoulli(t.tensor([0, 0.5, 1])).mode",
        "Bernoulli(logits=t.tensor([-200.0, 200])).log_prob(t.ones(2))",
        "Bernoulli(0.3).sample((20,))",
        "Binomial(4, t.tensor([0.0, 1])).sample()",
        "NegativeBinomial(t.tensor([0.0, 2]), 0.0).log_prob(t.zeros(2))",
        "ContinuousBernoulli(t.tensor([0, 0.5, 1])).log_prob(t.tensor([[0.0], [0.3], [1]]))",
        "ContinuousBernoulli(t.tensor([0, 0.5, 1])).sample((3,))",
        "ContinuousBernoulli(logits=t.tensor([-200.0, 0, 200])).mean",
        "relaxed_bernoulli.LogitRelaxedBernoulli(s, logits=x).rsample((2,))",
        "relaxed_bernoulli.LogitRelaxedBernoulli(s, p).log_prob(x)",
        "RelaxedOneHotCategorical(0.5, p).sample()",
        "HalfNormal(2, validate_args=False).log_prob(t.tensor([-1.0, 0]))",
        "Poisson(0).log_prob(t.tensor([0.0, 1]))",
        "Uniform(0, 1, validate_args=False).log_prob(t.tensor([-1, 0, 0.5, 1]))",
        "Beta(t.tensor([0.5, 1, 0.5, 2]), t.tensor([0.5, 1, 2, 0.5])).mode",
        "Beta(0.2, 0.2).sample((9,))",
        "Normal(0, 1, False).log_prob(1.0)",
        "Normal(0, 1).sample((0, 2))",
        "repr([Normal(0, 1), Poisson(t.ones(1)), Normal(0, 1).support, Categorical(p).arg_constraints])",
        "repr([Uniform(0, 1).support, Categorical(p).support, Poisson.support, Normal.arg_constraints])",
        "type(t.distributions.normal.Normal(x, s).log_prob(x).grad_fn).__name__",
    ],
)
def test_corners_agree(torch, case):
    assert_agrees(torch, lambda t: eval(case, inputs(t)))


@pytest.mark.parametrize(
    ("case", "error", "words"),
    [
        ("Normal(0, -s)", ValueError, "scale of Normal must be above 0"),
        ("Categorical(logits=x * inf * 0)", ValueError, "diverged"),
        ("Categorical(t.tensor([2.0, -1]))", ValueError, "sum to 1"),
        ("Categorical([0.5, 0.5])", ValueError, "minitorch.tensor"),
        ("Categorical(p[0, 0])", ValueError, "each class"),
        ("Categorical(p).log_prob(t.tensor(3))", ValueError, "from 0 to 2"),
        ("Bernoulli()", ValueError, "neither"),
        ("Bernoulli(p, x)", ValueError, "both"),
        ("Bernoulli(p).log_prob(p)", ValueError, "0 or 1"),
        ("Bernoulli(p).rsample()", NotImplementedError, "log_prob"),
        ("Binomial(2.5, p)", ValueError, "total_count"),
        ("NegativeBinomial(2, 1.0)", ValueError, "below 1"),
        ("ContinuousBernoulli(1.5)", ValueError, "from 0.0 to 1.0"),
        ("RelaxedBernoulli(0, p)", ValueError, "temperature"),
        ("HalfCauchy(-s)", ValueError, "scale of HalfCauchy"),
        ("Geometric(0.0)", ValueError, "above 0"),
        ("Uniform(1, s * 0)", ValueError, "high"),
        ("Beta(0, 1)", ValueError, "above 0"),
        ("Normal(x, 1).log_prob(1.0)", ValueError, "Tensor"),
        ("Normal(x, 1).log_prob(x.T)", ValueError, "batch shape"),
        ("Normal(x, 1).sample(3)", TypeError, "tuple"),
        ("Normal(x, 1).expand((3,))", RuntimeError, "cannot expand"),
        ("Dirichlet(s).log_prob(t.ones(1))", ValueError, "event shape"),
        ("MultivariateNormal(x, -square)", ValueError, "positive definite"),
        ("MultivariateNormal(x, scale_tril=square)", ValueError, "triangular"),
        ("MultivariateNormal(x)", ValueError, "exactly one"),
        ("MultivariateNormal(x, s)", ValueError, "square"),
        ("Independent(Normal(x, 1), 3)", ValueError, "3 dimensions"),
        ("kl_divergence(Normal(0, 1), Poisson(1))", NotImplementedError, "register_kl"),
    ],
)
def test_mistakes_are_explained(case, error, words):
    with pytest.raises(error, match=words):
        eval(case, inputs(minitorch))


def test_a_parameter_first_used_for_sampling_still_gets_gradients(device):
    logits = minitorch.zeros(2, requires_grad=True, device=device)
    policy = D.Categorical(logits=logits)
    with minitorch.no_grad():
        policy.sample()
    policy.probs[0].backward()
    assert logits.grad.tolist() == [0.25, -0.25]


def test_the_most_specific_divergence_is_used():
    class Wide(D.Normal):
        pass

    assert D.kl_divergence(Wide(1, 1), D.Normal(0, 1)).item() == 0.5
    D.register_kl(Wide, D.Normal)(lambda p, q: p.loc * 7)
    assert D.kl_divergence(Wide(1, 1), D.Normal(0, 1)).item() == 7


def test_validation_can_be_turned_off(monkeypatch):
    monkeypatch.setattr(D.Distribution, "_validate_args", True)
    D.Distribution.set_default_validate_args(False)
    assert D.Normal(0, -1).entropy().isnan()


def test_a_distribution_survives_pickling():
    assert pickle.loads(pickle.dumps(D.Categorical(minitorch.ones(4)))).probs.tolist() == [0.25] * 4
