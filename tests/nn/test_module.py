import copy
import pickle
from collections import OrderedDict

import pytest

import minitorch
from minitorch import nn
from tests.oracle import assert_agrees


def mixed(torch):
    """A model with every kind of member, a tied weight and a layer used twice."""
    nn = torch.nn
    model = nn.Module()
    model.scale = nn.Parameter(torch.ones(2))
    model.register_buffer("seen", torch.zeros(2, dtype=torch.int64))
    model.register_buffer("scratch", torch.ones(1), persistent=False)
    model.mask = nn.Buffer(torch.ones(2))
    model.body = nn.Sequential(OrderedDict(first=nn.Linear(2, 2), act=nn.Tanh(), last=nn.Linear(2, 2, bias=False)))
    model.body.last.weight = model.body.first.weight
    model.again = model.body.first
    model.heads = nn.ModuleList([nn.Linear(2, 1), nn.Linear(2, 1), nn.Bilinear(2, 3, 1), nn.Identity(4)])
    model.named = nn.ModuleDict({"b": nn.Flatten(), "a": nn.Unflatten(1, (2, 2))})
    model.listed = nn.ParameterList([torch.ones(2, 3), nn.Parameter(torch.ones(1))])
    model.keyed = nn.ParameterDict({"z": torch.ones(2), "a": torch.ones(3)})
    model.add_module("absent", None)
    return model


def test_members_are_walked_and_printed_as_in_pytorch(torch):
    def program(torch):
        model = mixed(torch)
        walks = [model.named_parameters, model.named_buffers, model.named_modules, model.named_children]
        names = [[name for name, _ in walk()] for walk in walks]
        names += [[name for name, _ in walk(prefix="x", remove_duplicate=False)] for walk in walks[:3]]
        visited = []
        model.apply(lambda module: visited.append(type(module).__name__))
        return names, visited, repr(model), model.state_dict(), model.double().state_dict(), model.half().state_dict()

    assert_agrees(torch, program)


def test_containers_edit_as_in_pytorch(torch):
    def program(torch):
        nn = torch.nn
        shown = []
        for layers in (nn.Sequential(nn.ReLU(), nn.Tanh()), nn.ModuleList([nn.ReLU(), nn.Tanh()])):
            layers.append(nn.Linear(1, 2))
            layers.insert(1, nn.Identity())
            layers[-2] = nn.Flatten()
            shown += [repr(layers[1:]), repr(layers + layers), repr(layers.pop(0)), len(layers), repr(layers)]
        return shown

    assert_agrees(torch, program)


def test_hooks_see_and_replace_as_in_pytorch(torch):
    def program(torch):
        layer, seen = torch.nn.Bilinear(2, 3, 2), []
        layer.register_forward_pre_hook(lambda module, args: (args[0] * 2, args[1]))
        layer.register_forward_hook(lambda module, args, out: out + 1)
        layer.register_forward_hook(lambda module, args, kwargs, out: out * 3, prepend=True, with_kwargs=True)
        layer.register_forward_hook(lambda *_: seen.append("removed")).remove()
        layer.register_full_backward_pre_hook(lambda module, grads: (grads[0] * 5,))
        layer.register_full_backward_hook(lambda module, ins, outs: seen.append((ins, outs)) or (-ins[0], None))
        x = torch.randn(4, 2, requires_grad=True)
        out = layer(x, torch.randn(4, 3))
        out.square().sum().backward()
        return out, seen, x.grad, layer.weight.grad

    assert_agrees(torch, program, 1e-4)


def test_a_backward_hook_runs_when_no_input_needs_a_gradient():
    layer, seen = nn.Linear(2, 1), []
    layer.register_full_backward_hook(lambda module, ins, outs: seen.append((ins, outs[0].tolist())))
    layer(minitorch.ones(1, 2)).sum().backward()
    assert seen == [((None,), [[1.0]])]


def test_a_failed_load_lists_everything_and_changes_nothing():
    model = nn.Sequential(nn.Linear(2, 2), nn.Linear(2, 3))
    before = copy.deepcopy(model.state_dict())
    state = {"0.weight": minitorch.ones(2, 2), "0.bias": [1, 2], "1.weight": minitorch.ones(2, 3), "extra": None}
    with pytest.raises(
        RuntimeError, match=r"(?s)Missing.*'1.bias'.*Unexpected.*'extra'.*0.bias.*mismatch for 1.weight"
    ):
        model.load_state_dict(state)
    assert all(value.equal(before[key]) for key, value in model.state_dict().items())


def test_a_loose_load_reports_the_keys():
    layer = nn.Linear(1, 1)
    assert layer.load_state_dict({"bias": minitorch.ones(1), "x": 0}, strict=False) == (["weight"], ["x"])
    assert layer.bias.item() == 1
    assert repr(layer.load_state_dict(layer.state_dict())) == "<All keys matched successfully>"


@pytest.mark.parametrize("duplicate", [copy.deepcopy, lambda model: pickle.loads(pickle.dumps(model))])
def test_copies_keep_ties_and_share_nothing(duplicate):
    model = mixed(minitorch)
    twin = duplicate(model)
    assert twin.body.last.weight is twin.again.weight is not model.again.weight
    assert list(twin.state_dict()) == list(model.state_dict())


def test_moving_keeps_the_parameters_that_an_optimizer_holds(device):
    layer = nn.Linear(2, 1)
    weight = layer.weight
    layer(minitorch.ones(2)).backward()
    layer.to(device, minitorch.float64)
    assert layer.weight is weight
    assert (weight.dtype, weight.grad.dtype, weight.grad.device.type) == (minitorch.float64, minitorch.float64, device)


def test_an_error_names_the_layer():
    class Broken(nn.Module):
        def forward(self, x):
            raise ValueError("mine")

    model = nn.Sequential(OrderedDict(classifier=nn.Sequential(nn.Linear(490, 10), Broken())))
    with pytest.raises(RuntimeError, match=r"^Linear 'classifier.0' expects 490 input features, but got 49 "):
        model(minitorch.ones(10, 49))
    with pytest.raises(RuntimeError, match=r"float64.*In layer 'classifier.0' \(Linear\).$"):
        model(minitorch.ones(490).double())
    with pytest.raises(ValueError) as caught:
        model(minitorch.ones(490))
    assert (str(caught.value), caught.value.__notes__) == ("mine", ["In layer 'classifier.1' (Broken)."])


@pytest.mark.parametrize(
    ("mistake", "error", "message"),
    [
        (lambda layer: setattr(layer, "weight", minitorch.ones(1)), TypeError, "nn.Parameter"),
        (lambda layer: layer.register_buffer("weight", minitorch.ones(1)), KeyError, "has an attribute"),
        (lambda layer: layer.add_module("a.b", layer), KeyError, "dot"),
        (lambda layer: nn.Sequential([layer]), TypeError, r"\*layers"),
        (lambda layer: nn.Sequential(nn.ReLU), TypeError, r"nn.ReLU\(\)"),
        (lambda layer: nn.ModuleList(layer), TypeError, "expects a list"),
        (lambda layer: nn.ModuleList([layer])[1], IndexError, "length 1"),
        (lambda layer: layer.to(minitorch.int64), TypeError, "floating-point"),
        (lambda layer: layer.load_state_dict("model.pt"), TypeError, r"load\(\)"),
        (lambda layer: nn.Module()(1), NotImplementedError, "no forward"),
    ],
)
def test_mistakes_are_explained(mistake, error, message):
    with pytest.raises(error, match=message):
        mistake(nn.Linear(1, 1))


@pytest.mark.parametrize(
    ("name", "shape", "options"),
    [
        ("xavier_uniform_", (4, 3, 2), {"gain": 2}),
        ("xavier_normal_", (7, 5), {}),
        ("kaiming_uniform_", (4, 3, 2, 2), {"a": 5**0.5}),
        ("kaiming_normal_", (7, 5), {"mode": "fan_out", "nonlinearity": "tanh"}),
        ("trunc_normal_", (30, 9), {}),
        ("trunc_normal_", (30, 9), {"std": 0.02}),
        ("trunc_normal_", (30, 9), {"mean": 0.1, "a": 0.2, "b": 1.2}),
        ("trunc_normal_", (30, 9), {"a": 1, "b": 3}),
        ("orthogonal_", (3, 4, 2), {"gain": 2}),
        ("orthogonal_", (6, 3), {}),
        ("eye_", (2, 3), {}),
        ("dirac_", (6, 2, 3, 2), {"groups": 2}),
        ("sparse_", (6, 4), {"sparsity": 0.4}),
        ("constant_", (2,), {"val": 0.3}),
    ],
)
def test_starting_values_are_pytorchs(torch, name, shape, options):
    def program(torch):
        return getattr(torch.nn.init, name)(torch.nn.Parameter(torch.empty(shape)), **options), torch.rand(1)

    assert_agrees(torch, program)


def lazy_model(torch):
    nn = torch.nn
    layers = [nn.LazyConv2d(4, 3, padding=1), nn.LazyBatchNorm2d(), nn.LazyConvTranspose2d(2, 2, bias=False)]
    return nn.Sequential(*layers, nn.LazyInstanceNorm2d(affine=True), nn.Flatten(), nn.LazyLinear(3))


def test_lazy_layers_settle_as_in_pytorch(torch):
    def program(torch):
        model = lazy_model(torch)
        before, optimizer = (
            (repr(model[0]), repr(model[-1]), repr(model[0].weight)),
            torch.optim.SGD(model.parameters()),
        )
        model(torch.randn(2, 3, 4, 4)).square().sum().backward()
        optimizer.step()
        return before, repr(model), model.state_dict()

    assert_agrees(torch, program, 1e-4)


def test_lazy_layers_take_their_shapes_from_a_state_dict():
    trained, fresh, images = lazy_model(minitorch), copy.deepcopy(lazy_model(minitorch)), minitorch.randn(2, 3, 4, 4)
    expected = trained.eval()(images)
    fresh.load_state_dict(trained.state_dict())
    assert fresh.eval()(images).equal(expected)
    assert repr(fresh) == repr(trained)


@pytest.mark.parametrize("base", [nn.Module, nn.Sequential, nn.ModuleDict])
def test_everyday_private_names_are_the_users(base):
    words = ["add", "after", "cast", "find", "items", "kind", "like", "named", "names", "put", "register"]
    model = type("Model", (base,), {f"_{word}": "the user's" for word in words} | {"forward": lambda self, x: x})()
    for word in words:
        setattr(model, f"_{word}", "the user's too")
    model.add_module("layer", nn.Linear(1, 1))
    model.register_forward_hook(lambda module, args, output: output + 1)
    model.double().load_state_dict(model.state_dict())
    assert model(1) == 2 and model.get_parameter("layer.bias").dtype is minitorch.float64
    assert base is nn.Module or len(model) == 1


def test_members_run_backwards_and_a_parameter_dict_is_a_whole_dict(torch):
    def program(m):
        first = m.nn.ParameterDict({"b": m.ones(1), "a": m.zeros(1)})
        second = first.copy()
        found = [second.setdefault("c", m.ones(2)), second.setdefault("a", m.ones(3)), list(reversed(second))]
        found += [second.popitem(), second.popitem(), list(first), second["a"] is first["a"]]
        return found, list(reversed(mixed(m)._modules))

    assert_agrees(torch, program)
    with pytest.raises(KeyError, match="empty"):
        nn.ParameterDict().popitem()


def test_a_layer_adapts_an_older_state_dict(torch):
    def program(m):
        class Renamed(m.nn.Linear):
            def _load_from_state_dict(self, state_dict, prefix, *others):
                state_dict[f"{prefix}bias"] = state_dict.pop(f"{prefix}shift")
                super()._load_from_state_dict(state_dict, prefix, *others)

        model, old = m.nn.Sequential(Renamed(1, 2)), {"0.weight": m.ones(2, 1), "0.shift": m.tensor([3.0, 4.0])}
        return repr(model.load_state_dict(old)), model.state_dict(), list(old)

    assert_agrees(torch, program)


@pytest.mark.parametrize(
    ("wrapped", "advice"),
    [
        (lambda state: {"epoch": 1, "model": state}, r"pass its entry \['model'\]"),
        (lambda state: {f"module.{key}": value for key, value in state.items()}, "remove 'module.'"),
        (lambda state: {f"_orig_mod.{key}": value for key, value in state.items()}, "remove '_orig_mod.'"),
        (lambda state: {key: value.numpy() for key, value in state.items()}, "a Tensor, but is of type ndarray"),
    ],
)
def test_a_state_dict_in_the_wrong_wrapping_gets_advice(wrapped, advice):
    model = nn.Linear(1, 1)
    with pytest.raises(RuntimeError, match=advice):
        model.load_state_dict(wrapped(model.state_dict()))


def test_a_class_in_place_of_its_instance_is_named():
    with pytest.raises(TypeError, match="the class ReLU"):
        nn.Sequential(nn.ReLU)
    for loss in (nn.MSELoss, nn.CrossEntropyLoss):
        with pytest.raises(RuntimeError, match=rf"{loss.__name__}\(\)\(input, target\)"):
            loss(minitorch.ones(1, 2), minitorch.ones(1, 2))
