"""`debug.check` finds each mistake, lets correct code pass, and changes nothing."""

import contextlib
import pickle
import textwrap
import warnings
import weakref

import pytest

import minitorch
from minitorch import debug, nn
from minitorch.core.mode import mode
from tests.mistakes import PROGRAMS, SETUP


def cases(side):
    return [
        pytest.param(category, program, id=f"{category.__name__}-{number}")
        for category, text in PROGRAMS.items()
        for number, program in enumerate(text.split("===")[side].split("---"))
    ]


def warnings_of(program):
    names = {"__name__": "program"}
    exec(compile(SETUP, "setup.py", "exec"), names)
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        with debug.check():
            exec(compile(program, "program.py", "exec"), names)
    return [warning for warning in caught if "Using a target size" not in str(warning.message)]


@pytest.mark.parametrize(("category", "program"), cases(0))
def test_a_mistake_gets_one_warning_at_its_line(category, program):
    blamed = [line.endswith("# !") for line in program.splitlines()].index(True) + 1
    found = [(warning.category, warning.filename, warning.lineno) for warning in warnings_of(program)]
    assert found == [(category, "program.py", blamed)]


@pytest.mark.parametrize(("category", "program"), cases(1))
def test_similar_correct_code_gets_none(category, program):
    assert [str(warning.message) for warning in warnings_of(program)] == []


def test_a_warning_names_the_culprit_and_the_remedy():
    (unused,) = warnings_of("train(model_of(lambda self, x: self.a(x), a=net, spare=line))")
    assert "'spare.weight', 'spare.bias'" in str(unused.message)
    (hidden,) = warnings_of("model_of(lambda self, x: self.layers[0](x), layers=[net])(x)")
    assert "Net.layers is a plain list" in str(hidden.message)
    assert "nn.ModuleList" in str(hidden.message)


def test_missing_data_that_spoils_a_gradient_is_told_apart():
    (warning,) = warnings_of("y[0] = torch.nan; (line(x)[:, 0] - y).square().nanmean().backward()")
    assert "already in the data" in str(warning.message)


def test_nested_blocks_warn_once():
    program = """
        with torch.debug.check():
            x.log().sum()
    """
    assert len(warnings_of(textwrap.dedent(program))) == 1


def test_results_and_the_random_stream_are_unchanged():
    def outcome():
        names = {}
        exec(SETUP + "train(noisy); train(normed)", names)
        return [p.tolist() for name in ("noisy", "normed") for p in names[name].parameters()], minitorch.rand(
            3
        ).tolist()

    expected = outcome()
    with debug.check():
        assert outcome() == expected


def test_nothing_is_kept_alive():
    with debug.check():
        names = {}
        exec(SETUP + "train(noisy); out = noisy(x); out.sum().backward(); grad = noisy[0].weight.grad", names)
        kept = [names["noisy"], names["noisy"][0].weight, names["out"]._node]
        references = [weakref.ref(value) for value in (*kept, *(names[name]._array for name in ("x", "out", "grad")))]
        names.clear()
        kept.clear()
        assert [reference() for reference in references] == [None] * 6


def test_an_error_passes_through_and_leaves_no_hooks():
    with pytest.raises(RuntimeError, match="Linear"), debug.check():
        nn.Linear(2, 2)(minitorch.ones(3))
    assert not mode.entered
    assert not nn.modules.hooks.before_every_module
    assert not nn.modules.hooks.after_every_module


@pytest.mark.parametrize("side", [0, 1], ids=["refused", "accepted"])
def test_pytorch_agrees_about_what_is_portable(torch, side):
    setup = SETUP.replace("import minitorch as torch", "import torch").replace("minitorch", "torch")
    for program in PROGRAMS[debug.PortabilityWarning].split("===")[side].split("---"):
        refusal = contextlib.nullcontext() if side else pytest.raises((TypeError, RuntimeError))
        with warnings.catch_warnings(action="ignore"), refusal:
            exec(setup + program, {})


def test_the_public_names_are_themselves_again_afterwards():
    before = minitorch.flip, minitorch.Tensor.view, dict(vars(minitorch.Tensor))
    with debug.check():
        assert minitorch.flip is not before[0] and minitorch.Tensor.view is before[1]
        assert minitorch.add(rows := minitorch.ragged.constant([[1], [2, 3]]), rows).mul(2).sum().item() == 24
    assert (minitorch.flip, minitorch.Tensor.view, dict(vars(minitorch.Tensor))) == before


def test_transforms_meta_tensors_and_pickles_work_under_check():
    add = minitorch.add
    with debug.check():
        assert minitorch.func.jacrev(minitorch.sin)(minitorch.zeros(2)).tolist() == [[1, 0], [0, 1]]
        assert minitorch.vmap(minitorch.func.grad(lambda x: (x**2).sum()))(minitorch.ones(2, 1)).tolist() == [[2], [2]]
        nn.Linear(2, 3, device="meta")(minitorch.ones(2, 2, device="meta")).softmax(1).sum().backward()
        assert pickle.loads(pickle.dumps(minitorch.add)) is add and {add: 1}[minitorch.add] == 1
