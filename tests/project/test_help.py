"""`help()` on the most used names explains their arguments, and shows an example that runs."""

import doctest
import inspect
import pydoc
import re

import pytest

import minitorch
from minitorch import nn, optim

IMPORTED = {"torch": minitorch, "nn": nn, "F": nn.functional, "optim": optim}

MOST_USED = {
    "torch": """
        FloatTensor LongTensor Tensor arange cat cuda.is_available device empty exp from_numpy linspace load log
        manual_seed matmul max mean multinomial nn nn.functional no_grad ones ones_like optim rand randint randn
        save sigmoid stack sum tanh tensor utils.data.DataLoader utils.data.Dataset zeros
    """,
    "torch.Tensor": """
        T argmax backward clone contiguous cpu cuda data detach device dtype exp fill_ flatten float grad item long
        max mean numel numpy pow requires_grad reshape shape size split squeeze sum t to tolist transpose unsqueeze
        view zero_
    """,
    "nn": """
        Conv2d CrossEntropyLoss Dropout Embedding LSTM Linear MSELoss MaxPool2d Module ModuleList Parameter ReLU
        Sequential Sigmoid Tanh utils.clip_grad_norm_
    """,
    "nn.Module": "apply eval forward load_state_dict parameters register_buffer state_dict to train zero_grad",
    "F": "cross_entropy log_softmax relu softmax",
    "optim": "Adam AdamW SGD Optimizer.step Optimizer.zero_grad Adam.step SGD.step",
}
NAMES = [f"{owner}.{name}" for owner, names in MOST_USED.items() for name in names.split()]


def find(name):
    first, *rest = name.split(".")
    value = IMPORTED[first]
    for part in rest:
        value = getattr(value, part)
    return value


@pytest.mark.parametrize("name", NAMES)
def test_the_example_runs(name, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    _, _, text = pydoc.getdoc(find(name)).partition("\nExample:\n")  # what `help` shows
    example = doctest.DocTestParser().get_doctest(text, {"__name__": "__main__", **IMPORTED}, name, None, 0)
    assert any(step.want for step in example.examples)
    assert doctest.DocTestRunner(verbose=False).run(example).failed == 0


@pytest.mark.parametrize("name", [name for name in NAMES if callable(find(name))])
def test_every_parameter_is_explained(name):
    value = find(name)
    section = pydoc.getdoc(value).partition("\nArgs:\n")[2].partition("\n\n")[0]
    explained = {
        word for label in re.findall(r"^    (\w[\w, ]*):", section, re.MULTILINE) for word in label.split(", ")
    }
    assert set(inspect.signature(value).parameters) - {"self"} <= explained
