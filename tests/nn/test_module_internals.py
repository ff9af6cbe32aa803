"""What libraries use of a module: its dicts of members, and the hooks on its state."""

import copy
import pickle

import pytest

import minitorch
from minitorch import nn
from minitorch.nn.utils import prune


def test_members_have_a_dicts_interface():
    model = nn.Sequential(nn.ReLU(), nn.Tanh())
    members, plain = model._modules, dict(model.named_children())
    for view in ("keys", "values", "items"):
        assert list(reversed(getattr(members, view)())) == list(reversed(getattr(plain, view)()))
    assert members.copy() == members | {} == {} | members == copy.copy(members) == plain
    assert pickle.loads(pickle.dumps(members)).keys() == plain.keys()
    assert members.popitem() == plain.popitem()
    members |= {"last": nn.Sigmoid()}
    assert model(minitorch.tensor(-1.0)) == 0.5


def test_assigning_members_replaces_them_and_spares_a_shallow_copy():
    layer = nn.Linear(1, 1)
    replica = object.__new__(nn.Linear)
    vars(replica).update(vars(layer))
    replica._parameters = {"weight": nn.Parameter(minitorch.full((1, 1), 2.0)), "bias": None}
    replica._buffers = {"extra": minitorch.ones(1)}
    assert replica(minitorch.ones(1)) == 2
    assert (list(replica.state_dict()), list(layer.state_dict())) == (["weight", "extra"], ["weight", "bias"])


def test_an_empty_module_dict_calls_no_update():
    class Metrics(nn.ModuleDict):
        def update(self, predictions, targets):
            raise AssertionError

    assert len(Metrics()) == 0


def hooked_round_trip(framework):
    class Versioned(framework.nn.Linear):
        _version = 3

    calls, inner = [], Versioned(1, 1)
    model = framework.nn.Sequential(inner)

    def rename(old, new):
        def hook(module, state, prefix, metadata, *rest):
            calls.append((old, prefix, metadata["version"], len(rest)))
            state[prefix + new] = state.pop(prefix + old)

        return hook

    inner.register_state_dict_pre_hook(lambda module, prefix, keep_vars: calls.append((prefix, keep_vars)))
    inner.register_state_dict_post_hook(rename("weight", "w"))
    inner.register_load_state_dict_pre_hook(rename("w", "weight"))
    inner._register_load_state_dict_pre_hook(lambda state, prefix, *rest: calls.append(sorted(state)))
    inner.register_load_state_dict_post_hook(lambda module, keys: calls.append(list(keys.missing_keys)))
    model.register_load_state_dict_post_hook(lambda module, keys: keys.missing_keys.clear())
    calls.append(list(model.state_dict()))
    state = model.state_dict()
    del state["0.bias"]
    state["0.w"] = framework.full((1, 1), 5.0)
    return calls, str(model.load_state_dict(state)), inner.weight.item()


def test_state_dict_hooks_are_called_as_in_pytorch(torch):
    assert hooked_round_trip(minitorch) == hooked_round_trip(torch)


def test_a_key_that_no_hook_excuses_is_still_an_error():
    layer = nn.Linear(1, 1)
    layer.register_load_state_dict_post_hook(lambda module, keys: None)
    with pytest.raises(RuntimeError, match=r"Missing.*bias"):
        layer.load_state_dict({"weight": minitorch.ones(1, 1)})


def test_a_library_may_load_one_module_itself():
    layer, missing, faults = nn.Linear(1, 1), [], []
    layer._load_from_state_dict({"a.weight": minitorch.full((1, 1), 3.0)}, "a.", {}, True, missing, [], faults)
    assert (layer.weight.item(), missing, faults) == (3, ["a.bias"], [])


def test_a_library_finds_its_own_hooks():
    layer = prune.l1_unstructured(nn.Linear(2, 2), "weight", 2)
    (hook,) = layer._forward_pre_hooks.values()
    hook.remove(layer)
    assert sorted(layer.state_dict()) == ["bias", "weight"]
    assert layer.weight.count_nonzero() == 2


def test_recurrent_weights_are_listed_as_in_pytorch(torch):
    ours, theirs = (each.LSTM(2, 3, 2, bidirectional=True, proj_size=1) for each in (nn, torch.nn))
    assert ours._flat_weights_names == theirs._flat_weights_names


def test_a_wrapper_can_ask_for_a_member_by_getattr():
    class Wrapper(nn.Sequential):
        def __getattr__(self, name):
            return getattr(super().__getattr__("0"), name)

    assert Wrapper(nn.Linear(2, 3)).in_features == 2


def test_assigning_a_parameter_calls_register_parameter():
    class Counting(nn.Linear):
        def register_parameter(self, name, param):
            names.append(name)
            super().register_parameter(name, param)

    names = []
    Counting(1, 1)
    assert names == ["weight", "bias"]


class DoublesAfter(nn.Linear):
    def _load_from_state_dict(self, *arguments):
        super()._load_from_state_dict(*arguments)
        self.weight.data.mul_(2)


class DoublesAlone(nn.Linear):
    def _load_from_state_dict(self, state, prefix, *others):
        self.weight.data.copy_(2 * state[f"{prefix}weight"])


@pytest.mark.parametrize("assign", [False, True])
@pytest.mark.parametrize("kind", [DoublesAfter, DoublesAlone])
def test_an_override_has_the_last_word_unless_the_load_fails(kind, assign):
    model = nn.Sequential(kind(1, 1))
    before, held = copy.deepcopy(model.state_dict()), model[0].weight
    with pytest.raises(RuntimeError, match="unchanged"):
        model.load_state_dict({"0.weight": minitorch.ones(1, 1)}, assign=assign)
    minitorch.testing.assert_close(model.state_dict(), before)
    assert model[0].weight is held
    model.load_state_dict({"0.weight": minitorch.ones(1, 1), "0.bias": minitorch.ones(1)}, assign=assign)
    assert (model[0].weight, model[0].bias) == (2, 1)
