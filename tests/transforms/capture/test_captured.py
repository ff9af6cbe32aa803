"""What a captured function tells its user, and the bounds that it keeps to."""

import copy
import gc
import mmap
import pickle
import signal
import sys
import threading
import tracemalloc
import warnings
import weakref

import pytest

import minitorch
from minitorch import nn, optim
from minitorch.kernels.dispatch import Kernel
from minitorch.transforms.capture import captured

from ...oracle import assert_same
from .loops import batch, classifier


def warmed(step, *args):
    step = minitorch.capture(step)
    for _ in range(4):
        step(*(args or batch()))
    assert step.replays == 1
    return step


@minitorch.capture
def doubled(x):
    """Twice `x`."""
    return x * 2


def test_a_warning_comes_once_and_names_the_line_and_the_remedy():
    step = minitorch.capture(lambda x: x.sum().item())
    line = sys._getframe().f_lineno - 1
    with pytest.warns(UserWarning, match=r"(?s)runs plain. item\(\) takes.*x.sum\(\).*read it outside") as warned:
        assert [step(minitorch.ones(2)) for _ in range(50)] == [2] * 50
    assert [(each.filename, each.lineno) for each in warned] == [(__file__, line)]
    assert "50 were not. item() takes" in step.explain()


def test_a_warning_names_the_value_that_keeps_changing():
    layer = nn.LeakyReLU()
    step = minitorch.capture(lambda x: layer(x))
    with pytest.warns(UserWarning, match="layer.negative_slope has changed"):
        for number in range(20):
            layer.negative_slope = number / 10
            assert step(-minitorch.ones(())).item() == pytest.approx(-number / 10)


def test_explain_shows_the_counts_the_memory_and_the_program(runner):
    text = warmed(classifier()[2]).explain()
    assert "1 of 4 calls were replayed" in text and "3 were not. It was recorded." in text
    assert "bytes of planned buffers" in text and "%model.0.weight" in text
    assert ("# native" in text) == (runner == "native")
    assert repr(text) == str(text)


def test_an_audit_finds_what_the_guards_cannot_see():
    hidden = mmap.mmap(-1, 1)  # whose contents are kept outside Python's objects
    step = minitorch.capture(lambda x: x * hidden[0])
    for _ in range(10):
        step(minitorch.ones(1))
    hidden[0] = 3
    with pytest.warns(RuntimeWarning, match="earlier replays may have been WRONG"):
        results = [step(minitorch.ones(1)).item() for _ in range(captured.FIRST_AUDIT)]
    assert results[-5:] == [3] * 5


@pytest.mark.parametrize("layer", ["LSTM", "GRU", "TransformerEncoderLayer", "Conv1d", "BatchNorm1d"])
def test_an_audit_is_quiet_when_a_numba_kernel_has_loaded_meanwhile(layer, monkeypatch):
    pytest.importorskip("numba")
    options = {"TransformerEncoderLayer": (64, 4, 64), "Conv1d": (32, 8, 3), "BatchNorm1d": (32,)}
    model, x = getattr(nn, layer)(*options.get(layer, (64, 64))), minitorch.randn(16, 32, 64)
    waiting = [each for each in gc.get_objects() if type(each) is Kernel and each.when is None]
    monkeypatch.setattr(Kernel, "count", lambda self, seconds: None)
    monkeypatch.setattr(captured, "FIRST_AUDIT", 3)
    step = minitorch.capture(lambda: (model.zero_grad(), model(x)[0].relu().sum().backward()))
    for loaded in (False, True):
        for each in waiting:
            monkeypatch.setattr(each, "loaded", loaded)
        for _ in range(4):
            step()
    assert "as an audit" in step.explain() and step.replays == 4


@pytest.mark.filterwarnings("ignore:The captured")
@pytest.mark.parametrize("repeats", [1, 4])
def test_ever_changing_shapes_are_seldom_recorded_and_few_are_kept(repeats, monkeypatch):
    recorded, original = [], captured.Recorder
    monkeypatch.setattr(captured, "Recorder", lambda *args: recorded.append(None) or original(*args))
    step = minitorch.capture(lambda x: x + 1)
    for size in range(500):
        for _ in range(repeats):
            assert step(minitorch.zeros(size)).sum() == size
    assert len(recorded) < 50
    assert len(step._programs) <= captured.MOST_PROGRAMS and len(step._kinds) <= 8 * captured.MOST_PROGRAMS


def test_it_keeps_no_argument_or_result_alive(runner):
    step = minitorch.capture(classifier()[2])
    for _ in range(5):
        x, y = batch()
        references = [weakref.ref(each._array) for each in (x, y, step(x, y))]
        del x, y
        assert [each() for each in references] == [None] * 3


def test_memory_is_near_a_plain_steps_and_stays_flat(runner):
    def peaks(prepare):
        model = nn.Sequential(*(each for _ in range(6) for each in (nn.Linear(64, 64), nn.Tanh())))
        optimizer, x = optim.Adam(model.parameters()), minitorch.randn(2048, 64)
        step = prepare(lambda: (optimizer.zero_grad(), model(x).square().mean().backward(), optimizer.step()))
        found = []
        tracemalloc.start()
        for _ in range(2):
            for _ in range(36):
                step()
            found.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
        return found

    warmed(classifier()[2])  # which loads the native loop
    plain, (early, late) = peaks(lambda step: step)[1], peaks(minitorch.capture)
    assert late < 1.2 * plain and late < 1.02 * early


def test_a_seeded_run_repeats_exactly(runner):
    def run():
        minitorch.manual_seed(0)
        step = minitorch.capture(classifier(nn.Dropout(), kind=optim.Adam)[2])
        return [step(*batch()).item() for _ in range(80)]

    assert run() == run()


def test_a_replayed_loss_looks_and_refuses_as_a_plain_one():
    plain = classifier()[2]
    for loss in plain(*batch()), warmed(plain)(*batch()):
        assert repr(loss).endswith("grad_fn=<NllLossBackward0>)")
        with pytest.raises(RuntimeError, match="a second time"):
            loss.backward()


@pytest.mark.skipif(not hasattr(signal, "setitimer"), reason="needs a timer")
def test_after_ctrl_c_the_state_is_one_that_a_plain_step_could_leave(runner):
    model, _optimizer, step = classifier(kind=optim.Adam)
    step, x = warmed(step), batch()
    step._programs[0].next_audit = 0
    former = signal.signal(signal.SIGALRM, signal.default_int_handler)
    try:
        for number in range(100):
            with pytest.raises(KeyboardInterrupt):
                signal.setitimer(signal.ITIMER_REAL, 1e-4 + number * 1e-6)
                while True:
                    step(*x)
            assert all(p.grad is None or p.grad.abs().max() < 10 for p in model.parameters())
    finally:
        signal.signal(signal.SIGALRM, former)
    before = step.replays
    assert step(*x).isfinite() and step.replays == before + 1


def test_threads_may_share_a_captured_function(runner):
    model = nn.Sequential(nn.Linear(32, 32), nn.Tanh(), nn.Linear(32, 32)).requires_grad_(False)
    inputs, found = minitorch.randn(4, 64, 32), {}
    step = warmed(model, inputs[0])

    def work(number):
        found[number] = [step(inputs[number]) for _ in range(100)]

    threads = [threading.Thread(target=work, args=(number,)) for number in range(4)]
    for act in threading.Thread.start, threading.Thread.join:
        for thread in threads:
            act(thread)
    assert_same([found[number] for number in range(4)], [[model(x)] * 100 for x in inputs])


def test_under_a_trace_it_runs_as_written():
    step = warmed(lambda x: x.sin(), minitorch.ones(2))
    assert "sin(" in str(minitorch.jit.trace(step, minitorch.ones(2)).graph)


def test_under_a_profiler_it_leaves_the_profiler_alone():
    step, events = minitorch.capture(lambda x: x.sin()), []
    sys.setprofile(profiler := lambda *event: events.append(None))
    try:
        step(minitorch.ones(1))
        assert sys.getprofile() is profiler
    finally:
        sys.setprofile(None)
    assert "profiler" in step.explain()


def test_it_decorates_a_method():
    class Scale(nn.Module):
        def __init__(self, factor):
            super().__init__()
            self.factor = factor

        @minitorch.capture
        def forward(self, x):
            return x * self.factor

    first, second = Scale(2), Scale(3)
    assert [each(minitorch.ones(())).item() for _ in range(8) for each in (first, second)] == [2, 3] * 8
    assert first.forward.replays > 8


def test_it_can_be_copied_and_pickled():
    assert (doubled.__name__, doubled.__doc__) == ("doubled", "Twice `x`.")
    assert pickle.loads(pickle.dumps(doubled)) is doubled
    with minitorch.no_grad():
        model = warmed(nn.Linear(2, 2), x := minitorch.ones(2))
        for duplicate in copy.deepcopy(model), pickle.loads(pickle.dumps(model)):
            assert duplicate.weight is not model.weight
            assert_same(duplicate(x), model(x))


def test_it_takes_only_a_function():
    with pytest.raises(TypeError, match="takes a function, but got Tensor"):
        minitorch.capture(minitorch.ones(1))


def test_a_step_replays_on_the_device(device):
    def train(prepare):
        minitorch.manual_seed(0)
        model = nn.Sequential(nn.Linear(3, 8), nn.BatchNorm1d(8), nn.Dropout(), nn.Linear(8, 2)).to(device)
        optimizer, half = optim.Adam(model.parameters(), eps=1e-3), minitorch.tensor(0.5)

        def step(x, y):
            optimizer.zero_grad()
            loss = nn.functional.cross_entropy(model(x.to(device))[1:] * half, y.to(device)[1:])
            loss.backward()
            nn.utils.clip_grad_norm_(model.parameters(), 1)
            optimizer.step()
            return loss

        step = prepare(step)
        return step, [[step(*batch()) for _ in range(8)], model.state_dict()]

    with warnings.catch_warnings(action="error"):
        step, found = train(minitorch.capture)
    assert step.replays == 5
    assert_same(found, train(lambda step: step)[1], tolerance=1e-4)


def test_a_captured_module_takes_the_place_of_the_original():
    inner = nn.Sequential(nn.Linear(3, 3), nn.LeakyReLU(0.1))
    captured = minitorch.capture(inner)
    model = nn.Sequential(captured, nn.Linear(3, 1))
    assert list(model.state_dict()) == ["0.0.weight", "0.0.bias", "1.weight", "1.bias"]
    assert len(captured) == 2
    assert captured.eval() is captured
    assert not inner.training
    x = minitorch.randn(4, 3)
    with minitorch.no_grad():
        for _ in range(6):
            model(x)
        assert captured.replays == 3
        captured[1].negative_slope, captured.note = 0.5, "shared"
        minitorch.testing.assert_close(captured(x), inner(x))
        minitorch.testing.assert_close(captured[:1](x), inner[0](x))
        assert inner.note == "shared"
        duplicate = copy.deepcopy(model)
        inner[0].weight.zero_()
        assert duplicate[0].replays == 0
        assert duplicate[0][0].weight.any()
