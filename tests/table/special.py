import numpy as np

import minitorch

from . import Row, inside_unit, positive
from .elementwise import above_one, rows


def probability(values):
    return 0.5 + inside_unit(values) / 2


def special(names, shapes="ab", **options):
    def row(name):
        return Row(f"special.{name}", shapes, lambda t, *xs: getattr(t.special, name)(*xs), **options)

    return [row(name) for name in names.split()]


def fixed_first(name, function):
    """A row for a function that has no derivative for its first operand."""
    return Row(
        name,
        "ab",
        lambda t, x: function(t)(t.tensor(np.array([1.5, 2, 7]), dtype=x.dtype, device=x.device), x),
        positive,
    )


ROWS = [
    *rows("erf erfc lgamma digamma i0", "ab"),
    *rows("logaddexp logaddexp2", "ab,b"),
    Row("erfinv", "ab", domain=inside_unit),
    Row("logit", "ab", domain=probability),
    Row("logit with eps", "ab", lambda t, x: x.logit(0.25), domain=probability),
    Row("polygamma", "ab", lambda t, x: (t.polygamma(0, x), t.polygamma(1, x), x.polygamma(2)), domain=positive),
    Row("mvlgamma", "ab", lambda t, x: t.mvlgamma(x, 3), domain=lambda values: above_one(values) + 1),
    Row("xlogy", "ab,b", domain=positive),
    Row("xlogy with numbers", "ab", lambda t, x: (t.xlogy(2, x), t.xlogy(x, 3)), domain=positive),
    fixed_first("igamma", lambda t: t.igamma),
    fixed_first("igammac", lambda t: t.igammac),
    Row("special.zeta", "ab", lambda t, x: t.special.zeta(3, x), domain=positive),
    *special("erfcx log_ndtr i0e i1 i1e"),
    *special("ndtr", named=False),
    *special("ndtri entr", domain=probability),
    *special("expit psi gammaln"),
    Row("special.multigammaln", "ab", lambda t, x: t.special.multigammaln(x, 2), domain=above_one),
    fixed_first("special.gammainc", lambda t: t.special.gammainc),
    fixed_first("special.gammaincc", lambda t: t.special.gammaincc),
    # These have no gradient, so they get integers. `test_special.py` checks them in float64.
    *special("airy_ai bessel_j0 bessel_j1 spherical_bessel_j0 modified_bessel_i0 modified_bessel_i1", dtype="int64"),
    *special("bessel_y0 bessel_y1 modified_bessel_k0 modified_bessel_k1", dtype="int64"),
    *special("scaled_modified_bessel_k0 scaled_modified_bessel_k1", dtype="int64"),
    *special(" ".join(name for name in minitorch.special.__all__ if "polynomial" in name), "ab,b", dtype="int64"),
    *special("xlog1py", "ab,b", domain=positive),
]
