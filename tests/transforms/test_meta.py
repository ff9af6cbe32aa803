"""The meta device beyond the op table."""

import copy
import io
import pickle
import tracemalloc

import pytest

import minitorch
from minitorch import func, nn
from minitorch.testing import assert_close

from ..oracle import assert_agrees
from .test_vmap import LAYERS


def test_layouts_and_printing_are_pytorchs(torch):
    def program(t):
        x = t.empty(2, 3, 4, device="meta")
        made = [x.permute(2, 0, 1), x[1, ::2], x.mT.reshape(-1), x.sum(), x.long(), t.arange(5, device="meta")]
        made += [t.eye(2, device="meta"), t.randn(2, device="meta", requires_grad=True), t.ones(2).to("meta")]
        described = [(tuple(y.shape), y.stride(), repr(y).replace("minitorch", "torch")) for y in made]
        return described, x.is_meta, x.is_cuda, x.is_cpu, t.rand(1)

    assert_agrees(torch, program)


@pytest.mark.parametrize("name", LAYERS)
def test_a_layer_goes_forward_and_backward(name):
    make, shape = LAYERS[name]
    x = minitorch.randint(6, (5,)) if shape is None else minitorch.randn(shape)
    with minitorch.device("meta"):
        model = make()
    out = model(x.to("meta"))
    assert (out.shape, out.is_meta) == (make()(x).shape, True)
    out.sum().backward()
    assert all(each.grad.is_meta and each.grad.shape == each.shape for each in model.parameters())


def test_a_huge_model_takes_no_memory():
    tracemalloc.start()
    try:
        with minitorch.device("meta"):
            model = nn.Sequential(nn.Embedding(10**6, 2**14), nn.TransformerEncoderLayer(2**14, 64, 2**16))
            ids = minitorch.zeros(2048, 64, dtype=minitorch.int64)
            model(ids).log_softmax(-1).mean().backward()
        assert tracemalloc.get_traced_memory()[1] < 2**26
    finally:
        tracemalloc.stop()


@pytest.mark.parametrize(
    "use",
    [
        lambda x: x.sum().item(), lambda x: x.tolist(), lambda x: x.numpy(), lambda x: x.cpu(), lambda x: bool(x[0]),
        lambda x: x.nonzero(), lambda x: minitorch.ones(2).copy_(x), lambda x: nn.Linear(1, 1).to("meta").cpu(),
    ],
)  # fmt: skip
def test_reading_values_is_an_error(use):
    with pytest.raises(NotImplementedError, match="meta device has only a shape"):
        use(minitorch.ones(2, device="meta"))


def test_mistakes_are_found_as_on_any_device():
    x = minitorch.ones(2, 3, device="meta")
    for call, message in [(lambda: x + x.T, "broadcast"), (lambda: x + minitorch.ones(3), "same device")]:
        with pytest.raises(RuntimeError, match=message):
            call()


def test_loading_into_a_meta_model():
    real, x = nn.Sequential(nn.Linear(2, 2), nn.BatchNorm1d(2)).eval(), minitorch.ones(3, 2)
    hollow = copy.deepcopy(real).to("meta")
    with pytest.warns(UserWarning, match="assign=True"):
        hollow.load_state_dict(real.state_dict())
    with pytest.raises(RuntimeError, match="no values to copy"):
        real.load_state_dict(hollow.state_dict())
    filled, adopted = copy.deepcopy(hollow).to_empty(device="cpu"), pickle.loads(pickle.dumps(hollow))
    filled.load_state_dict(real.state_dict())
    adopted.load_state_dict(real.state_dict(), assign=True)
    assert_close([filled(x), adopted(x)], [real(x)] * 2)


def test_a_checkpoint_can_be_looked_at_on_meta_but_not_saved_from_it():
    minitorch.save({"weight": minitorch.ones(2, 3).T}, file := io.BytesIO())
    loaded = minitorch.load(io.BytesIO(file.getvalue()), map_location="meta")["weight"]
    assert (loaded.is_meta, loaded.shape) == (True, (3, 2))
    with pytest.raises(NotImplementedError, match="meta device"):
        minitorch.save(loaded, io.BytesIO())


def test_transforms_of_meta_tensors():
    found = func.vmap(func.hessian(lambda x: x.tanh().sum()))(minitorch.ones(5, 3, device="meta"))
    assert (found.shape, found.is_meta) == ((5, 3, 3), True)


def test_initialisers_and_optimizers_take_no_draws_and_need_no_values():
    state = minitorch.get_rng_state()
    model = nn.Linear(3, 3, device="meta")
    for fill in (nn.init.trunc_normal_, nn.init.orthogonal_, nn.init.kaiming_normal_, nn.init.eye_):
        assert fill(model.weight).is_meta
    model(minitorch.ones(3, device="meta")).sum().backward()
    minitorch.optim.Adam(model.parameters()).step()
    assert nn.utils.skip_init(nn.Linear, 2, 3).weight.is_cpu
    assert minitorch.equal(state, minitorch.get_rng_state())
