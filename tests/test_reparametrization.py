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
