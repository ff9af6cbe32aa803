"""`debug.draw` and `debug.summary`."""

import shutil
import sys
import threading
from xml.etree import ElementTree

import pytest

import minitorch
from minitorch import debug, nn


@pytest.fixture
def dot():
    pytest.importorskip("graphviz")
    if not shutil.which("dot"):
        pytest.skip("needs Graphviz's dot")


def lines_of(drawing):
    return [" ".join(line.split()) for line in str(drawing).splitlines()]


def test_text_shows_names_shapes_values_and_gradients():
    w, x = minitorch.tensor([2.0, 3.0], requires_grad=True), minitorch.tensor([4.0, 0.5])
    product = w * x
    product.retain_grad()
    loss = (product + w).sum()
    loss.backward()
    assert lines_of(debug.draw(loss, {"w": w, "x": x, "product": product, "loss": loss, "other": 3})) == [
        "w = leaf shape (2,) value [2, 3] grad [5, 1.5]",
        "x = constant shape (2,) value [4, 0.5]",
        "product = Mul(w, x) shape (2,) value [8, 1.5] grad [1, 1]",
        "%4 = Add(product, w) shape (2,)",
        "loss = Sum(%4) shape () value 14.5",
    ]


def test_a_model_names_its_parameters_and_large_ones_are_summed_up():
    model = nn.Sequential(nn.Linear(7, 1))
    loss = model(minitorch.arange(7.0)[None]).sum()
    loss.backward()
    assert "0.weight = leaf shape (1, 7) largest |grad| 6" in lines_of(debug.draw(loss, model))
    assert "net.0.bias = leaf" in str(debug.draw(loss, {"net": model}))


def test_a_tensor_without_history_is_one_box():
    assert lines_of(debug.draw(minitorch.tensor([1, 2]))) == ["%1 = constant shape (2,) value [1, 2]"]


def test_operations_with_several_outputs_and_writes():
    outputs, _ = nn.LSTM(2, 2)(minitorch.ones(3, 1, 2))
    outputs[0] = 0
    assert str(debug.draw(outputs)).count("= leaf") == 4


def test_a_long_graph_is_cut_short():
    x = minitorch.ones((), requires_grad=True)
    for _ in range(3000):
        x = x * x
    lines = lines_of(debug.draw(x, max_nodes=10))
    assert len(lines) == 11
    assert "2991 more" in lines[0]


@pytest.mark.parametrize("name", ["<b>x</b>", '"]; a -> b; "', "end\\", '\\"', r"\N\l", "a&amp;b", "{a|b}", "θ重"])
def test_names_stay_text(dot, name):
    w = minitorch.ones(9, requires_grad=True)
    picture = ElementTree.fromstring(debug.draw(w.sum(), {name: w})._repr_svg_())
    texts = [element.text for element in picture.findall(".//{*}text")]
    assert sorted(texts) == sorted(["Sum", "shape ()", "value 9", name, "shape (9,)"])


def test_control_characters_are_spelt_out():
    w = minitorch.ones(9)
    assert lines_of(debug.draw(w, {"a\n\x1b\0": w})) == [r"a\n\x1b\x00 = constant shape (9,)"]


@pytest.mark.parametrize(("file", "start"), [("g.png", b"\x89PNG"), ("g.svg", b"<?xml"), ("g.dot", b"digraph")])
def test_files(dot, tmp_path, file, start):
    debug.draw(minitorch.ones(1), path=tmp_path / file)
    assert [path.read_bytes()[: len(start)] for path in tmp_path.iterdir()] == [start]


def test_without_the_extra_there_is_text(tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "graphviz", None)
    drawing = debug.draw(minitorch.ones(1), path=tmp_path / "g.txt")
    assert (tmp_path / "g.txt").read_text() == f"{drawing}\n"
    assert drawing._repr_svg_() is None
    with pytest.raises(ModuleNotFoundError, match=r"pip install .*\[draw\]"):
        drawing.save(tmp_path / "g.svg")


def test_without_dot_the_error_says_so(dot, tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", str(tmp_path))
    with pytest.raises(FileNotFoundError, match="Install graphviz"):
        debug.draw(minitorch.ones(1), path=tmp_path / "g.svg")
    assert list(tmp_path.iterdir()) == []


def test_bad_arguments():
    with pytest.raises(TypeError, match="item"):
        debug.draw(1.0)
    with pytest.raises(TypeError, match="path="):
        debug.draw(minitorch.ones(1), "g.svg")
    with pytest.raises(ValueError, match="saved as"):
        debug.draw(minitorch.ones(1), path="g.doc")


def test_summary_lists_shapes_calls_and_parameters():
    shared = nn.Linear(3, 3)
    model = nn.Sequential(nn.Linear(4, 3).requires_grad_(False), nn.Sequential(shared, shared), nn.GRU(3, 2))
    assert lines_of(debug.summary(model, minitorch.ones(5, 4)))[2:] == [
        "0 Linear (5, 3) 1 15",
        "1 Sequential (5, 3) 1 12",
        "1.0 Linear (5, 3) 2 12",
        "2 GRU (5, 2), (1, 2) 1 42",
        "(model) Sequential (5, 2), (1, 2) 1 69",
        "69 parameters, 54 trainable",
    ]


def test_summary_says_that_a_shape_is_no_input():
    with pytest.raises(TypeError, match="not its shape"):
        debug.summary(nn.Linear(4, 3), (5, 4))
    with pytest.raises(RuntimeError) as caught:
        debug.summary(nn.Linear(4, 3), minitorch.ones(5, 2))
    assert not hasattr(caught.value, "__notes__")


class Restless(nn.Module):
    def __init__(self):
        super().__init__()
        self.layers = nn.Sequential(nn.Linear(2, 2), nn.BatchNorm1d(2), nn.Dropout().eval())
        self.lazy, self.lock, self.history = nn.LazyLinear(3), threading.Lock(), []
        self.register_buffer("count", minitorch.zeros(()))

    def forward(self, x, deep=False):
        self.count += 1
        self.history.append(self.layers(x) + minitorch.rand(2))
        return self.lazy(x) if deep else x


def test_summary_leaves_the_model_and_the_random_stream_alone():
    model = Restless()
    model(minitorch.rand(4, 2))

    def state():
        tensors = [*model.layers.state_dict().values(), model.count, minitorch.get_rng_state()]
        return [tensor.tolist() for tensor in tensors], [module.training for module in model.modules()]

    before = state()
    assert debug.summary(model, minitorch.ones(1, 2), deep=True).parameters == 6 + 4 + 9
    assert state() == before
    assert len(model.history) == 1
    assert model.lazy.has_uninitialized_params()
