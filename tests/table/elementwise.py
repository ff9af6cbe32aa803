from . import Row, positive

ROWS = [
    *(Row(name, "ab,b", complex=True) for name in ("add", "sub", "mul", "div")),
    Row("add with alpha", "a1,b", lambda t, x, y: t.add(x, y, alpha=3)),
    Row("mul by a number", "ab", lambda t, x: 2.5 * x),
    Row("mul_", "ab,b", lambda t, x, y: x.clone().mul_(y)),
    Row("pow", "ab,b", domain=positive),
    *(Row(name, "ab", complex=True) for name in ("neg", "exp", "sin", "cos", "tanh", "sigmoid")),
    *(Row(name, "ab", domain=positive) for name in ("log", "sqrt")),
    Row("relu", "ab"),
    *(Row(name, "ab,b") for name in ("eq", "ne", "lt", "le", "gt", "ge")),
    *(Row(name, "ab,b", dtype="int64") for name in ("bitwise_and", "bitwise_or")),
    Row("bitwise_not", "ab", dtype="int64"),
    Row("where", "ab,b", lambda t, x, y: t.where(x > 0, x, y)),
]
