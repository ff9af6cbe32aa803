"""What the tests of checkpoints share."""

import collections
import io
import zipfile
from pathlib import Path

import minitorch
from tests.oracle import assert_same

FIXTURES = Path(__file__).parent / "fixtures"


def sample(framework):
    """The contents of the fixtures, which were saved from this and must never be written again."""
    grid = framework.arange(12.0).reshape(3, 4)
    state = collections.OrderedDict(weight=grid, column=grid[:, 1], turned=grid.t())
    state._metadata = {"": {"version": 1}}
    return {
        "model": state,
        "parameter": framework.nn.Parameter(framework.tensor([0.5, -1.5], dtype=framework.float64)),
        "others": [framework.tensor(7), framework.tensor([True, False]), framework.zeros(0, 2).half()],
        "plain": (None, True, 2**70, 1.5, 2j, "naïve", b"\x00\xff", bytearray(b"ab"), {"a", "b"}, {1: [2]}),
        "shape": grid.shape,
    }


def assert_is_sample(loaded, framework=minitorch):
    assert_same(*((loaded, sample(minitorch)) if framework is minitorch else (sample(minitorch), loaded)))
    assert type(loaded["shape"]) is framework.Size
    assert type(loaded["parameter"]) is framework.nn.Parameter and loaded["parameter"].requires_grad
    state = loaded["model"]
    assert state._metadata == {"": {"version": 1}}
    assert state["turned"].stride() == (1, 4)
    state["column"].zero_()
    assert state["weight"][:, 1].tolist() == state["turned"][1].tolist() == [0, 0, 0]


def saved(obj, framework=minitorch, **options):
    buffer = io.BytesIO()
    framework.save(obj, buffer, **options)
    return buffer.getvalue()


def loaded(data, framework=minitorch, **options):
    return framework.load(io.BytesIO(data), **options)


def rezipped(data, changes=(), compression=zipfile.ZIP_STORED):
    """A checkpoint with some records replaced, or with None removed, and checksums that fit."""
    source, buffer = zipfile.ZipFile(io.BytesIO(data)), io.BytesIO()
    records = {name.partition("/")[2]: source.read(name) for name in source.namelist()} | dict(changes)
    with zipfile.ZipFile(buffer, "w", compression) as target:
        for name, contents in records.items():
            if contents is not None:
                target.writestr(f"model/{name}", contents)
    return buffer.getvalue()


def record(data, name):
    return zipfile.ZipFile(io.BytesIO(data)).read(f"archive/{name}")
