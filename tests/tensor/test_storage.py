import copy
import io
import multiprocessing
import pickle

import pytest

import minitorch
from tests.oracle import assert_agrees


def test_views_share_one_storage(device):
    x = minitorch.arange(6.0, device=device).view(2, 3)
    column = x.t()[1]
    column.storage()[0] = 9
    assert column.storage().tolist() == x.flatten().tolist() == [9, 1, 2, 3, 4, 5]
    assert column.untyped_storage().data_ptr() == x.data_ptr() != x.clone().storage().data_ptr()
    assert column._is_view() and not x.clone()._is_view()


def test_a_write_through_a_storage_is_noticed():
    y = minitorch.ones(2, requires_grad=True).exp()
    y.storage()[0] = 0
    with pytest.raises(RuntimeError):
        y.sum().backward()


@pytest.mark.filterwarnings("ignore:TypedStorage")
def test_storages_print_as_pytorchs_do(torch):
    def program(framework):
        x = framework.tensor([[4.0, 1.0], [5.0, 3.0]]).t()
        return [(repr(y.storage()), repr(y.untyped_storage())) for y in (x[1], x.contiguous(), x.clone(), x.sum())]

    assert_agrees(torch, program)


def add_one(*tensors):
    for tensor in tensors:
        tensor.data += 1


@pytest.mark.filterwarnings("ignore:.*fork")
@pytest.mark.parametrize("method", sorted({"fork", "spawn"} & set(multiprocessing.get_all_start_methods())))
def test_a_child_writes_to_shared_tensors_only(method):
    layer = minitorch.nn.Linear(2, 2, device="cpu").share_memory()
    start = layer.weight.detach().clone()
    shared, private = minitorch.zeros(2, 2, device="cpu").share_memory_(), minitorch.zeros(1, device="cpu")
    child = multiprocessing.get_context(method).Process(target=add_one, args=(layer.weight, shared[:, 1], private))
    child.start()
    child.join()
    assert layer.weight.equal(start + 1) and shared.tolist() == [[0, 1], [0, 1]] and private.item() == 0


def test_copies_of_a_shared_tensor_are_private():
    shared = minitorch.arange(3.0, device="cpu").share_memory_()
    file = io.BytesIO()
    minitorch.save(shared[1:], file)
    file.seek(0)
    copies = [minitorch.load(file), pickle.loads(pickle.dumps(shared[1:])), copy.deepcopy(shared[1:])]
    assert shared[1:].is_shared()
    assert [(x.tolist(), x.is_shared()) for x in copies] == [([1, 2], False)] * 3
