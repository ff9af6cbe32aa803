"""Probability distributions that can be sampled, scored and differentiated. Start reading at `distribution.py`."""

from ..backend.namespaces import publish as _publish
from . import constraints as constraints
from .bernoulli import *
from .beta import *
from .binomial import *
from .categorical import *
from .cauchy import *
from .chi2 import *
from .derived.continuous_bernoulli import *
from .derived.half import *
from .derived.negative_binomial import *
from .derived.relaxed import RelaxedBernoulli as RelaxedBernoulli
from .derived.relaxed import RelaxedOneHotCategorical as RelaxedOneHotCategorical
from .dirichlet import *
from .distribution import *
from .exponential import *
from .gamma import *
from .geometric import *
from .gumbel import *
from .independent import *
from .kl import *
from .laplace import *
from .log_normal import *
from .mixture_same_family import *
from .multinomial import *
from .multivariate_normal import *
from .normal import *
from .one_hot_categorical import *
from .poisson import *
from .studentT import *
from .transformed_distribution import *
from .transforms import *
from .uniform import *

# PyTorch has a module for each distribution.
_DERIVED = {
    "continuous_bernoulli": "distributions.derived.continuous_bernoulli",
    "half_cauchy": "distributions.derived.half",
    "half_normal": "distributions.derived.half",
    "negative_binomial": "distributions.derived.negative_binomial",
    "relaxed_bernoulli": "distributions.derived.relaxed",
    "relaxed_categorical": "distributions.derived.relaxed",
}

_publish(__name__, {"constraints": "distributions.constraints", **_DERIVED})
