"""The short examples learn, plot and refuse bad input. The GPT-2 here is tiny and random."""

import gzip
import json
import re
import struct

import numpy as np
import pytest

import minitorch
from minitorch.examples import attention_pooling, char_transformer, digits, gpt2, moons, physics, tagger
from minitorch.examples._digit_images import load as load_digits


def last_figure(capsys):
    return float(re.findall(r"\d+\.\d+", capsys.readouterr().out)[-1])


@pytest.mark.parametrize(
    ("example", "arguments", "least", "most"),
    [
        (moons, "--steps 100", 96, 100),  # a straight line gets under 90%
        (digits, "--epochs 1 --batch-size 32", 80, 100),
        (physics, "--steps 1000", 0, 0.2),
        (char_transformer, "--steps 40 --length 5", 1, 2.7),  # the letters' frequencies alone give about 3
    ],
)
def test_learns(example, arguments, least, most, device, capsys):
    example.main([*arguments.split(), "--device", device])
    assert least <= last_figure(capsys) <= most


@pytest.mark.parametrize(
    ("example", "arguments"),
    [
        (moons, "--steps 5"),
        (digits, "--epochs 1 --batch-size 256"),
        (physics, "--steps 9"),
        (char_transformer, "--steps 4 --length 3"),
        (attention_pooling, "--epochs 1"),
        (tagger, "--epochs 1"),
    ],
)
def test_check_finds_no_mistake(example, arguments, recwarn):
    with minitorch.debug.check():
        example.main(arguments.split())
    assert not [caught.message for caught in recwarn if isinstance(caught.message, minitorch.debug.CheckWarning)]


def write_idx(path, array):
    content = struct.pack(f">4B{array.ndim}I", 0, 0, 8, array.ndim, *array.shape) + array.astype(np.uint8).tobytes()
    path.write_bytes(gzip.compress(content) if path.suffix == ".gz" else content)


@pytest.fixture
def mnist(tmp_path):
    write_idx(tmp_path / "t10k-images-idx3-ubyte.gz", np.full((10, 28, 28), 255))
    write_idx(tmp_path / "t10k-labels-idx1-ubyte.gz", np.arange(10))
    return tmp_path


@pytest.mark.parametrize(
    ("example", "arguments"),
    [(moons, "--steps 1"), (physics, "--steps 9"), (char_transformer, "--steps 2 --length 1"), (digits, "--data .")],
)
def test_plots(example, arguments, mnist, monkeypatch):
    pytest.importorskip("matplotlib")
    monkeypatch.chdir(mnist)
    example.main([*arguments.split(), "--plot", "plot.svg"])
    assert (mnist / "plot.svg").read_text(encoding="utf-8").count("<path") > 20


def test_reads_two_or_four_mnist_files(mnist):
    training, test = load_digits(mnist)
    assert (training.labels.tolist(), test.labels.tolist()) == (list(range(8)), [8, 9])
    assert test.images.equal(minitorch.ones(2, 1, 28, 28))
    write_idx(mnist / "train-images-idx3-ubyte", np.zeros((3, 28, 28)))
    write_idx(mnist / "train-labels-idx1-ubyte", np.array([4, 5, 6]))
    training, test = load_digits(mnist)
    assert (training.labels.tolist(), len(test.labels)) == ([4, 5, 6], 10)


@pytest.mark.parametrize(
    "content",
    [b"", b"text", gzip.compress(b"\0\0\x08\x01\0\0\0\x09ab"), gzip.compress(b"abc")[:-9]],
    ids=["empty", "text", "short", "cut off"],
)
def test_a_damaged_mnist_file_is_named(mnist, content):
    (mnist / "t10k-labels-idx1-ubyte.gz").write_bytes(content)
    with pytest.raises(SystemExit, match=r"t10k-labels.*Copy it again"):
        digits.main(["--data", str(mnist)])


@pytest.mark.parametrize(
    ("example", "arguments", "message"),
    [
        (moons, "--steps 0", "whole number"),
        (moons, "--plot absent/plot.png", "folder that exists"),
        (physics, "--device abacus", "abacus"),
        (digits, "--data absent", "has neither"),
        (digits, "--out absent/weights.pt", "folder that exists"),
        (char_transformer, "--data absent.txt", "absent.txt"),
        (gpt2, "--temperature -1", "below 0"),
    ],
)
def test_bad_options_get_a_message(example, arguments, message, capsys):
    with pytest.raises(SystemExit) as stop:
        example.main(arguments.split())
    assert message in f"{stop.value.code} {capsys.readouterr().err}"


def test_the_character_model_cannot_see_ahead():
    model, ids = char_transformer.CharTransformer(5).eval(), minitorch.tensor([[1, 2, 3], [1, 2, 4]])
    first, second = model(ids)
    assert minitorch.allclose(first[:2], second[:2], atol=1e-6) and not minitorch.allclose(first[2], second[2])


WORDS, WIDTH, HEADS, LAYERS, CONTEXT = list("abcdefghijk"), 8, 2, 2, 6


@pytest.fixture
def weights(tmp_path):
    """Random weights, saved in `tmp_path` with the published names and layout."""
    safetensors, tokenizers = pytest.importorskip("safetensors.numpy"), pytest.importorskip("tokenizers")
    layers = {"attn.c_attn": (1, 3), "attn.c_proj": (1, 1), "mlp.c_fc": (1, 4), "mlp.c_proj": (4, 1)}
    layers |= {"ln_1": (1,), "ln_2": (1,)}
    layers = {f"h.{n}.{name}": shape for n in range(LAYERS) for name, shape in layers.items()} | {"ln_f": (1,)}
    shapes = {"wte.weight": (len(WORDS), WIDTH), "wpe.weight": (CONTEXT, WIDTH), "h.0.attn.bias": (CONTEXT, CONTEXT)}
    for name, widths in layers.items():
        shapes |= {f"{name}.weight": WIDTH * np.array(widths), f"{name}.bias": WIDTH * widths[-1]}
    random = np.random.default_rng(0)
    arrays = {name: random.normal(0, 0.5, shape).astype(np.float32) for name, shape in shapes.items()}
    safetensors.save_file({f"transformer.{name}": x for name, x in arrays.items()}, tmp_path / "model.safetensors")
    sizes = {"vocab_size": len(WORDS), "n_positions": CONTEXT, "n_embd": WIDTH, "n_head": HEADS, "n_layer": LAYERS}
    (tmp_path / "config.json").write_text(json.dumps({"model_type": "gpt2", **sizes}))
    tokenizer = tokenizers.Tokenizer(tokenizers.models.WordLevel({word: n for n, word in enumerate(WORDS)}, "a"))
    tokenizer.save(str(tmp_path / "tokenizer.json"))
    return arrays


def reference_scores(weights, ids):
    """GPT-2's formulas in NumPy."""

    def dense(x, name):
        return x @ weights[f"{name}.weight"] + weights[f"{name}.bias"]

    def norm(x, name):
        standard = (x - x.mean(1, keepdims=True)) / np.sqrt(x.var(1, keepdims=True) + 1e-5)
        return standard * weights[f"{name}.weight"] + weights[f"{name}.bias"]

    def attend(query, key, value):
        shares = np.tril(np.exp(query @ key.T / np.sqrt(WIDTH / HEADS)))
        return shares / shares.sum(1, keepdims=True) @ value

    x = weights["wte.weight"][ids].astype(float) + weights["wpe.weight"][: len(ids)]
    for block in (f"h.{n}" for n in range(LAYERS)):
        parts = np.hsplit(dense(norm(x, f"{block}.ln_1"), f"{block}.attn.c_attn"), 3 * HEADS)
        x = x + dense(np.hstack([attend(*parts[head::HEADS]) for head in range(HEADS)]), f"{block}.attn.c_proj")
        z = dense(norm(x, f"{block}.ln_2"), f"{block}.mlp.c_fc")
        x = x + dense(z / 2 * (1 + np.tanh(np.sqrt(2 / np.pi) * (z + 0.044715 * z**3))), f"{block}.mlp.c_proj")
    return norm(x, "ln_f") @ weights["wte.weight"].T


def test_gpt2_follows_its_formulas(weights, tmp_path, device):
    model, ids = gpt2.load(tmp_path / "config.json", tmp_path / "model.safetensors").to(device), [3, 1, 4, 1, 5]
    scores = model(minitorch.tensor([ids], device=device))[0].detach().cpu()
    np.testing.assert_allclose(scores, reference_scores(weights, ids), atol=1e-4)


def test_gpt2_continues_greedily_past_its_context(weights, tmp_path, capsys):
    pytest.importorskip("matplotlib")
    ids = [2]
    for _ in range(8):
        ids.append(reference_scores(weights, ids[-CONTEXT:])[-1].argmax())
    gpt2.main(["c", "--data", str(tmp_path), "--tokens", "8", "--plot", str(tmp_path / "plot.png")])
    assert "".join(capsys.readouterr().out.split()) == "".join(WORDS[token] for token in ids)
    assert (tmp_path / "plot.png").read_bytes().startswith(b"\x89PNG")


def test_gpt2_refuses_another_model(weights, tmp_path):
    (tmp_path / "config.json").write_text('{"model_type": "bert"}')
    with pytest.raises(SystemExit, match="plain GPT-2"):
        gpt2.main(["--data", str(tmp_path)])
