"""Checkpoints that are damaged, foreign or ill-meant, and saves that fail or are killed."""

import collections
import io
import os
import pickle
import random
import stat
import subprocess
import sys
import time
import zipfile

import numpy as np
import pytest

import minitorch
from minitorch import serialization
from minitorch.serialization import (
    CheckpointError,
    DamagedCheckpointError,
    NotACheckpointError,
    TruncatedCheckpointError,
    UnsafeCheckpointError,
    UnsupportedCheckpointError,
    atomic_write,
    rebuild,
)
from tests.checkpoints import FIXTURES, loaded, record, rezipped, sample, saved

LEGACY = (FIXTURES / "checkpoint_pytorch_legacy.pt").read_bytes()
KILLS = int(os.environ.get("MINITORCH_TEST_KILLS", "3"))
posix = pytest.mark.skipif(os.name != "posix", reason="needs POSIX links and permissions")


class Call:
    """Pickles as any call at all."""

    def __init__(self, *recipe):
        self.recipe = recipe

    def __reduce__(self):
        return self.recipe


class Settings:
    def __init__(self):
        self.rate = 0.1


def corrupted(data, seed):
    rng, data = random.Random(seed), bytearray(data)
    at, length = rng.randrange(len(data)), rng.choice([1, 2, 4, 8, 64])
    match seed % 6:
        case 0:
            data[at] ^= 1 << rng.randrange(8)
        case 1:
            data[at : at + length] = rng.randbytes(length)
        case 2:
            data[at : at + length] = rng.choice([b"\0", b"\xff"]) * length
        case 3:
            del data[at : at + length]
        case 4:
            data[at:at] = rng.randbytes(length)
        case 5:
            del data[at:]
    return bytes(data)


def everything():
    structures = minitorch.load(FIXTURES / "checkpoint_version1_structures.pt")
    return saved([sample(minitorch), structures])


def test_a_corrupted_file_is_refused_or_loads_unchanged():
    data, refusals = everything(), collections.Counter()
    for seed in range(1000):
        try:
            contents = loaded(corrupted(data, seed))
        except CheckpointError as error:
            refusals[type(error)] += 1
        else:  # the damage fell on padding, or on a field that nothing reads
            assert saved(contents) == data, seed
    assert refusals[DamagedCheckpointError] > 500 and refusals[TruncatedCheckpointError] > 150


@pytest.mark.parametrize("layout", ["zip", "legacy"])
def test_corruption_that_no_checksum_reveals_raises_only_documented_errors(layout):
    data, refused = everything(), 0
    pickled = record(data, "data.pkl")
    for seed in range(300):
        try:
            loaded(
                rezipped(data, {"data.pkl": corrupted(pickled, seed)}) if layout == "zip" else corrupted(LEGACY, seed)
            )
        except CheckpointError:
            refused += 1
    assert refused > 200


@pytest.mark.parametrize("name", ["version1", "pytorch_legacy"])
def test_every_truncation_is_called_one(name):
    data = (FIXTURES / f"checkpoint_{name}.pt").read_bytes()
    for length in [*range(20), *range(20, len(data), 7), len(data) - 1]:
        with pytest.raises(TruncatedCheckpointError):
            loaded(data[:length])


@pytest.mark.parametrize(
    ("data", "words"),
    [
        (b"version https://git-lfs.github.com/spec/v1\n", "git lfs pull"),
        (b"\n<!DOCTYPE html>", "web page"),
        (b'\x08\0\0\0\0\0\0\0{"a":{}}', "safetensors"),
        (pickle.dumps({"a": 1}), "plain pickle"),
        (b"epoch,loss\n", "begins with b'epoch,loss"),
    ],
)
def test_a_foreign_file_is_named(tmp_path, data, words):
    (tmp_path / "model.pt").write_bytes(data)
    with pytest.raises(NotACheckpointError, match=rf"model\.pt.*{words}"):
        minitorch.load(tmp_path / "model.pt")


def test_another_zip_file_is_named():
    buffer = io.BytesIO()
    np.savez(buffer, weights=np.ones(2))
    with pytest.raises(NotACheckpointError, match=r"weights\.npy"):
        loaded(buffer.getvalue())


@pytest.mark.parametrize(
    ("changes", "error", "words"),
    [
        ({".minitorch_version": b"2\n"}, UnsupportedCheckpointError, "version 2.*Upgrade"),
        ({"version": b"11\n"}, UnsupportedCheckpointError, "version 11"),
        ({"constants.pkl": b""}, UnsupportedCheckpointError, "TorchScript"),
        ({".minitorch_version": b"one"}, DamagedCheckpointError, "not a number"),
        ({"byteorder": b"middle"}, DamagedCheckpointError, "byte order"),
        ({"data/0": None}, DamagedCheckpointError, "storage '0' is missing"),
        ({"data/0": b"abcd"}, DamagedCheckpointError, "should have 8 bytes"),
    ],
)
def test_records_that_do_not_fit(changes, error, words):
    with pytest.raises(error, match=words):
        loaded(rezipped(saved(minitorch.ones(2)), changes))


@pytest.mark.parametrize("mmap", [False, True])
def test_a_flipped_bit_in_a_tensor_fails_its_checksum(tmp_path, mmap):
    (tmp_path / "model.pt").write_bytes(
        saved(minitorch.tensor(list(b"weights")).byte()).replace(b"weights", b"weighur")
    )
    with pytest.raises(DamagedCheckpointError, match="'data/0' fails its CRC"):
        minitorch.load(tmp_path / "model.pt", mmap=mmap)


def test_one_blank_checksum_does_not_turn_checking_off():
    data = saved(minitorch.tensor(list(b"weights")).byte())
    checksum = zipfile.ZipFile(io.BytesIO(data)).getinfo("archive/data/0").CRC.to_bytes(4, "little")
    with pytest.raises(DamagedCheckpointError, match="'data/0' fails its CRC"):
        loaded(data.replace(checksum, bytes(4)))


def test_two_checkpoints_in_one_file_are_not_confused():
    with pytest.raises(DamagedCheckpointError, match="joined"):
        loaded(saved(1) + saved(2))


def test_a_huge_storage_is_refused_before_it_is_allocated():
    data = saved(minitorch.ones(77))
    claim = record(data, "data.pkl").replace((77).to_bytes(8, "little"), (2**55).to_bytes(8, "little"))
    with pytest.raises(DamagedCheckpointError, match="but has 308"):
        loaded(rezipped(data, {"data.pkl": claim}, zipfile.ZIP_DEFLATED))


@pytest.mark.parametrize(
    "layout",
    [(0, (5,), (1,)), (1, (4,), (1,)), (0, (2, 2), (3, 1)), (-1, (1,), (1,)), (3, (2,), (-1,)), (0, (-1,), (1,)),
     (0, (2**62, 4), (4, 1)), (0, (2,), (1, 1)), (0, (2.0,), (1,)), (4, (), ())],
)  # fmt: skip
def test_a_tensor_cannot_reach_outside_its_storage(layout):
    assert loaded(saved(Call(rebuild.dense, (minitorch.ones(4), 0, (2, 2), (2, 1))))).shape == (2, 2)
    with pytest.raises(DamagedCheckpointError, match="a tensor"):
        loaded(saved(Call(rebuild.dense, (minitorch.ones(4), *layout))))


def test_structures_are_checked():
    one, endless = minitorch.ones(1), minitorch.zeros(1, dtype=minitorch.int64).expand(2**40)
    cases = [
        ("wrong number", Call(rebuild.strings, (["a"], (2**40,)))),
        ("other than strings", Call(rebuild.strings, ([1], (1,)))),
        ("cannot be rebuilt", Call(rebuild.ragged, (one, minitorch.tensor([0, 5])))),
        ("positions are claimed", Call(rebuild.ragged, (one, endless))),
        ("outside its shape", Call(rebuild.sparse, (minitorch.sparse_coo, (minitorch.tensor([[2]]), one, (2,))))),
        ("has values of shape", Call(rebuild.sparse, (minitorch.sparse_coo, (minitorch.tensor([[0, 1]]), one, (2,))))),
        ("internals", Call(rebuild.parameter_with_attributes, (one, True, None, {"_array": 1}))),
        ("not those of a tensor", Call(rebuild.subclass, (bytearray, minitorch.Tensor, (2**50,), {}))),
        ("other than its elements", Call(bytearray, (2**50,))),
        ("other than its elements", Call(set, (endless,))),
    ]
    for words, obj in cases:
        with pytest.raises(DamagedCheckpointError, match=words):
            loaded(saved(obj))


def test_no_code_runs_unless_asked(tmp_path, monkeypatch):
    marker = tmp_path / "ran"
    data = saved(Call(os.makedirs, (str(marker), 0o777, True)))
    with pytest.raises(UnsafeCheckpointError, match=r"os\.makedirs"):
        loaded(data)
    monkeypatch.setenv("TORCH_FORCE_NO_WEIGHTS_ONLY_LOAD", "1")
    with pytest.raises(pickle.UnpicklingError):
        loaded(data, weights_only=True)
    assert not marker.exists()
    loaded(data)
    assert marker.exists()
    monkeypatch.delenv("TORCH_FORCE_NO_WEIGHTS_ONLY_LOAD")
    monkeypatch.setenv("TORCH_FORCE_WEIGHTS_ONLY_LOAD", "yes")
    with pytest.raises(UnsafeCheckpointError):
        loaded(data, weights_only=False)


@pytest.mark.parametrize(
    "program",
    [
        b"ctorch\nfloat32\n}X\x08\0\0\0itemsizeK\x01sb.",  # float32.itemsize = 1
        b"ctorch\nTensor\nK\x01\x85R.",  # Tensor(1)
        b"ctorch\nTensor\n)\x81.",  # Tensor.__new__(Tensor)
        b"(K\x01i__builtin__\nbytearray\n.",  # a call by the INST instruction
        b"ctorch\nload\n.",
        b"cminitorch.serialization.rebuild\nwrap\n.",
    ],
)
def test_what_is_allowed_cannot_be_misused(program):
    with pytest.raises(UnsafeCheckpointError):
        loaded(rezipped(saved(0), {"data.pkl": b"\x80\x02" + program}))


def test_the_allow_list_grows_and_shrinks():
    data = saved(Settings())
    serialization.add_safe_globals([Settings])
    try:
        with serialization.safe_globals([Settings]):
            assert serialization.get_safe_globals() == [Settings]
        assert loaded(data).rate == 0.1
    finally:
        serialization.clear_safe_globals()
    with serialization.safe_globals([(Call, f"{__name__}.Settings")]):
        assert type(loaded(data)) is Call
    with pytest.raises(UnsafeCheckpointError, match=r"add_safe_globals\(\[Settings\]\)"):
        loaded(data)
    with pytest.raises(TypeError, match="square brackets"):
        serialization.add_safe_globals(Settings)


def test_a_missing_class_raises_what_python_would(monkeypatch):
    data = saved(Settings())
    monkeypatch.delitem(globals(), "Settings")
    with pytest.raises(AttributeError, match="Settings"):
        loaded(data, weights_only=False)


def test_a_failed_save_leaves_the_old_file_and_nothing_else(tmp_path, monkeypatch):
    def full_disk(descriptor):
        raise OSError("No space left on device")

    path = tmp_path / "model.pt"
    minitorch.save("old", path)
    with pytest.raises(TypeError, match="generator"):
        minitorch.save([minitorch.ones(2), (n for n in "ab")], path)
    with pytest.raises(KeyboardInterrupt), atomic_write(path) as file:
        file.write(b"half")
        raise KeyboardInterrupt
    monkeypatch.setattr(os, "fsync", full_disk)
    with pytest.raises(OSError, match="No space"):
        minitorch.save("new", path)
    assert minitorch.load(path) == "old" and os.listdir(tmp_path) == ["model.pt"]


def test_a_missing_folder(tmp_path):
    for error in (RuntimeError, FileNotFoundError):
        with pytest.raises(error, match="absent does not exist"):
            minitorch.save(1, tmp_path / "absent" / "model.pt")


@posix
def test_links_and_permissions_are_kept(tmp_path):
    real, link, plain = tmp_path / "real.pt", tmp_path / "latest.pt", tmp_path / "plain"
    link.symlink_to("real.pt")
    plain.touch()
    minitorch.save(1, link)
    assert real.stat().st_mode == plain.stat().st_mode
    real.chmod(0o640)
    minitorch.save(2, link)
    assert link.is_symlink() and minitorch.load(real) == 2 and stat.S_IMODE(real.stat().st_mode) == 0o640


def test_a_protected_file_is_not_replaced(tmp_path, monkeypatch):
    minitorch.save(1, tmp_path / "model.pt")
    monkeypatch.setattr(os, "access", lambda path, mode: False)  # chmod would not stop root
    with pytest.raises(PermissionError):
        minitorch.save(2, tmp_path / "model.pt")
    assert minitorch.load(tmp_path / "model.pt") == 1


@posix
def test_a_pipe_is_written_and_not_replaced(tmp_path):
    os.mkfifo(tmp_path / "pipe")
    with open(os.open(tmp_path / "pipe", os.O_RDONLY | os.O_NONBLOCK), "rb") as reader:
        minitorch.save(1, tmp_path / "pipe")
        assert reader.read() == saved(1)


SAVE_FOREVER = """
import itertools, sys, minitorch
for step in itertools.count():
    minitorch.save({"step": step, "weights": minitorch.full((2**20,), step)}, sys.argv[1])
    print(step, flush=True)
"""


def test_a_killed_save_loses_nothing(tmp_path):
    path, rng = tmp_path / "model.pt", random.Random(0)
    interrupted = 0
    for attempt in range(10 * KILLS + 30):
        command = [sys.executable, "-c", SAVE_FOREVER, path]
        with subprocess.Popen(command, stdout=subprocess.PIPE, cwd=FIXTURES.parents[1]) as process:
            first = process.stdout.readline()
            time.sleep(rng.uniform(0, 0.05))
            process.kill()
            finished = int((first + process.stdout.read()).split()[-1])
        contents = minitorch.load(path)
        assert contents["step"] in (finished, finished + 1), attempt
        assert bool((contents["weights"] == contents["step"]).all())
        for leftover in tmp_path.glob(".model.pt.*.tmp"):  # the sign that the kill fell inside a save
            leftover.unlink()
            interrupted += 1
        if interrupted == KILLS:
            break
    assert interrupted == KILLS
