"""`minitorch.tf`: a recorded TensorFlow session, and what TensorFlow can no longer answer."""

import copy
import doctest
import inspect
import io
import re
from pathlib import Path

import numpy as np
import pytest

import minitorch as mt
import minitorch.tf as tf

SESSION = Path(__file__).parents[1] / "recorded" / "tf_tutorials.txt"
NAMESPACES = ("dtypes", "errors", "linalg", "math", "nn", "ragged", "random", "sparse", "strings")


class Checker(doctest.OutputChecker):
    def check_output(self, want, got, optionflags):
        if want.strip().endswith("Error"):
            found = got.partition(":")[0].rpartition(".")[2]
            return found == want.strip() or (want.strip(), found) == ("ValueError", "InvalidArgumentError")
        return super().check_output(want, got, optionflags)


def test_tutorial_lines_print_what_tensorflow_prints():
    text = SESSION.read_text(encoding="utf-8")
    session = doctest.DocTestParser().get_doctest(text, {"tf": tf, "np": np}, SESSION.name, str(SESSION), 0)
    result = doctest.DocTestRunner(Checker()).run(session)
    assert (result.failed, result.attempted) == (0, text.count(">>> "))


def test_the_manual_names_everything():
    page = (Path(__file__).parents[2] / "docs" / "tensorflow.md").read_text(encoding="utf-8")
    listed = set()
    for place, names in re.findall(r"^\| `(tf[.\w]*)` \|(.*?)\|", page, re.MULTILINE):
        listed |= {(place, name) for name in re.findall(r"`(\w+)`", names)}
    offered = {(f"tf.{space}", name) for space in NAMESPACES for name in getattr(tf, space).__all__}
    shared = {*tf.math.__all__, *tf.dtypes.__all__}
    offered |= {
        ("tf", name)
        for name, value in vars(tf).items()
        if not (name.startswith("_") or name in shared or inspect.ismodule(value))
    }
    assert listed == offered


def test_print_shows_bare_values():
    stream = io.StringIO()
    tf.print(tf.range(10), "a", tf.constant(["b"]), tf.constant([[0.1, 2]]), [tf.constant(1)], output_stream=stream)
    assert stream.getvalue() == '[0 1 2 ... 7 8 9] a ["b"] [[0.1 2]] [1]\n'


def test_a_session_fetches_nests():
    weight = tf.Variable([1.0])
    with tf.Session() as session:
        session.run(tf.global_variables_initializer())
        found = session.run({"both": [weight * 2, tf.concat(0, [["a"], ["b"]])]})
    assert [array.tolist() for array in found["both"]] == [[2.0], ["a", "b"]]


def test_numpy_and_copies_share_no_memory():
    source = np.ones(2, np.float32)
    constant, variable = tf.constant(source), tf.Variable(source, name="v")
    twin = copy.deepcopy(variable)
    source[0] = constant.numpy()[1] = 5
    variable.assign_add([1, 1])
    assert [x.numpy().tolist() for x in (constant, variable, twin)] == [[1, 1], [2, 2], [1, 1]]
    assert twin.name == "v:0"


def test_minitorch_takes_these_tensors_and_gives_its_own():
    layer = mt.nn.Linear(2, 1)
    with tf.GradientTape() as tape:
        loss = tf.reduce_sum(layer(tf.ones([3, 2])))
    assert tape.gradient(loss, layer.weight).numpy().tolist() == [[3, 3]]
    assert tf.float32 == mt.float32 != tf.int32


def test_quantized_constants_keep_their_integers():
    quantized = tf.constant([1, -2], tf.qint8)
    assert quantized.dtype.is_quantized
    assert tf.cast(quantized, tf.int32).numpy().tolist() == [1, -2]


def test_a_seed_repeats_its_draws():
    rounds = []
    for _ in range(2):
        tf.random.set_seed(1)
        rounds.append([tf.random.normal([2], seed=seed).numpy().tolist() for seed in (None, 5, 5)])
    assert rounds[0] == rounds[1]
    assert rounds[0][1] != rounds[0][2]


@pytest.mark.parametrize(
    ("call", "error", "words"),
    [
        (lambda: tf.constant(1).eval(), NotImplementedError, r"\.numpy\(\)"),
        (lambda: tf.placeholder(tf.float32), NotImplementedError, "no graph"),
        (lambda: tf.zeros([1], tf.uint32), TypeError, "uint32"),
        (lambda: tf.reduce_sum([1], axis=0, reduction_indices=0), TypeError, "both"),
        (lambda: tf.gather([1], [0], colour=1), TypeError, "colour"),
        (lambda: tf.Variable([1]).assign(tf.ones([1])), ValueError, "int32"),
        (lambda: tf.custom_gradient(lambda x: (x * tf.Variable(1.0), abs))(1.0), NotImplementedError, "variables"),
    ],
)
def test_faults_are_named(call, error, words):
    with pytest.raises(error, match=words):
        call()


def test_a_list_that_contains_itself_is_refused():
    loop = [1]
    loop += [loop] * 100
    with pytest.raises(ValueError, match="more than 32 deep"):
        tf.constant(loop)


def test_gather_nd_stays_within_a_ragged_row():
    with pytest.raises(tf.errors.InvalidArgumentError, match=r"2 is not in \[0, 2\)"):
        tf.gather_nd(tf.ragged.constant([[1, 2], [3]]), [[0, 2]])


@pytest.mark.parametrize("make", [tf.constant, tf.ragged.constant])
def test_text_may_hold_bytes_and_tensors_after_its_first_string(make):
    assert make([["a", b"b"], [tf.constant("c"), "d"]]).numpy().tolist() == [["a", "b"], ["c", "d"]]


def test_a_dtype_is_made_from_its_number_or_its_name():
    assert tf.DType(1) is tf.DType("float32") is tf.float32
    assert repr(tf.DType(1)) == "tf.float32"
    with pytest.raises(TypeError, match="dtype"):
        tf.DType(tf.constant(1.0))
