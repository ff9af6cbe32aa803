import sys

import numpy as np
import pytest

import minitorch
from minitorch.serialization import DamagedCheckpointError, UnsupportedCheckpointError
from minitorch.serialization.safetensors import load_file, save_file
from tests.oracle import assert_same


@pytest.fixture
def path(tmp_path):
    pytest.importorskip("safetensors")
    return tmp_path / "model.safetensors"


def tensors(framework):
    grid = framework.arange(6.0).reshape(2, 3)
    return {
        "bool": grid > 2,
        "complex": grid * 1j,
        "empty": grid[:0].half(),
        "repeated": grid[0].expand(2, 3),
        "scalar": framework.tensor(3),
        "turned": grid.t(),
        "weight": framework.nn.Parameter(grid),
    }


def test_round_trip(path, device):
    save_file({name: tensor.to(device) for name, tensor in tensors(minitorch).items()}, path)
    copies = load_file(path, device)
    assert_same(copies, tensors(minitorch))
    assert copies["scalar"].add_(1).item() == 4 and copies["scalar"].device.type == minitorch.device(device).type


def test_both_ways_with_pytorch(path, torch):
    pytest.importorskip("ml_dtypes")
    import safetensors.torch

    ours, theirs = (tensors(each) | {"x": each.tensor([1.5, -3]).bfloat16()} for each in (minitorch, torch))
    save_file(ours, path, {"format": "pt"})
    assert_same(ours, dict(sorted(safetensors.torch.load_file(path).items())))
    with safetensors.safe_open(path, "np") as file:
        assert file.metadata() == {"format": "pt"}
    other = path.with_name("other.safetensors")
    safetensors.torch.save_file({name: tensor.clone().contiguous() for name, tensor in theirs.items()}, other)
    assert_same(load_file(other), theirs)


@pytest.mark.parametrize(
    "contents", [{"__metadata__": minitorch.ones(1)}, {"a": 3}, {"a": minitorch.tensor(["x"])}, minitorch.ones(1)]
)
def test_what_the_format_cannot_hold_is_refused(path, contents):
    with pytest.raises(ValueError, match=r"__metadata__|cannot hold 'a'|dict of tensors"):
        save_file(contents, path)
    assert not path.exists()


def test_bad_files(path):
    import safetensors.numpy

    safetensors.numpy.save_file({"wide": np.ones(2, np.uint64)}, path)
    with pytest.raises(UnsupportedCheckpointError, match=r"'wide'.*U64"):
        load_file(path)
    path.write_bytes(path.read_bytes()[:-1])
    with pytest.raises(DamagedCheckpointError, match=r"model\.safetensors"):
        load_file(path)


def test_the_missing_extra_is_named(monkeypatch):
    monkeypatch.setitem(sys.modules, "safetensors", None)
    with pytest.raises(ModuleNotFoundError, match=r"pip install.*\[safetensors\]"):
        load_file("model.safetensors")
