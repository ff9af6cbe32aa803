"""Small parameters are updated together, with the results that each would have alone."""

import warnings

import pytest

import minitorch
from minitorch import optim
from minitorch.optim import _packing

OPTIMIZERS = {
    "SGD": {"momentum": 0.9, "dampening": 0.1, "weight_decay": 0.1},
    "Adam": {"amsgrad": True},
    "RMSprop": {"momentum": 0.5, "centered": True},
} | {name: {} for name in ("AdamW", "Adagrad", "Adadelta", "Adamax", "ASGD", "NAdam", "RAdam", "Rprop")}


def trained(name, make, together, skipped=None):
    minitorch.manual_seed(0)
    params = [param.requires_grad_() for param in make()]
    optimizer = getattr(optim, name)(params if together else [{"params": [x]} for x in params], **OPTIMIZERS[name])
    for step in range(4):
        for place, param in enumerate(params):
            param.grad = None if (step, place) == skipped else minitorch.randn_like(param)
        optimizer.step()
    return [(x.tolist(), x._version, [each.tolist() for each in optimizer.state[x].values()]) for x in params]


KINDS = {
    "alike": lambda: [minitorch.randn(shape) for shape in ((3, 4), (1,), (0,), (2, 3, 2), (), (5000,))],
    "transposed": lambda: [minitorch.randn(3, 4).T for _ in range(3)],
    "mixed": lambda: [minitorch.randn(3, dtype=x) for x in (minitorch.float32, minitorch.float64, minitorch.float32)],
    "half": lambda: [minitorch.randn(3).half() for _ in range(3)],
    "many": lambda: [minitorch.randn(2) for _ in range(65)],
}


@pytest.mark.parametrize("skipped", [None, (0, 1)])
@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("name", OPTIMIZERS)
def test_a_pack_gives_the_same_bits(name, kind, skipped):
    assert repr(trained(name, KINDS[kind], True, skipped)) == repr(trained(name, KINDS[kind], False, skipped))


def test_alike_parameters_do_go_into_one_pack(monkeypatch):
    packs, update = [], _packing._update_pack
    monkeypatch.setattr(_packing, "_update_pack", lambda *args: packs.append(len(args[1])) or update(*args))
    monkeypatch.setattr(optim.Adam._update, "evaluate", lambda args: pytest.fail("It was updated alone."))
    trained("Adam", KINDS["transposed"], True)
    assert packs == [3] * 4


def test_parameters_that_share_memory_each_take_their_step():
    params = [minitorch.zeros(2, requires_grad=True) for _ in range(5)]
    params[3].data = params[0].data
    for param in params:
        param.grad = minitorch.ones(2)
    optim.SGD(params, 1).step()
    assert [param[0].item() for param in params] == [-2, -1, -1, -2, -1]


@pytest.mark.parametrize("others", [0, 3])
@pytest.mark.parametrize("name", OPTIMIZERS)
def test_a_parameter_that_is_listed_twice_takes_two_whole_steps(name, others):
    def stepped(listings, steps):
        params = [minitorch.ones(2, requires_grad=True) for _ in range(1 + others)]
        with warnings.catch_warnings(action="ignore"):
            optimizer = getattr(optim, name)(params[:1] * listings + params[1:], **OPTIMIZERS[name])
        for param in params:
            param.grad = minitorch.ones(2)
        for _ in range(steps):
            optimizer.step()
        return params[0].tolist()

    assert stepped(2, 1) == stepped(1, 2)
