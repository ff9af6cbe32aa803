import warnings

import numpy as np

from . import Row, inside_unit, positive


def seeded(framework):
    return framework.Generator().manual_seed(3)


def draws(name, *args, shapes="ab", domain=positive):
    """A random function of the inputs. Its steps have no slope to measure, so the inputs are detached."""

    def call(t, *inputs):
        return getattr(t, name)(*(x.detach() for x in inputs), *args, generator=seeded(t))

    return Row(name, shapes, call, domain)


def fills(name, *args):
    return Row(name, "ab", lambda t, x: getattr(x.detach().clone(), name)(*args, generator=seeded(t)))


def factory(name, *args, **options):
    return Row(name, "", lambda t: getattr(t, name)(*args, **options))


def random_factory(name, *args):
    return Row(name, "", lambda t: getattr(t, name)(*args, generator=seeded(t)))


def method(name, *args):
    return Row(name, "ab", lambda t, x: getattr(x, name)(*args), domain=positive)


def narrowing(name):
    """A cast whose rounding would swamp finite differences."""
    return Row(name, "ab", lambda t, x: getattr(x.detach().round(), name)())


def fact(name):
    return Row(name, "ab", lambda t, x: t.tensor(getattr(x, name)()))


def quantized(name, read):
    def call(t):
        with warnings.catch_warnings(action="ignore"):
            return read(t, t.quantize_per_tensor(t.linspace(-9, 9, 20), 0.07, 3, t.qint8))

    return Row(name, "", call)


def closed_range(t):
    with warnings.catch_warnings(action="ignore"):
        return t.range(1, 4, 0.5)


ROWS = [
    factory("tensor", [[1, 2.5]]),
    factory("as_tensor", np.arange(3.0)),
    factory("asarray", [1, 2]),
    factory("from_numpy", np.eye(2)),
    factory("from_dlpack", np.eye(2)),
    factory("scalar_tensor", 2),
    factory("zeros", 2, 3),
    factory("ones", (2, 3)),
    factory("full", (2,), 7),
    factory("eye", 2, 3),
    factory("arange", 1, 2, 0.3),
    factory("linspace", -1, 2, 7),
    *(
        factory(f"{name}_window", *arguments)
        for name in ("bartlett", "blackman", "hamming", "hann", "kaiser")
        for arguments in [(6,), (5, False), (1,)]
    ),
    factory("logspace", -1, 2, 7, base=2),
    Row("range", "", closed_range),
    Row("empty", "", lambda t: t.empty(2, 3).fill_(1)),
    Row("empty_strided", "", lambda t: t.empty_strided((2, 3), (1, 2)).fill_(1)),
    Row("frombuffer", "", lambda t: t.frombuffer(bytearray(range(9)), dtype=t.int16, offset=2, count=3)),
    Row("zeros_like", "ab"),
    Row("ones_like", "ab"),
    Row("empty_like", "ab", lambda t, x: t.empty_like(x).fill_(1)),
    Row("full_like", "ab", lambda t, x: t.full_like(x, 3)),
    Row("new", "ab", lambda t, x: x.new([1, 0])),
    Row("new_empty", "ab", lambda t, x: x.new_empty(3).fill_(1)),
    method("new_zeros", 3),
    method("new_ones", (3, 1)),
    method("new_full", (2,), 1),
    method("new_tensor", [1, 0]),
    Row("to", "ab", lambda t, x: x.to(t.complex128)),
    Row("type", "ab", lambda t, x: x.type(t.complex128)),
    Row("type_as", "ab,b", lambda t, x, y: x.type_as(y)),
    Row("cpu", "ab", lambda t, x: (x * 2).cpu(), named=False),
    *map(method, ["bool", "byte", "char", "short", "int", "long", "double", "cdouble"]),
    *map(narrowing, ["half", "float", "cfloat"]),
    *map(fact, ["numel", "nelement", "element_size", "is_floating_point", "is_complex", "is_signed"]),
    Row("is_nonzero", "1", lambda t, x: t.tensor(x.is_nonzero())),
    Row("is_same_size", "ab,b", lambda t, x, y: t.tensor([x.is_same_size(y), x.is_same_size(x)])),
    random_factory("rand", 2, 3),
    random_factory("randn", 5, 7),
    random_factory("randint", -3, 9, (4,)),
    random_factory("randperm", 6),
    random_factory("normal", 1, 2, (3,)),
    draws("rand_like"),
    draws("randn_like"),
    draws("randint_like", 2),
    Row(
        "bernoulli",
        "ab",
        lambda t, x: t.bernoulli(x.detach().round() / 4, generator=seeded(t)),
        lambda x: abs(inside_unit(x)) * 3,
    ),
    Row("poisson", "ab", lambda t, x: t.poisson(x.detach(), generator=seeded(t)), positive),
    Row("binomial", "", lambda t: t.binomial(t.full((4,), 9.0), t.full((4,), 0.4), generator=seeded(t))),
    Row("multinomial", "ad", lambda t, x: t.multinomial(x, 3, generator=seeded(t)), positive),
    fills("uniform_", -1, 2),
    fills("normal_", 1, 2),
    fills("random_", 2),
    fills("bernoulli_", 0.3),
    fills("exponential_", 2),
    fills("geometric_", 0.3),
    fills("cauchy_"),
    fills("log_normal_"),
    quantized("quantize_per_tensor", lambda t, q: q[::2].int_repr()),
    quantized("int_repr", lambda t, q: t.int_repr(q)),
    quantized("dequantize", lambda t, q: t.dequantize(q)),
    quantized("q_scale", lambda t, q: t.tensor(t.q_scale(q))),
    quantized("q_zero_point", lambda t, q: t.tensor(t.q_zero_point(q))),
]
