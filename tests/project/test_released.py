"""Programs written against a release keep working, and what they stored keeps opening."""

import enum
import inspect
import json
import pickle
import shutil
import subprocess

import numpy as np
import pytest

import minitorch

from ..released import (
    BIGRAM,
    HERE,
    TRAIN,
    assorted_values,
    new_training,
    parameters,
    predictions,
    resolve,
    three_losses,
)


@pytest.fixture(params=sorted(path.parent.name for path in HERE.glob("*/names.json")))
def release(request):
    return HERE / request.param


def answers(release):
    return json.loads((release / "answers.json").read_text())


def bind_as_released(thing, released):
    """Raise TypeError unless the shortest call, the longest by position and the longest by keyword still bind."""
    if released is None or parameters(thing) is None or isinstance(thing, enum.EnumType):  # Python's signature
        return

    def by_keyword(words):
        return {word.strip(":="): 0 for word in words}

    bind, words = inspect.signature(thing).bind, [word for word in released.split() if word[0] != "*"]
    positional = [word for word in words if word[0] != ":"]
    required_keywords = by_keyword(word for word in words if word[0] == ":" and word[-1] != "=")
    nameless = [word for word in positional if word[0] == "/" or word in ("self", "cls")]
    bind(*[word for word in positional if word[-1] != "="], **required_keywords)
    bind(*positional, **required_keywords)
    bind(*nameless, **by_keyword(word for word in words if word not in nameless))


def test_every_name_takes_the_arguments_that_it_took(release):
    broken = {}
    for path, released in json.loads((release / "names.json").read_text()).items():
        try:
            bind_as_released(resolve(path), released)
        except (ImportError, TypeError) as error:
            broken[path] = str(error)
    assert broken == {}


@pytest.mark.parametrize("changed", [lambda x: 0, lambda x, dim: 0, lambda y, dim=0: 0, lambda x, *, dim=0: 0])
def test_a_changed_signature_is_noticed(changed):
    with pytest.raises(TypeError):
        bind_as_released(changed, "x dim=")


def assert_resumes(training, release):
    minitorch.set_rng_state(minitorch.load(release / "state.pt")[1])
    assert three_losses(*training) == pytest.approx(answers(release)["losses"], rel=1e-3)


def test_state_dicts_resume(release):
    (states, _, values), training = minitorch.load(release / "state.pt"), new_training()
    for part, state in zip(training, states, strict=True):
        part.load_state_dict(state)
    assert_resumes(training, release)
    assert repr(values) == repr(assorted_values())


def test_whole_objects_resume(release):
    assert_resumes(minitorch.load(release / "whole.pt", weights_only=False), release)


def test_a_plain_pickle_resumes(release):
    training, values, best, normal = pickle.loads((release / "plain.pickle").read_bytes())
    assert_resumes(training, release)
    assert repr(values) == repr(assorted_values())
    assert (best.values.item(), normal.variance.item()) == (1, 4)


def assert_within(found, expected):
    """`found` has all that `expected` has, with numbers close."""
    if isinstance(expected, dict):
        assert_within([found[key] for key in expected], list(expected.values()))
    elif isinstance(expected, list):
        for pair in zip(found, expected, strict=True):
            assert_within(*pair)
    else:
        assert found == (pytest.approx(expected, rel=1e-3, abs=1e-4) if isinstance(expected, float) else expected)


def test_a_classifier_predicts_the_same(release):
    assert_within(predictions(release / "model"), answers(release)["predictions"])


def test_an_interrupted_classifier_finishes_its_training(release, tmp_path):
    shutil.copy(release / "unfinished", tmp_path / "model.resume")
    subprocess.run([*BIGRAM, *TRAIN, "--resume"], cwd=tmp_path, check=True, capture_output=True)
    assert_within(predictions(tmp_path / "model")[:2], answers(release)["predictions"][:2])


def test_a_compiled_function_runs_its_python_every_time():
    seen = []
    double = minitorch.compile(lambda x: seen.append(x.item()) or 2 * x)
    assert [double(minitorch.tensor(n)).item() for n in range(9)] == [2 * n for n in seen] == list(range(0, 18, 2))


def test_vmap_takes_branches_on_values_and_draws_anew_for_each_slice():
    signs = minitorch.tensor([1.0, -1.0, 3.0])
    assert minitorch.vmap(lambda x: x if x.item() > 0 else -2 * x)(signs).tolist() == [1, 2, 3]
    assert len(set(minitorch.vmap(lambda x: x + minitorch.rand(()))(minitorch.zeros(4)).tolist())) == 4


def test_spellings_that_pytorch_refuses():
    assert (np.ones(3) + minitorch.flip(minitorch.full(3, 1.0), 0)).tolist() == [2, 2, 2]
    assert np.mean(minitorch.ones(2)) == 1
