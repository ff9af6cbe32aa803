"""GradientTape. Each expected value is worked out from the formula in its test."""

from collections import namedtuple

import pytest

import minitorch
from minitorch import GradientTape


def variable(values, **options):
    return minitorch.tensor(values, requires_grad=True, **options)


def items(gradients):
    return [None if gradient is None else gradient.tolist() for gradient in gradients]


def test_variables_are_watched_and_constants_on_request(device):
    w, seen, unseen = variable(2.0, device=device), *minitorch.tensor([3.0, 5.0], device=device)
    with minitorch.no_grad():
        with GradientTape() as tape:
            tape.watch(seen)
            y = w * seen * unseen
        assert not minitorch.is_grad_enabled()
    gradients = tape.gradient(y, [w, seen, unseen])
    assert items(gradients) == [15, 10, None]
    assert (seen.requires_grad, gradients[0].requires_grad, w.grad) == (False, False, None)
    assert seen._base is unseen._base is not None
    assert [id(x) for x in tape.watched_variables()] == [id(w)]


def test_without_automatic_watching():
    a, b = variable(2.0), variable(3.0)
    with GradientTape(watch_accessed_variables=False) as tape:
        tape.watch(a)
        from_a, from_b = a * 2, b * 2
        y = from_a * from_b
    assert items(tape.gradient(y, [a, b, from_a, from_b])) == [12, None, 6, None]
    assert [id(x) for x in tape.watched_variables()] == [id(a)]


def test_work_outside_the_tape_is_constant():
    w = variable(3.0)
    before = w * w
    with GradientTape(persistent=True) as tape:
        with tape.stop_recording():
            paused = w * w
        y = before * w + paused
    assert items(tape.gradient(y, [w, before])) == [9, 3]
    assert tape.gradient(y * 2, w) is None
    assert tape.gradient(before, w) is None


def test_sources_keep_their_structure():
    pair = namedtuple("pair", "first second")
    a, b, unused = variable([1.0, 2.0]), variable(3.0), variable([0.0])
    with GradientTape() as tape:
        targets = {"y": a * b, "z": b * b}
    weights = {"z": 10.0, "y": minitorch.tensor([1.0, 2.0])}
    found = tape.gradient(targets, {"pair": pair(a, [b]), "idle": unused}, weights, unconnected_gradients="zero")
    assert list(found) == ["pair", "idle"]
    assert items([found["pair"].first, *found["pair"].second, found["idle"]]) == [[3, 6], 65, [0]]


def test_nested_tapes_differentiate_a_watched_constant_twice():
    x = minitorch.tensor(3.0)
    with GradientTape() as blind, GradientTape() as outer:
        outer.watch(x)
        with GradientTape() as inner:
            inner.watch(x)
            y = x**3
        slope = inner.gradient(y, x)
    assert items([slope, outer.gradient(slope, x), blind.gradient(slope, x)]) == [27, 18, None]
    assert not x.requires_grad


def test_two_tapes_over_the_same_work_stop_separately():
    w = variable(3.0)
    with minitorch.no_grad():
        with GradientTape() as first, GradientTape() as second:
            y = w * w
            with first.stop_recording():
                z = w * w
            total = y + z
        assert not minitorch.is_grad_enabled()
    assert items([first.gradient(total, w), second.gradient(total, w)]) == [6, 12]


def test_jacobians_and_a_hessian(device):
    x, unused = variable([[1.0, 2.0], [3.0, 4.0]], device=device), variable([1.0], device=device)
    with GradientTape(persistent=True) as outer:
        with GradientTape() as inner:
            y = (x**3).sum()
        slope = inner.jacobian(y, x)
    hessian, nothing = outer.jacobian(slope, [x, unused])
    assert (hessian.shape, hessian[1, 0].tolist(), nothing) == ((2, 2, 2, 2), [[0, 0], [18, 0]], None)
    assert outer.batch_jacobian(slope, x).tolist() == [[[6, 0], [0, 12]], [[18, 0], [0, 24]]]
    assert outer.jacobian(y, unused, "zero").tolist() == [0]


def test_a_view_renewed_after_the_block_still_belongs_to_it():
    x = variable([1.0, 2.0])
    with GradientTape() as tape:
        y = x * 1
        first = y[0]
        y.mul_(3)
    assert tape.gradient(first, x).tolist() == [3, 0]


def test_reset_forgets():
    w = variable(3.0)
    with GradientTape() as tape:
        square = w * w
        tape.reset()
        y = square * w
        assert tape.gradient(y, w).item() == 9


def test_misuse_is_refused():
    w = variable(1.0)
    with GradientTape() as tape:
        y = w * w
        with pytest.raises(ValueError, match="already"), tape:
            pass
        with pytest.raises(ValueError, match="takes tensors"):
            tape.watch(1.0)
        with pytest.warns(UserWarning, match="int64"):
            tape.watch(minitorch.tensor(1))
    with pytest.raises(ValueError, match="unconnected"):
        tape.gradient(y, w, unconnected_gradients="skip")
    with pytest.raises(TypeError, match="NoneType"):
        tape.gradient(None, w)
    assert tape.gradient(y, w).item() == 2
    with pytest.raises(RuntimeError, match="persistent=True"):
        tape.gradient(y, w)


def test_uses_before_watch_do_not_count():
    x = minitorch.tensor(3.0)
    with GradientTape() as early:
        early.watch(x)
        with GradientTape() as late:
            square = x * x
            late.watch(x)
            y = square * x
    assert items([late.gradient(y, x), early.gradient(y, x)]) == [9, 27]


def test_a_tape_finds_the_parameters_of_a_model():
    model, x = minitorch.nn.Linear(2, 1), minitorch.tensor([[1.0, 2.0], [3.0, -1.0]])
    with GradientTape() as tape:
        loss = model(x).sum()
    assert items(tape.gradient(loss, tape.watched_variables())) == [[[4, 1]], [2]]


def test_an_unwatched_source_that_is_a_target_gets_its_weight():
    constant, other = minitorch.tensor([1.0, 2.0]), minitorch.tensor(3.0)
    with GradientTape(persistent=True) as tape:
        doubled = constant * 2
    own, unconnected = tape.gradient([constant, doubled], [constant, other])
    assert (own.tolist(), unconnected) == ([1, 1], None)
    assert tape.gradient(constant, constant, minitorch.tensor([5.0, 7.0])).tolist() == [5, 7]
