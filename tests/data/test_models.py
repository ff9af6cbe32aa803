"""`vision.models`, beside torchvision's."""

import importlib
import inspect
import pickle
import re
import sys
from unittest import mock

import numpy as np
import pytest

import minitorch
from minitorch.examples import transfer
from minitorch.vision import models, ops
from minitorch.vision.transforms import v2


@pytest.fixture(scope="session")
def torchvision(torch):
    # That module needs torchvision's compiled operations, which load only beside one build of PyTorch.
    sys.modules.setdefault("torchvision._meta_registrations", mock.Mock())
    return pytest.importorskip("torchvision")


@pytest.mark.parametrize("name", models.list_models())
def test_keys_shapes_and_weights_are_torchvisions(name, torch, torchvision):
    def described(framework, zoo):
        with framework.device("meta"):
            model = zoo.get_model(name)
        shapes = [(key, tuple(value.shape)) for key, value in model.state_dict().items()]
        return shapes, repr(model), list(inspect.signature(zoo.get_model_builder(name)).parameters)

    assert described(minitorch, models) == described(torch, torchvision.models)
    ours, theirs = models.get_model_weights(name), torchvision.models.get_model_weights(name)
    assert ours.__name__ == theirs.__name__
    for label, weights in ours.__members__.items():
        assert (weights.url, repr(weights.transforms())) == (theirs[label].url, repr(theirs[label].transforms()))
        assert weights.meta.items() <= theirs[label].meta.items()


@pytest.mark.parametrize(
    "make",
    [
        "resnet18(num_classes=3, zero_init_residual=True)",
        "ResNet(resnet.Bottleneck, [1, 2, 1, 1], 3, False, 2, 4, [False, True, True])",
        "squeezenet1_0(num_classes=3)",
        "squeezenet1_1(num_classes=3)",
        "mobilenet_v2(num_classes=3, width_mult=0.35)",
        "DenseNet(4, (2, 2), 8, drop_rate=0.1, num_classes=3, memory_efficient=True)",
        "vgg.make_layers([4, 'M', 6], batch_norm=True)",
    ],
)
def test_a_seed_gives_torchvisions_scores_and_gradients(make, torch, torchvision):
    def seeded(framework, zoo):
        framework.manual_seed(0)
        return eval(make, dict(vars(zoo))).double()

    def run(framework, model):
        scores = model(framework.rand(2, 3, 48, 48).double())
        scores.square().sum().backward()
        return scores.detach().numpy(), next(model.parameters()).grad.numpy()

    ours, theirs = seeded(minitorch, models), seeded(torch, torchvision.models)
    for own, other in zip(ours.state_dict().values(), theirs.state_dict().values()):
        np.testing.assert_allclose(own, other, atol=1e-5)
        own.copy_(minitorch.tensor(other.numpy()))  # an untrained network magnifies the last digits
    for own, other in zip(run(minitorch, ours), run(torch, theirs)):
        np.testing.assert_allclose(own, other, atol=1e-6 * abs(other).max())


def test_images_are_prepared_as_by_torchvision(torchvision):
    pixels = np.random.default_rng(0).integers(256, size=(50, 70, 3), dtype=np.uint8)
    image = pytest.importorskip("PIL.Image").fromarray(pixels)
    ours, theirs = (zoo.ResNet50_Weights.DEFAULT.transforms()(image) for zoo in (models, torchvision.models))
    np.testing.assert_allclose(ours, theirs, atol=1e-5)


def test_densenet_reads_the_published_spelling_of_its_keys():
    first, second = (models.DenseNet(4, (2, 2), 8) for _ in range(2))
    state = {re.sub(r"(layer\d\.[a-z]+)([12])", r"\1.\2", key): x for key, x in first.state_dict().items()}
    assert "features.denseblock1.denselayer1.norm.1.weight" in state
    second.load_state_dict({key: x for key, x in state.items() if "num_batches" not in key})
    minitorch.testing.assert_close(second.state_dict(), first.state_dict())


def test_weights_are_found_by_name_and_pickle():
    weights = models.get_weight("ResNet50_Weights.DEFAULT")
    assert weights is models.ResNet50_Weights.IMAGENET1K_V2 is pickle.loads(pickle.dumps(weights))
    assert models.list_models(include="vgg11*", exclude=["*_bn"]) == ["vgg11"]


@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        ("resnet18(weights='IMAGENET1K_V2')", KeyError, "IMAGENET1K_V1"),
        ("resnet18(weights=ResNet50_Weights.DEFAULT)", TypeError, "ResNet18_Weights.DEFAULT"),
        ("resnet18(weights='DEFAULT', num_classes=10)", ValueError, "replace its last layer"),
        ("get_model('vit_b_16')", ValueError, "resnet18.*timm"),
    ],
)
def test_mistakes(call, error, message):
    with pytest.raises(error, match=message):
        eval(call, dict(vars(models)))


def test_a_frozen_batch_norm_is_one_in_eval_mode():
    layer, frozen, x = minitorch.nn.BatchNorm2d(2), ops.FrozenBatchNorm2d(2), minitorch.randn(3, 2, 2, 2)
    layer(x)
    frozen.load_state_dict(layer.state_dict())
    minitorch.testing.assert_close(frozen(x), layer.eval()(x))
    assert not list(frozen.parameters())


def test_the_transfer_example_learns_even_from_untrained_features(tmp_path, capsys):
    minitorch.save(models.resnet18().state_dict(), tmp_path / "weights.pt")
    transfer.main(["--weights", str(tmp_path / "weights.pt"), "--size", "32", "--steps", "100"])
    assert float(re.findall(r"([\d.]+)%", capsys.readouterr().out)[-1]) > 35  # guessing gets 10


@pytest.mark.parametrize("size", [(24, 31), (90, 70)])
def test_bytes_are_resized_as_by_the_second_transforms(size, torch, torchvision):
    pixels = np.random.default_rng(0).integers(256, size=(3, 60, 50), dtype=np.uint8)
    theirs = importlib.import_module("torchvision.transforms.v2.functional").resize(torch.tensor(pixels), size, 3)
    gaps = abs(v2.functional.resize(minitorch.tensor(pixels), size, 3).numpy().astype(int) - theirs.numpy())
    assert gaps.max() <= 2 and gaps.mean() < 0.02


def test_the_transfer_example_does_not_take_splits_for_classes(tmp_path):
    for split in ("train", "val"):
        (tmp_path / split / "cat").mkdir(parents=True)
        (tmp_path / split / "cat" / "one.png").touch()
    with pytest.raises(ValueError, match="subfolder for each"):
        transfer.labelled_images(tmp_path, 32)
