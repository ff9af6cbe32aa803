import tracemalloc

import numpy as np
import pytest

import minitorch
from minitorch.backend.pool import Pool
from minitorch.backend.pool import pool as shared_pool
from minitorch.kernels.dispatch import Kernel
from minitorch.nn import functional as F

FLOAT = np.dtype(np.float32)


def test_an_array_is_reused_once_it_is_dropped():
    pool = Pool(1000)
    address = pool.take((10,), FLOAT).ctypes.data
    spoiler = np.empty(10, FLOAT)
    assert pool.take((10,), FLOAT).ctypes.data == address != spoiler.ctypes.data


@pytest.mark.parametrize("keep", [lambda x: x, lambda x: x[2:][::2], memoryview, np.from_dlpack, minitorch.from_numpy])
def test_an_array_is_never_handed_out_while_anything_uses_it(keep):
    pool = Pool(1000)
    kept = keep(pool.take((10,), FLOAT))
    assert not np.shares_memory(pool.take((10,), FLOAT), np.asarray(kept))


def test_the_pool_is_bounded():
    pool = Pool(1000)
    in_use = [pool.take((size % 50,), FLOAT) for size in range(200)]
    assert sum(array.nbytes for shelf in pool.shelves.values() for array in shelf) == pool.held <= 1000
    assert len(set(map(id, in_use))) == 200


@pytest.mark.parametrize(
    "operation",
    [
        lambda n: F.layer_norm(minitorch.ones(1, 200_000 + n, requires_grad=True), [200_000 + n]).sum().backward(),
        lambda n: F.interpolate(minitorch.ones(1, 1, 20_000 + n), scale_factor=2, mode="linear"),
        lambda n: F.interpolate(minitorch.ones(1, 1, 200 + n), size=1000, mode="linear"),
    ],
)
def test_little_is_kept_outside_the_pool(operation, monkeypatch):
    monkeypatch.setattr(Kernel, "enabled", False)
    operation(0)
    tracemalloc.start()
    try:
        for n in range(1, 5):
            operation(n)
        shared_pool.clear()
        kept, _ = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
    assert kept < 2**20
