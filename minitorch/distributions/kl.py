"""The Kullback-Leibler divergence, for the pairs of distributions that have a formula."""

from __future__ import annotations

import itertools
import math
from collections.abc import Callable
from typing import Any, TypeAlias, TypeVar

from .. import where, xlogy
from .._tensor import Tensor
from ._chances import Trials
from .bernoulli import Bernoulli
from .beta import Beta
from .binomial import Binomial
from .categorical import Categorical
from .cauchy import Cauchy
from .derived.continuous_bernoulli import ContinuousBernoulli
from .derived.half import HalfNormal
from .dirichlet import Dirichlet
from .distribution import Distribution
from .exponential import Exponential
from .gamma import Gamma
from .geometric import Geometric
from .gumbel import Gumbel
from .independent import Independent
from .laplace import Laplace
from .log_normal import LogNormal
from .multivariate_normal import MultivariateNormal
from .normal import Normal
from .one_hot_categorical import OneHotCategorical
from .poisson import Poisson
from .uniform import Uniform
from .utils import softplus

__all__ = ["kl_divergence", "register_kl"]

_Formula: TypeAlias = Callable[[Any, Any], Tensor]
_F = TypeVar("_F", bound=_Formula)

_FORMULAS: dict[tuple[type, type], _Formula] = {}


def register_kl(type_p: type[Distribution], type_q: type[Distribution]) -> Callable[[_F], _F]:
    """A decorator that makes a function of `(p, q)` the divergence for these two classes and their subclasses."""
    if not (isinstance(type_p, type) and isinstance(type_q, type)):
        raise TypeError(f"register_kl() takes two classes of distributions, but got {type_p!r} and {type_q!r}.")

    def register(formula: _F) -> _F:
        _FORMULAS[type_p, type_q] = formula
        return formula

    return register


def kl_divergence(p: Distribution, q: Distribution) -> Tensor:
    """The expected value of `log p(x) - log q(x)` for `x` drawn from `p`."""
    for pair in itertools.product(type(p).__mro__, type(q).__mro__):
        if pair in _FORMULAS:
            return _FORMULAS[pair](p, q)
    raise NotImplementedError(
        f"No formula is known for KL({type(p).__name__} || {type(q).__name__}). Add one with register_kl, or estimate "
        "it as the mean of p.log_prob(x) - q.log_prob(x) over samples of p."
    )


def _outcome(p: Tensor, q: Tensor, log_ratio: Tensor) -> Tensor:
    """One outcome's term, `p * log(p / q)`: 0 if it never happens, and infinite if only `q` rules it out."""
    return where(p == 0, 0, where(q == 0, math.inf, p * where((p == 0) | (q == 0), 0, log_ratio)))


@register_kl(Bernoulli, Bernoulli)
def _trial(p: Trials, q: Trials) -> Tensor:
    success = _outcome(p.probs, q.probs, softplus(-q.logits) - softplus(-p.logits))
    return success + _outcome(1 - p.probs, 1 - q.probs, softplus(q.logits) - softplus(p.logits))


@register_kl(Binomial, Binomial)
def _binomials(p: Binomial, q: Binomial) -> Tensor:
    if (p.total_count < q.total_count).any():
        raise NotImplementedError("No formula is known for KL(Binomial || Binomial) when the second has more trials.")
    return where(p.total_count > q.total_count, math.inf, p.total_count * _trial(p, q))


@register_kl(Geometric, Geometric)
def _geometrics(p: Geometric, q: Geometric) -> Tensor:
    return _trial(p, q) / p.probs


@register_kl(Categorical, Categorical)
@register_kl(OneHotCategorical, OneHotCategorical)
def _choices(p: Categorical | OneHotCategorical, q: Categorical | OneHotCategorical) -> Tensor:
    return _outcome(p.probs, q.probs, p.logits - q.logits).sum(-1)


@register_kl(Poisson, Poisson)
def _poissons(p: Poisson, q: Poisson) -> Tensor:
    return xlogy(p.rate, p.rate / q.rate) + q.rate - p.rate


@register_kl(Normal, Normal)
def _normals(p: Normal, q: Normal) -> Tensor:
    ratio, shift = p.scale / q.scale, (p.loc - q.loc) / q.scale
    return (ratio**2 + shift**2 - 1) / 2 - ratio.log()


@register_kl(Exponential, Normal)
@register_kl(Gamma, Normal)
@register_kl(Beta, Normal)
@register_kl(ContinuousBernoulli, Normal)
@register_kl(Gumbel, Normal)
@register_kl(Laplace, Normal)
@register_kl(Uniform, Normal)
def _to_normal(p: Distribution, q: Normal) -> Tensor:
    """A normal's log-density is quadratic, so its expected value needs only a mean and a variance."""
    return p.variance / (2 * q.variance) - q.log_prob(p.mean) - p.entropy()


@register_kl(LogNormal, LogNormal)
@register_kl(HalfNormal, HalfNormal)
def _through_bases(p: LogNormal | HalfNormal, q: LogNormal | HalfNormal) -> Tensor:
    return kl_divergence(p.base_dist, q.base_dist)


@register_kl(Laplace, Laplace)
def _laplaces(p: Laplace, q: Laplace) -> Tensor:
    gap = (p.loc - q.loc).abs()
    return (gap + p.scale * (-gap / p.scale).exp()) / q.scale + (q.scale / p.scale).log() - 1


@register_kl(Cauchy, Cauchy)
def _cauchys(p: Cauchy, q: Cauchy) -> Tensor:
    return (((p.scale + q.scale) ** 2 + (p.loc - q.loc) ** 2) / (4 * p.scale * q.scale)).log()


@register_kl(Uniform, Uniform)
def _uniforms(p: Uniform, q: Uniform) -> Tensor:
    return where((p.low < q.low) | (p.high > q.high), math.inf, q.entropy() - p.entropy())


@register_kl(Exponential, Exponential)
@register_kl(Gamma, Exponential)
@register_kl(ContinuousBernoulli, Exponential)
@register_kl(ContinuousBernoulli, ContinuousBernoulli)
@register_kl(Beta, ContinuousBernoulli)
def _to_log_linear(p: Distribution, q: Exponential | ContinuousBernoulli) -> Tensor:
    """A log-density that is linear has its expected value at the mean."""
    return -q.log_prob(p.mean) - p.entropy()


@register_kl(Gamma, Gamma)
def _gammas(p: Gamma, q: Gamma) -> Tensor:
    a, b = p.concentration, q.concentration
    return (a - b) * a.digamma() + b.lgamma() - a.lgamma() + b * (p.rate / q.rate).log() + p.mean * q.rate - a


@register_kl(Dirichlet, Dirichlet)
def _dirichlets(p: Dirichlet, q: Dirichlet) -> Tensor:
    return (
        ((p.concentration - q.concentration) * p._expected_logs()).sum(-1) + q._log_normaliser() - p._log_normaliser()
    )


@register_kl(Beta, Beta)
def _betas(p: Beta, q: Beta) -> Tensor:
    return _dirichlets(p._pair, q._pair)


@register_kl(MultivariateNormal, MultivariateNormal)
def _multivariate_normals(p: MultivariateNormal, q: MultivariateNormal) -> Tensor:
    spread = ((q._whitening() @ p._factor) ** 2).sum((-2, -1))
    return spread / 2 - q.log_prob(p.loc) - p.entropy()


@register_kl(Independent, Independent)
def _independents(p: Independent, q: Independent) -> Tensor:
    if p.reinterpreted_batch_ndims != q.reinterpreted_batch_ndims:
        raise NotImplementedError(f"KL({p} || {q}) needs both to count the same dimensions into the event.")
    return p._summed(kl_divergence(p.base_dist, q.base_dist))
