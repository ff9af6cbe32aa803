"""The parts of `compat` that work without the alias, and the hints for missing names."""

import importlib
import importlib.util
import os
import pickle
import sys

import pytest

import minitorch
from minitorch import nn

NAMESPACES = ["", ".nn", ".nn.functional", ".nn.init", ".nn.utils", ".optim", ".optim.lr_scheduler", ".utils.data"]
NAMESPACES += [".autograd", ".cuda", ".linalg", ".distributions", ".backends.cudnn", ".vision.transforms", ".fft"]


@pytest.mark.parametrize("path", NAMESPACES)
def test_a_misspelled_name_gets_the_nearest(path):
    module = importlib.import_module(f"minitorch{path}")
    name = max((name for name in dir(module) if not name.startswith("_")), key=len)
    with pytest.raises(AttributeError, match=f"has no attribute '{name}x'. Did you mean '{name}'"):
        getattr(module, f"{name}x")
    with pytest.raises(AttributeError, match="not part of minitorch"):
        _ = module.qqqq


@pytest.mark.parametrize("statement", ["from minitorch.optim import adamW2", "import minitorch.nn.functionl"])
def test_a_misspelled_import_gets_the_nearest(statement):
    with pytest.raises(ImportError, match="Did you mean"):
        exec(statement)
    assert importlib.util.find_spec("minitorch.nn.functionl") is None


def test_python_can_suggest_a_tensor_method(capsys):
    """It gives up on a class with 750 names. A `__getattr__` of our own would slow every attribute down."""
    with pytest.raises(AttributeError) as caught:
        minitorch.ones(1).unsqueze(0)
    sys.__excepthook__(caught.type, caught.value, None)
    assert "unsqueeze'" in capsys.readouterr().err.partition("Did you mean")[2]


def test_every_lazy_name_loads():
    for module in (minitorch, nn, nn.parallel, minitorch.autograd, minitorch.utils, minitorch.backends, minitorch.cuda):
        assert [name for name in dir(module) if not hasattr(module, name)] == []


def test_versions_compare_by_number():
    version = minitorch.version.__version__
    assert version > "2.9" and version >= (2, 13) and version == "2.13" and version != "2.1" and version < "10.0.1"
    assert version != "other" and type(pickle.loads(pickle.dumps(version))) is str


@pytest.mark.parametrize("amp", ["amp", "cuda.amp"])
def test_a_mixed_precision_step_equals_a_plain_one(amp):
    amp, device_type = importlib.import_module(f"minitorch.{amp}"), ["cpu"] * (amp == "amp")
    weight = nn.Parameter(minitorch.tensor([3.0]))
    optimizer, scaler = minitorch.optim.SGD([weight], 0.25), amp.GradScaler(enabled=True)
    with amp.autocast(*device_type, dtype=minitorch.float16):
        loss = minitorch.compile(mode="max-autotune")(lambda: weight @ weight)()
    scaler.scale(loss).backward()
    scaler.unscale_(optimizer)
    scaler.step(optimizer)
    scaler.update()
    assert (loss.dtype, weight.item()) == (minitorch.float32, 1.5)


def test_data_parallel_wraps_a_model(device):
    layer, x = nn.Linear(2, 3).to(device), minitorch.randn(4, 2, device=device)
    model = nn.DataParallel(layer, device_ids=[0, 1])
    assert list(model.state_dict()) == ["module.weight", "module.bias"]
    assert model(x).equal(layer(x.to(layer.weight.device)))


def test_compilers_and_kernel_choices_leave_a_model_as_it_is():
    from minitorch._dynamo import disable
    from minitorch.nn.attention import SDPBackend, sdpa_kernel

    model = nn.ReLU()
    model.compile(fullgraph=True)
    with sdpa_kernel(SDPBackend.FLASH_ATTENTION):
        assert minitorch.compile(model, backend="eager") is disable(model) is model


def test_switches_keep_what_is_set():
    with minitorch.backends.cudnn.flags(benchmark=True):
        assert minitorch.backends.cudnn.benchmark
    assert not minitorch.backends.cudnn.benchmark and not minitorch.backends.mps.is_available()
    for mode, precision in ((True, "high"), (False, "highest")):
        minitorch.use_deterministic_algorithms(mode)
        minitorch.set_float32_matmul_precision(precision)
        assert minitorch.are_deterministic_algorithms_enabled() is mode
        assert minitorch.get_float32_matmul_precision() == precision


@pytest.mark.parametrize("name", ["jit.save", "jit.load", "onnx.export", "hub.load"])
def test_unsupported_functions_say_so(name):
    module, function = name.split(".")
    with pytest.raises(NotImplementedError, match=f"{name} is not supported"):
        getattr(importlib.import_module(f"minitorch.{module}"), function)(nn.ReLU())


def test_the_summary_writer_writes_events(tmp_path):
    events = pytest.importorskip("tensorboardX.proto.event_pb2")
    from minitorch.utils.tensorboard import SummaryWriter

    weight = minitorch.arange(4.0, requires_grad=True)
    with SummaryWriter(log_dir=tmp_path) as writer:
        writer.add_scalar("loss", weight.sum(), 7)
        writer.add_histogram("weight", values=weight)
        writer.add_image("picture", minitorch.rand(3, 4, 5))
    data, found = next(tmp_path.iterdir()).read_bytes(), []
    while data:  # a record is a length, its checksum, the event and its checksum
        end = 12 + int.from_bytes(data[:8], "little")
        found += events.Event.FromString(data[12:end]).summary.value
        data = data[end + 4 :]
    assert (found[0].tag, found[0].simple_value, found[1].histo.sum, found[2].image.width) == ("loss", 6, 6, 5)


def work(rank, queue, fault):
    if rank == 1 and fault:
        os._exit(3) if fault == "exit" else 1 / 0
    queue.put(minitorch.tensor(rank))


def test_spawn_runs_each_rank():
    queue = minitorch.multiprocessing.get_context("spawn").SimpleQueue()
    minitorch.multiprocessing.spawn(work, args=(queue, None), nprocs=2)
    assert {queue.get().item(), queue.get().item()} == {0, 1}


@pytest.mark.parametrize(("fault", "message"), [("raise", "ZeroDivisionError"), ("exit", "1 ended with status 3")])
def test_spawn_reports_a_failure(fault, message):
    queue = minitorch.multiprocessing.get_context("spawn").SimpleQueue()
    with pytest.raises(Exception, match=message):
        minitorch.multiprocessing.spawn(work, args=(queue, fault), nprocs=2)
