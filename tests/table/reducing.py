from . import Row

ROWS = [
    *(Row(name, "ab", complex=True) for name in ("sum", "mean")),
    Row("sum over dims", "abc", lambda t, x: x.sum((0, -1))),
    Row("mean keeping a dim", "abc", lambda t, x: x.mean(axis=0, keepdims=True)),
    Row("argmax", "ab", lambda t, x: x.argmax(-1)),
    Row("softmax", "ab", lambda t, x: x.softmax(0)),
    Row("log_softmax", "ab", lambda t, x: x.log_softmax(-1)),
]
