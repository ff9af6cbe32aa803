import copy

import pytest

import minitorch
from minitorch import nn
from tests.oracle import assert_agrees, with_gradients


@pytest.mark.parametrize("layer", ["Conv1d", "ConvTranspose1d"])
@pytest.mark.parametrize("kind", ["weight_norm", "spectral_norm"])
@pytest.mark.parametrize("options", [{}, {"dim": 1}, {"dim": None}, {"name": "bias", "dim": 0}])
@pytest.mark.filterwarnings("ignore::FutureWarning")
def test_normalized_layers_agree_with_pytorch(torch, layer, kind, options):
    def program(framework):
        utils = framework.nn.utils
        module = getattr(utils, kind)(getattr(framework.nn, layer)(2, 3, 2), **options)
        x = framework.randn(4, 2, 5)
        results = with_gradients(framework, [module(x), module(x), module.eval()(x)], list(module.parameters()))
        state = dict(module.state_dict())
        getattr(utils, f"remove_{kind}")(module, options.get("name", "weight"))
        return results, state, dict(module.state_dict()), module(x)

    assert_agrees(torch, program, 1e-4)


def test_spectral_norm_brings_the_largest_singular_value_to_one():
    layer = nn.utils.spectral_norm(nn.Linear(4, 3), n_power_iterations=100)
    layer(minitorch.ones(4))
    assert minitorch.linalg.svdvals(layer.weight)[0].item() == pytest.approx(1, abs=1e-4)


def test_weight_norm_sets_the_length_of_each_row_once():
    layer = nn.utils.weight_norm(nn.Linear(4, 3))
    nn.init.constant_(layer.weight_g, 2)
    with pytest.raises(RuntimeError, match="normalized already"):
        nn.utils.weight_norm(layer)
    assert nn.utils.remove_weight_norm(layer).weight.norm(dim=1).tolist() == pytest.approx([2] * 3)
    with pytest.raises(ValueError, match="no weight_norm"):
        nn.utils.remove_weight_norm(layer)


@pytest.mark.parametrize(
    ("layer", "name"), [("Linear", "weight"), ("Linear", "bias"), ("GRU", "weight_hh_l0"), ("GRUCell", "weight_ih")]
)
@pytest.mark.parametrize("kind", ["weight_norm", "spectral_norm"])
def test_parametrized_norms_agree_with_pytorch(torch, layer, name, kind):
    def program(framework):
        utils = framework.nn.utils
        module = getattr(utils.parametrizations, kind)(getattr(framework.nn, layer)(2, 3), name).eval()
        x = framework.randn(4, 2)
        results = with_gradients(framework, module(x), list(module.parameters()))
        state, shown = {key: value.clone() for key, value in module.state_dict().items()}, repr(module)
        utils.parametrize.remove_parametrizations(module, name)
        return results, state, shown, dict(module.state_dict()), repr(module), module(x)

    assert_agrees(torch, program, 1e-3)


class Scaled(nn.Module):
    calls = 0

    def forward(self, x):
        self.calls += 1
        return 2 * x

    def right_inverse(self, x):
        return x / 2


def test_parametrizations_chain_invert_and_cache():
    parametrize, layer, first = nn.utils.parametrize, nn.Linear(2, 2), Scaled()
    original, start = layer.weight, layer.weight.detach().clone()
    assert parametrize.register_parametrization(layer, "weight", first).weight.equal(start)
    parametrize.register_parametrization(layer, "weight", Scaled())
    layer.weight = minitorch.ones(2, 2)
    assert original.tolist() == [[0.25] * 2] * 2
    first.calls = 0
    with parametrize.cached():
        assert layer.weight is layer.weight and first.calls == 1
    twin = copy.deepcopy(layer)
    parametrize.remove_parametrizations(layer, "weight", leave_parametrized=False)
    assert layer.weight is original and type(layer) is nn.Linear and not parametrize.is_parametrized(layer)
    assert twin.weight.equal(4 * original)


def test_a_parametrization_must_keep_the_shape():
    layer = nn.Linear(2, 2)
    with pytest.raises(ValueError, match="unsafe=True"):
        nn.utils.parametrize.register_parametrization(layer, "weight", nn.Flatten(0))
    assert type(layer) is nn.Linear and layer.weight.shape == (2, 2)
