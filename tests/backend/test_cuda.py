"""`minitorch.cuda` and training on a GPU. Most of this runs only with `--device stand-in` or `--device cuda`."""

import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import minitorch
from benchmarks import workloads
from minitorch import cuda, nn
from minitorch.utils.checkpoint import checkpoint

from ..oracle import assert_same

NO_DRIVER = """
def count(): raise RuntimeError("cudaErrorInsufficientDriver")
sys.modules["cupy"] = Space(cuda=Space(runtime=Space(getDeviceCount=count)))
"""


@pytest.mark.parametrize(
    ("setup", "message"),
    [("sys.modules['cupy'] = None", 'pip install ".[cuda13]"'), (NO_DRIVER, "Check the driver with nvidia-smi")],
    ids=["no CuPy", "no driver"],
)
def test_without_a_gpu_asking_is_harmless_and_using_says_why(setup, message):
    program = f"""
import sys
from types import SimpleNamespace as Space
{setup}
import minitorch
from minitorch import cuda
cuda.manual_seed(1), cuda.manual_seed_all(1), cuda.empty_cache()
print(cuda.is_available(), cuda.device_count(), cuda.memory_allocated(), cuda.get_rng_state_all(), cuda.FloatTensor)
minitorch.ones(1).cuda()
"""
    done = subprocess.run(
        [sys.executable, "-c", program], cwd=Path(__file__).parents[2], capture_output=True, text=True
    )
    assert done.stdout.strip() == "False 0 0 [] <class 'minitorch.cuda.FloatTensor'>"
    assert done.stderr.splitlines()[-1].startswith("RuntimeError") and message in done.stderr


def test_a_bad_ordinal_mixed_devices_and_exhausted_memory_are_named(gpu):
    with pytest.raises(RuntimeError, match="There is no cuda:99"):
        minitorch.ones(1, device="cuda:99")
    with pytest.raises(RuntimeError, match=r"found cuda:\d and cpu"):
        minitorch.ones(2, device=gpu) + minitorch.ones(2)
    with pytest.raises(cuda.OutOfMemoryError, match="CUDA out of memory"):
        minitorch.zeros(cuda.get_device_properties(gpu).total_memory + 1, dtype=minitorch.uint8, device=gpu)


def test_what_cupy_would_let_pass_raises(gpu):
    with pytest.raises(IndexError):
        minitorch.ones(3, device=gpu)[minitorch.tensor([3], device=gpu)]
    with pytest.raises(IndexError):
        nn.Embedding(3, 2, device=gpu)(minitorch.tensor([3], device=gpu))
    with pytest.raises(RuntimeError, match="singular"):
        minitorch.linalg.inv(minitorch.ones(2, 2, device=gpu))


@pytest.mark.parametrize("dtype", [minitorch.float16, minitorch.float32, minitorch.float64])
@pytest.mark.parametrize("reduce", ["amax", "amin"])
def test_scattered_extremes_are_exact_and_keep_nan(gpu, dtype, reduce):
    start = minitorch.tensor([0, np.nan, 0, -0.7, -np.inf], dtype=dtype)
    values = minitorch.tensor([0.1, -0.1, 5, np.nan, 1, -0.3, -0.9], dtype=dtype)
    places = minitorch.tensor([0, 0, 1, 2, 2, 3, 3])
    found = start.to(gpu).scatter_reduce(0, places.to(gpu), values.to(gpu), reduce)
    np.testing.assert_array_equal(found.cpu().numpy(), start.scatter_reduce(0, places, values, reduce).numpy())


def test_gradients_cross_a_transfer_and_strings_do_not(gpu):
    x = minitorch.tensor([1.0, 2.0], requires_grad=True)
    (x.to(gpu) ** 2).cpu().sum().backward()
    assert x.grad.is_cpu and x.grad.tolist() == [2, 4]
    with pytest.raises(RuntimeError, match="Strings stay on the CPU"):
        minitorch.tensor(["a"]).to(gpu)


def test_the_default_device_and_map_location(gpu, tmp_path):
    minitorch.set_default_device(gpu)
    try:
        layer = nn.Linear(2, 2)
    finally:
        minitorch.set_default_device(None)
    minitorch.save(layer.state_dict(), tmp_path / "layer.pt")
    for place, kind in [(None, "cuda"), ("cpu", "cpu"), ({str(layer.weight.device): "cpu"}, "cpu")]:
        weight = minitorch.load(tmp_path / "layer.pt", map_location=place)["weight"]
        assert weight.device.type == kind and weight.tolist() == layer.weight.tolist()


def test_memory_is_counted_and_given_back(gpu):
    cuda.reset_peak_memory_stats(gpu)
    x = minitorch.zeros(2**22, device=gpu)
    held = cuda.memory_allocated(gpu)
    del x
    assert held - cuda.memory_allocated(gpu) == 2**24 and cuda.max_memory_allocated(gpu) >= held
    reserved = cuda.memory_reserved(gpu)
    cuda.empty_cache()
    assert cuda.memory_reserved(gpu) < reserved <= cuda.max_memory_reserved(gpu) <= cuda.mem_get_info(gpu)[1]


def test_events_and_facts(gpu):
    start, end = cuda.Event(enable_timing=True), cuda.Event(enable_timing=True)
    with pytest.raises(ValueError, match="record"):
        start.elapsed_time(end)
    start.record()
    assert isinstance(minitorch.ones(9, device=gpu), cuda.FloatTensor)
    end.record()
    cuda.synchronize()
    assert start.elapsed_time(end) > 0 and end.query()
    assert cuda.is_available() and cuda.get_device_name() and cuda.get_device_capability() >= (7, 5)


@pytest.mark.parametrize(
    ("code", "mean", "std"),
    [
        ("t.rand_like(x)", 1 / 2, 12**-0.5),
        ("x.double().uniform_(1, 4)", 5 / 2, 3 * 12**-0.5),
        ("x.half().uniform_(1, 4)", 5 / 2, 3 * 12**-0.5),
        ("x.normal_(2, 3)", 2, 3),
        ("t.randint_like(x, -3, 3)", -1 / 2, (35 / 12) ** 0.5),
        ("t.randperm(len(x), device=x.device) / len(x)", 1 / 2, 12**-0.5),
        ("x.exponential_(2)", 1 / 2, 1 / 2),
        ("(x / 5).bernoulli()", 1 / 5, 2 / 5),
        ("x[:2].multinomial(len(x), True)", 1 / 2, 1 / 2),
        ("x.view(-1, 1).expand(-1, 2).multinomial(1)[:, 0]", 1 / 2, 1 / 2),
        ("t.nn.functional.dropout(x, 0.2)", 1, 1 / 2),
    ],
)
def test_draws_are_independent_and_have_their_moments(gpu, code, mean, std):
    drawn = eval(code, {"t": minitorch, "x": minitorch.ones(40_000, device=gpu)})
    values = drawn.double().cpu().numpy()
    assert drawn.is_cuda and (values.mean(), values.std()) == pytest.approx((mean, std), abs=0.03 * std)
    assert abs(np.corrcoef(values[1:], values[:-1])[0, 1]) < 0.02


def test_the_stream_is_seeded_restored_and_apart_from_the_cpus(gpu):
    def draw(**options):
        return minitorch.rand(3, device=gpu, **options).tolist()

    on_cpu, first, state = minitorch.get_rng_state(), draw(), cuda.get_rng_state(gpu)
    with minitorch.random.fork_rng():
        second = draw()
    assert draw() == second != first
    cuda.set_rng_state(state, gpu)
    assert draw() == second and minitorch.get_rng_state().equal(on_cpu)
    minitorch.manual_seed(0)
    assert draw() == first == draw(generator=minitorch.Generator(gpu).manual_seed(0))
    cuda.manual_seed_all(1)
    assert draw() != first
    with pytest.raises(RuntimeError, match="cannot draw for the CPU"):
        minitorch.rand(1, generator=minitorch.Generator(gpu))


def test_recomputing_draws_the_same_mask(gpu):
    x = minitorch.ones(100, device=gpu, requires_grad=True)
    y = checkpoint(nn.Dropout(), x)
    y.sum().backward()
    assert x.grad.equal(y)


def test_a_transfer_keeps_the_memory_format(gpu):
    x = minitorch.rand(2, 3, 4, 5).contiguous(memory_format=minitorch.channels_last)
    assert x.to(gpu).stride() == x.to(gpu).cpu().stride() == x.stride() and x.to(gpu).cpu().equal(x)


def prepared(workload, device):
    """A workload on `device`, with the weights and batches that it has on the CPU."""
    with pytest.MonkeyPatch.context() as patch, minitorch.device(device):
        patch.setattr("minitorch.ops.random.generator.default_generator_of", lambda place: minitorch.default_generator)
        minitorch.manual_seed(0)
        return workload(minitorch, 2**10) if workload is workloads.bigram_bag else workload(minitorch)


@pytest.mark.parametrize("workload", workloads.WORKLOADS)
def test_a_workload_trains_as_on_the_cpu(gpu, workload):
    def losses(device):
        step, batches = prepared(workload, device)
        return [step(*batches[0]).detach() for _ in range(3)]

    found = losses(gpu)
    assert found[-1].is_cuda
    np.testing.assert_allclose([x.item() for x in found], [x.item() for x in losses("cpu")], rtol=2e-3)


def stalls(log, step, batch):
    """The transfers and waits of a training step, other than those of its index checks."""
    step(*batch)
    log.clear()
    step(*batch)
    return {(what, function) for what, function in log if function != "outside"}


@pytest.mark.parametrize("workload", workloads.DENSE)
def test_a_step_waits_for_the_gpu_only_to_check_indices(gpu, stand_in_log, workload):
    step, batches = prepared(workload, gpu)
    assert stalls(stand_in_log, step, batches[0]) == set()


@pytest.mark.parametrize(
    ("planted", "found"),
    [
        (lambda x: x, set()),
        (lambda x: x / x.max().item(), {"download"}),
        (lambda x: x + minitorch.ones(4).to(x.device), {"upload"}),
        (lambda x: x + x[x > 0].sum(), {"wait"}),
    ],
)
def test_dropout_makes_no_transfer_and_a_planted_one_is_found(gpu, stand_in_log, planted, found):
    model = nn.Sequential(nn.Linear(4, 4), nn.Dropout()).to(gpu)
    step = workloads.trainer(model, minitorch.optim.Adam(model.parameters()), lambda x, y: (planted(x) - y).sum())
    assert {what for what, _ in stalls(stand_in_log, step, [minitorch.ones(3, 4, device=gpu)] * 2)} == found


def test_cuda_means_the_current_device(stand_in_log):
    with cuda.device(1):
        x = minitorch.ones(1, device="cuda")
    assert (x.get_device(), cuda.current_device(), x.to("cuda").get_device()) == (1, 0, 0)


@pytest.mark.parametrize("workload", workloads.WORKLOADS)
def test_a_workload_trains_on_a_gpu_that_is_not_current(stand_in_log, workload):
    step, batches = prepared(workload, "cuda:1")
    first, second = step(*batches[0]), step(*batches[0])
    assert second < first and second.get_device() == 1 and sys.modules["cupy"].cuda.runtime.getDevice() == 0


def test_a_model_can_span_three_devices(stand_in_log):
    def weights(devices):
        minitorch.manual_seed(0)
        layers = [nn.Linear(3, 3).to(device) for device in devices]
        parameters = list(nn.ModuleList(layers).parameters())
        x = minitorch.rand(2, 3)
        for layer, device in zip(layers, devices):
            x = x.to(device)
            x = x + layer(x).mul_(2).tanh()
        x.sum().backward()
        nn.utils.clip_grad_norm_(parameters, 0.1)
        minitorch.optim.SGD(parameters, 1.0).step()
        return parameters

    assert_same(weights(["cuda:1", "cuda:0", "cpu", "cuda:1"]), weights(["cpu"] * 4))


def test_a_zero_keeps_its_sign_on_the_way(gpu):
    assert (1 / minitorch.tensor(-0.0).to(gpu)).item() == (1 / minitorch.tensor(-0.0, device=gpu)).item() == -np.inf
