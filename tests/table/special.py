import numpy as np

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
    *special("xlog1py", "ab,b", domain=positive),
]
