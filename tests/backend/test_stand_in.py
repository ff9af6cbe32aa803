"""The stand-in for CuPy catches planted mistakes, and accepts nothing that the real package lacks."""

import importlib
import inspect
import types

import numpy as np
import pytest

from .. import stand_in
from ..one_liners import each
from ..stand_in import signatures

MODULES = stand_in.build()
cupy = MODULES["cupy"]


@each("""
    x + np.ones(3)
    x + np.ones(())
    x * [1, 2, 3]
    np.asarray(x)
    np.ascontiguousarray(x)
    np.concatenate([x, np.ones(3)])
    np.insert(x, 0, 1)
    np.linalg.vector_norm(x)
    np.ones(3, like=x)
    np.add(x, x, where=x > 0)
    x.sum(initial=1)
    np.maximum.accumulate(x)
    np.add.at(x > 0, x.astype(int), True)
    np.add.at(x, (x.astype(int),), x)
    np.maximum.at(x, x.astype(int), x)
    np.zeros_like(x, shape=())
    x.astype(object)
    cuda.Device(1).use() or x + 1
""")
def test_refuses(line):
    x = cupy.ones(3)
    with cupy.cuda.Device(0), pytest.raises(signatures.Refused):
        eval(line, {"np": np, "x": x, "cuda": cupy.cuda})


def test_has_cupys_silent_differences():
    x = cupy.arange(3.0)
    assert isinstance(x.sum(), cupy.ndarray) and isinstance(x[0], cupy.ndarray)
    assert x[cupy.asarray([4, -5])].tolist() == [1, 1]
    assert np.isnan(np.linalg.inv(cupy.ones((2, 2)))).all()
    assert cupy.lib.stride_tricks.as_strided(x, (2,), (0,)).base is None
    assert (x // 0.1).tolist() == [0, 10, 20]
    np.maximum.at(x := x.astype(np.float32), cupy.asarray([1]), np.nan)
    assert x[1] == 1


@pytest.fixture(scope="module")
def real():
    return pytest.importorskip("cupy")


def overreach(known, real):
    """The lines of a record that say something other than the real package does."""
    described = signatures.describe(real)
    return [name for name in known if known[name] != described.get(name)]


def missing(ours, theirs):
    """The public names in a module or class of the stand-in, at any depth, that the real one lacks."""
    for name, member in vars(ours).items():
        if not name.startswith("_"):
            if not hasattr(theirs, name):
                yield name
            elif inspect.ismodule(member) or inspect.isclass(member):
                yield from missing(member, getattr(theirs, name))


def test_every_name_and_keyword_that_it_accepts_is_cupys(real):
    assert overreach(signatures.KNOWN, real) == []
    assert [name for module, ours in MODULES.items() for name in missing(ours, importlib.import_module(module))] == []
    assert list(missing(type(cupy.get_default_memory_pool()), real.cuda.MemoryPool)) == []
    assert hasattr(real.ndarray, "_set_shape_and_strides")


def test_a_planted_name_or_keyword_is_found(real):
    planted = {"insert": ["arr"], "sum": [*signatures.KNOWN["sum"], "where"]}
    assert set(overreach(signatures.KNOWN | planted, real)) == {"insert", "sum"}
    ours = types.SimpleNamespace(ndarray=type("ndarray", (), {"setflags": None, "sum": None}))
    assert list(missing(ours, real)) == ["setflags"]
