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
