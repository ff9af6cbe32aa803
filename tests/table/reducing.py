import numpy as np

from . import Row, positive


def coarse(values):
    """Few distinct values, so that some repeat."""
    return np.round(values / 2)


def tensor_like(t, x, data):
    return t.tensor(data, dtype=x.dtype, device=x.device)


def method(name, *args, **options):
    return lambda t, *inputs: getattr(inputs[0], name)(*inputs[1:], *args, **options)


def call(name, shapes, *args, row=None, **options):
    """A row for the function `name`, with further arguments."""
    remark = " ".join([*map(str, args), *(f"{key}={value}" for key, value in options.items())])
    return Row(f"{name} {remark}", shapes, lambda t, *xs: getattr(t, name)(*xs, *args, **options), **row or {})


COMPLEX, UNNAMED = {"complex": True}, {"named": False}

ROWS = [
    *(Row(name, "ab", complex=True) for name in ("sum", "mean", "prod", "var", "std", "norm", "var_mean", "std_mean")),
    *(Row(name, "ab") for name in ("nansum", "nanmean", "all", "any", "count_nonzero", "median", "nanmedian")),
    *(Row(name, "ab") for name in ("max", "min", "amax", "amin", "aminmax", "argmax", "argmin")),
    *(Row(name, "ab") for name in ("sort", "argsort", "msort", "mode")),
    Row("sum over dims", "abc", lambda t, x: x.sum((0, -1))),
    Row("mean keeping a dim", "abc", lambda t, x: x.mean(axis=0, keepdims=True)),
    *(call(name, "abc", 1, True) for name in ("max", "min", "argmax", "all", "median", "prod", "nanmean")),
    *(call(name, "abc", 0) for name in ("max", "argmin", "any", "nanmedian", "cummax", "cummin", "softmax")),
    *(call(name, "abc", (0, 2)) for name in ("amax", "count_nonzero", "nansum")),
    *(call(name, "ad", -1, row=COMPLEX) for name in ("cumsum", "cumprod", "logsumexp")),
    *(call(name, "ad", -1) for name in ("logcumsumexp", "log_softmax")),
    *(Row(f"{name} of two", "ab,b") for name in ("max", "min")),
    Row("cumsum_", "ab", lambda t, x: x.clone().cumsum_(1)),
    Row("cumprod_", "ab", lambda t, x: x.clone().cumprod_(1)),
    Row("prod with zeros", "ad", lambda t, x: (x * (x > 0)).prod(1)),
    Row("cumprod with zeros", "ad", lambda t, x: (x * (x > 0)).cumprod(1)),
    call("aminmax", "ab", dim=0, keepdim=True),
    call("var", "abc", (0, 2), False, True),
    call("std", "abc", 1, correction=0.5),
    call("var_mean", "ab", False),
    call("quantile", "ad", 0.3),
    call("nanquantile", "ad", 0.6, 1, True, interpolation="midpoint", row=UNNAMED),
    Row("quantile at several", "ad", lambda t, x: x.quantile(tensor_like(t, x, [0.1, 0.8]), 1), named=False),
    Row("cov", "bd", complex=True),
    Row(
        "cov with weights",
        "bc,c",
        lambda t, x, w: x.cov(fweights=t.tensor([1, 2, 0, 3], device=x.device), aweights=w),
        domain=positive,
    ),
    Row("corrcoef", "bd"),
    Row("diff", "ad", complex=True),
    Row("stft", "ae,b", lambda t, x, w: t.stft(x, 4, 2, 3, w, return_complex=True), named=False),
    Row("stft uncentred", "e,c", lambda t, x, w: x.stft(4, 1, 4, w, False, "constant", True, False, False)),
    Row("istft", "bd,bd,c", lambda t, x, y, w: t.istft(t.complex(x, y), 4, 2, window=w), positive, named=False),
    Row("gradient", "bd", lambda t, x: t.gradient(x, spacing=0.5, dim=-1), named=False),
    Row("gradient", "d", lambda t, x: t.gradient(x, spacing=[(x * x + 1).cumsum(0)], edge_order=2), named=False),
    Row("diff twice, extended", "ab,ab", lambda t, x, y: x.diff(2, 0, prepend=y, append=y)),
    *(
        Row(name, "ad,d", lambda t, y, x, name=name: getattr(t, name)(y, x.msort()), named=False)
        for name in ("trapezoid", "trapz", "cumulative_trapezoid")
    ),
    call("trapezoid", "adb", dx=0.5, dim=1, row=UNNAMED),
    call("sort", "da", dim=0, descending=True, stable=True),
    Row("topk", "ad", lambda t, x: x.topk(2).values),
    Row("topk smallest", "ad", lambda t, x: x.topk(1, 0, largest=False).values),
    Row("kthvalue", "ad", lambda t, x: x.kthvalue(2).values),
    Row("searchsorted", "ad,ab", lambda t, rows, x: t.searchsorted(rows, x, sorter=rows.argsort(), side="right")),
    Row("bucketize", "ab,d", lambda t, x, edges: t.bucketize(x, edges.msort(), out_int32=True)),
    *(
        call(name, shapes, return_inverse=True, return_counts=True, dim=dim, row={"dtype": "int64", "domain": coarse})
        for name in ("unique", "unique_consecutive")
        for shapes, dim in (("ad", None), ("ea", 0))
    ),
    Row("bincount", "e", method("bincount", minlength=3), domain=np.abs, dtype="int64"),
    Row("bincount with weights", "e,e", domain=np.abs, dtype="int64"),
    Row("histc", "de", lambda t, x: x.detach().histc(4, -1, 1)),
    Row("histogram", "de", lambda t, x: x.detach().histogram(4, range=(-1, 1))),
    Row("histogramdd", "ea", lambda t, x: t.histogramdd(x.detach(), [3, 2], range=[-1, 1, -2, 2], density=True).hist),
    *(call("norm", "abc", p, (0, 2), row=COMPLEX) for p in (0, 1, 3, 0.5, -1, np.inf, -np.inf)),
    call("norm", "abc", "nuc", (2, 0), True, row=UNNAMED),
    call("dist", "ab,b", 3),
    *(call("cdist", "abc,dc", p, row=UNNAMED) for p in (1, 2, 3, np.inf)),
    call("cdist", "bc,dc", compute_mode="use_mm_for_euclid_dist", row=UNNAMED),
    call("renorm", "cb", 2, 0, 1.2),
    Row("renorm_", "cb", lambda t, x: x.clone().renorm_(1, 1, 2.5)),
]
