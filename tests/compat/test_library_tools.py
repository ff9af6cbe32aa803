"""The parts of PyTorch that mostly libraries use: pytrees, storages, custom operations and the count of FLOPs."""

import collections
import dataclasses
import importlib

import pytest

import minitorch
from minitorch import nn
from minitorch.backend import nests
from minitorch.utils import _pytree as pytree
from minitorch.utils.flop_counter import FlopCounterMode

Point = collections.namedtuple("Point", "x y")
TREE = [1, (2, None), {"b": Point(3, [4]), "a": collections.deque([5], 3)}, collections.defaultdict(list, c=6), "ab"]


def test_trees_are_walked_as_by_pytorch(torch):
    def walk(tools):
        leaves, spec = tools.tree_flatten(TREE)
        return (
            (leaves, spec.num_leaves, tools.tree_unflatten(range(len(leaves)), spec)),
            tools.tree_map(lambda a, b: (a, b), TREE, TREE),
            tools.tree_map_only(int, lambda x: -x, TREE),
            tools.tree_leaves(TREE, lambda x: isinstance(x, tuple)),
            tools.tree_map(max, {"a": 1, "b": 5}, {"b": 2, "a": 3}),
        )

    assert walk(pytree) == walk(importlib.import_module("torch.utils._pytree"))


@pytest.mark.parametrize("other", [[1], (1, 2), [1, {"a": 2}]])
def test_trees_of_other_forms_are_refused(other):
    with pytest.raises(ValueError, match="trees differ"):
        pytree.tree_map(max, [1, {"b": 2}], other)


def test_a_registered_class_is_a_nest_for_the_transforms_too(monkeypatch):
    Pair = dataclasses.make_dataclass("Pair", ["a", "b"])
    monkeypatch.setitem(nests.registered, Pair, None)
    del nests.registered[Pair]
    pytree.register_pytree_node(Pair, lambda pair: ([pair.a, pair.b], None), lambda parts, _: Pair(*parts))
    assert pytree.tree_map(str, [Pair(1, 2)]) == [Pair("1", "2")]
    assert minitorch.func.grad(lambda pair: pair.a * pair.b)(Pair(*minitorch.tensor([2.0, 3.0]))) == Pair(3, 2)


def test_a_slice_of_a_mapped_file_is_a_storage_of_its_own(tmp_path):
    content = b"x" + minitorch.arange(4.0).numpy().tobytes()
    (tmp_path / "data").write_bytes(content)
    storage = minitorch.UntypedStorage.from_file(tmp_path / "data", nbytes=len(content))
    tensor = minitorch.asarray(storage[5:13], dtype=minitorch.float32)
    assert (tensor.tolist(), tensor.untyped_storage().nbytes()) == ([1, 2], 8)
    storage[0] = 7
    assert (storage[0], (tmp_path / "data").read_bytes()) == (7, content)
    with pytest.raises(RuntimeError, match="only 17"):
        minitorch.UntypedStorage.from_file(tmp_path / "data", nbytes=18)


def test_a_new_storage_is_shared_with_its_tensor():
    storage = minitorch.UntypedStorage([1, 2])
    minitorch.asarray(storage, dtype=minitorch.uint8).add_(1)
    assert (storage.tolist(), len(minitorch.UntypedStorage(3))) == ([2, 3], 3)


def test_a_custom_op_has_the_gradient_that_is_registered():
    @minitorch.library.custom_op("tests::cube", mutates_args=())
    def cube(x):
        return minitorch.from_numpy(x.numpy(force=True) ** 3)

    x = minitorch.tensor([2.0], requires_grad=True)
    with pytest.raises(NotImplementedError, match="backward"):
        cube(x).backward()
    minitorch.library.register_autograd(
        "tests::cube",
        lambda ctx, grad: 3 * grad * ctx.saved_tensors[0] ** 2,
        setup_context=lambda ctx, inputs, output: ctx.save_for_backward(*inputs),
    )
    minitorch.ops.tests.cube(x).backward()
    assert x.grad == 12


def test_flops_are_counted_as_by_pytorch(torch):
    def count(framework, counter):
        layers = framework.nn
        model = layers.Sequential(
            layers.Conv1d(2, 4, 3, groups=2), layers.ConvTranspose1d(4, 3, 2), layers.Linear(7, 5)
        )
        with counter(display=False) as forward:
            out = model(framework.ones(2, 2, 8))
            loss = (out @ out.mT).sum()
        with counter(display=False) as backward:
            framework.autograd.grad(loss, [*model[1:].parameters()])
        by_module = {path: sum(counts.values()) for path, counts in forward.get_flop_counts().items()}
        return by_module, backward.get_total_flops()

    theirs = importlib.import_module("torch.utils.flop_counter").FlopCounterMode
    assert count(minitorch, FlopCounterMode) == count(torch, theirs)


def test_the_products_inside_a_fused_layer_count(capsys):
    with FlopCounterMode() as counter:
        nn.LSTM(3, 5)(minitorch.ones(7, 3))
    assert counter.get_total_flops() == 2 * 7 * 4 * 5 * (3 + 5)
    assert "LSTM" in capsys.readouterr().out


@pytest.mark.parametrize("options", [{"anneal_epochs": 3}, {"anneal_epochs": 0}, {"anneal_strategy": "linear"}])
def test_swalr_gives_pytorchs_rates(options, torch):
    def rates(framework):
        optimizer = framework.optim.SGD([framework.ones(1)], lr=1.0)
        schedule = framework.optim.swa_utils.SWALR(optimizer, 0.1, **options)
        return [(schedule.get_last_lr()[0], optimizer.step(), schedule.step())[0] for _ in range(6)]

    assert rates(minitorch) == pytest.approx(rates(torch))
