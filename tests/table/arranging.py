from . import Row


def assigned(x, key, value):
    x = x.clone()
    x[key] = value
    return x


ROWS = [
    Row("reshape", "abc", lambda t, x: x.reshape(-1, 4), named=False),
    Row("view", "ab", lambda t, x: x.contiguous().view(-1)),
    Row("flatten", "abc", lambda t, x: x.flatten(1), named=False),
    Row("unsqueeze", "ab", lambda t, x: x.unsqueeze(-1)),
    Row("squeeze", "a1b"),
    Row("permute", "abc", lambda t, x: x.permute(2, 0, 1)),
    Row("transpose", "abc", lambda t, x: x.transpose(0, -1)),
    Row("t", "ab"),
    Row("expand", "a1", lambda t, x: x.expand(3, -1, 4)),
    Row("clone", "ab"),
    Row("contiguous", "ab", lambda t, x: x.t().contiguous()),
    Row("cat", "ab,ac", lambda t, x, y: t.cat([x, y, x], 1), complex=True),
    Row("stack", "ab,ab", lambda t, x, y: t.stack([x, y], -1)),
    Row("split", "ad", lambda t, x: x.split(2, -1)),
    Row("__getitem__ of a slice", "abc", lambda t, x: x[:, 1, ::2], complex=True),
    Row("__getitem__ of repeated positions", "abc", lambda t, x: x[:, [2, 0, 2], 1], complex=True),
    Row("__getitem__ of a mask", "ab", lambda t, x: x[x > 0]),
    Row("__setitem__ of a slice", "abc,c", lambda t, x, y: assigned(x, (slice(None), 1), y)),
    Row("__setitem__ of positions", "ab,a1", lambda t, x, y: assigned(x, (slice(None), [2, 0]), y)),
    Row("copy_", "ab,b", lambda t, x, y: x.clone().copy_(y)),
    Row("fill_", "ab", lambda t, x: x.clone().fill_(2)),
    Row("zero_", "ab", lambda t, x: x.clone().zero_()),
]
