"""Image transforms against torchvision's recorded results, and datasets from files made here."""

import functools
import gzip
import hashlib
import http.server
import importlib.metadata
import json
import os
import pickle
import struct
import tarfile
import threading

import numpy as np
import pytest

import minitorch
from minitorch import vision
from minitorch.vision import datasets
from minitorch.vision import transforms as T
from tests.recorded import vision_cases as cases

pytest.importorskip("PIL")
RECORDED = json.loads(cases.RECORD.read_text())
PIXELS = np.random.RandomState(0).randint(0, 256, (4, 32, 32, 3)).astype(np.uint8)
IMAGES = struct.pack(">4I", 0x803, 4, 32, 32) + PIXELS[..., 0].tobytes()
LABELS = struct.pack(">2I", 0x801, 4) + bytes([3, 1, 4, 1])
PILLOW = int(importlib.metadata.version("pillow").partition(".")[0])
TALL_TO_WIDE = "T.RandomResizedCrop((6, 9), (0.99, 1.0), (0.3, 0.4))"  # which Pillow rounded otherwise before 13


@pytest.mark.parametrize("line", cases.TRANSFORMS + cases.CALLS)
def test_transforms_give_what_torchvision_gave(line):
    found, expected = cases.outcome(line, minitorch, vision), RECORDED[line]
    assert (found["next"], found.get("repr")) == (expected["next"], expected.get("repr"))
    for (kind, total), (right_kind, right_total) in zip(found["results"], expected["results"], strict=True):
        if line == TALL_TO_WIDE and kind == right_kind and kind.startswith(("RGB", "L[")) and PILLOW < 13:
            continue
        slack = 2e-3 if "uint8" in kind else 2e-5  # a value halfway between two levels may round either way
        assert (kind, total) == (right_kind, pytest.approx(right_total, abs=slack))


@pytest.fixture
def site(tmp_path, monkeypatch):
    """The address at which `tmp_path` is served."""
    monkeypatch.setenv("no_proxy", "*")
    handler = functools.partial(http.server.SimpleHTTPRequestHandler, directory=tmp_path)
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}/"
        server.shutdown()


def test_mnist_is_downloaded_and_batches_equal_single_images(site, tmp_path, monkeypatch):
    files = {"images.gz": gzip.compress(IMAGES), "labels.gz": gzip.compress(LABELS)}
    for name, content in files.items():
        (tmp_path / name).write_bytes(content)
    monkeypatch.setattr(datasets.MNIST, "mirrors", [site])
    monkeypatch.setattr(datasets.MNIST, "resources", [(name, hashlib.md5(files[name]).hexdigest()) for name in files])
    plain = datasets.MNIST(tmp_path / "root", download=True)
    assert np.array_equal(plain[2][0], PIXELS[2, ..., 0])
    for start in ([T.ToTensor()], [T.v2.ToImage(), T.v2.ToDtype(minitorch.float32, scale=True)]):
        steps = T.Compose([*start, T.Normalize(0.1, 0.3), T.CenterCrop(5)])
        images, labels = next(iter(minitorch.utils.data.DataLoader(datasets.MNIST(plain.root, transform=steps), 4)))
        assert minitorch.equal(images, minitorch.stack([steps(image) for image, _ in plain]))
        assert labels.tolist() == [3, 1, 4, 1]


@pytest.mark.parametrize(
    ("content", "cause"),
    [(IMAGES[:-1], "holds 4,095"), (gzip.compress(IMAGES)[:99], "cut short"), (b"<html>", "not an IDX file")],
    ids=["short", "short gzip", "wrong"],
)
def test_a_bad_mnist_file_is_explained(tmp_path, content, cause):
    with pytest.raises(RuntimeError, match="download=True"):
        datasets.KMNIST(tmp_path)
    (tmp_path / "KMNIST/raw").mkdir(parents=True)
    (tmp_path / "KMNIST/raw/train-images-idx3-ubyte").write_bytes(content)
    with pytest.raises(RuntimeError, match=cause):
        datasets.KMNIST(tmp_path)


def test_cifar_unpacks_only_its_own_files_checks_them_and_runs_no_code(site, tmp_path, monkeypatch):
    rows = PIXELS.transpose(0, 3, 1, 2).reshape(4, -1)
    fields = {"data": rows, "fine_labels": [0, 1, 1, 0], "fine_label_names": ["apple", "bee"]}
    (tmp_path / "batch").write_bytes(pickle.dumps(fields, 2))
    with tarfile.open(tmp_path / "all.tgz", "w:gz") as archive:
        for name in ("train", "test", "meta", "../../escaped"):
            archive.add(tmp_path / "batch", f"cifar-100-python/{name}")
    monkeypatch.setattr(datasets.CIFAR100, "url", site + "all.tgz")
    monkeypatch.setattr(datasets.CIFAR100, "tgz_md5", hashlib.md5((tmp_path / "all.tgz").read_bytes()).hexdigest())
    md5s = dict.fromkeys(["train", "test", "meta"], hashlib.md5((tmp_path / "batch").read_bytes()).hexdigest())
    monkeypatch.setattr(datasets.CIFAR100, "_md5s", md5s)
    found = datasets.CIFAR100(tmp_path / "root", transform=T.ToTensor(), download=True)
    assert minitorch.equal(found[1][0], T.ToTensor()(PIXELS[1]))
    assert (found.targets, found.class_to_idx) == ([0, 1, 1, 0], {"apple": 0, "bee": 1})
    assert not (tmp_path / "escaped").exists()
    for name in ("train", "meta"):
        (tmp_path / "root/cifar-100-python" / name).write_bytes(pickle.dumps(fields | {"fine_labels": [1] * 4}, 2))
        with pytest.raises(RuntimeError, match=f"{name} is damaged.*download=True"):
            datasets.CIFAR100(tmp_path / "root")
        assert datasets.CIFAR100(tmp_path / "root", download=True).targets == [0, 1, 1, 0]
    (tmp_path / "root/cifar-100-python/train").write_bytes(pickle.dumps(os.getcwd))
    md5s["train"] = hashlib.md5(pickle.dumps(os.getcwd)).hexdigest()
    with pytest.raises(pickle.UnpicklingError, match="asks to run"):
        datasets.CIFAR100(tmp_path / "root")


def test_saved_images_come_back_from_a_folder(tmp_path):
    image = T.ToTensor()(PIXELS[0])
    for name in ("dog", "cat"):
        (tmp_path / name).mkdir()
        vision.utils.save_image(image, tmp_path / name / "a.PNG")
    found = datasets.ImageFolder(tmp_path, T.ToTensor())
    assert (found.classes, found.targets) == (["cat", "dog"], [0, 1])
    assert minitorch.equal(found[1][0], image)
    assert minitorch.equal(vision.io.read_image(found.imgs[0][0]) / 255, image)
    (tmp_path / "eel").mkdir()
    with pytest.raises(FileNotFoundError, match="eel"):
        datasets.ImageFolder(tmp_path)


def test_fake_data_depends_only_on_the_index():
    options = {"image_size": (1, 4, 5), "num_classes": 3, "transform": T.ToTensor()}
    before = minitorch.get_rng_state()
    items, shifted = list(datasets.FakeData(20, **options)), datasets.FakeData(1, random_offset=2, **options)
    assert len(items) == 20 and {label for _, label in items} == {0, 1, 2} and items[0][0].shape == (1, 4, 5)
    assert shifted[0][0].equal(items[2][0]) and not shifted[0][0].equal(items[1][0])
    assert minitorch.get_rng_state().equal(before)
