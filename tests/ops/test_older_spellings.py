"""What programs written for earlier versions of PyTorch still rely on."""

import pytest

import minitorch
from tests.oracle import assert_agrees


@pytest.mark.filterwarnings("ignore:This overload")
def test_factors_before_their_tensors(torch):
    def program(framework):
        x, y, z = framework.rand(3, 2, 2)
        return [
            (x.add(2, y), x.sub(0.5, y), framework.add(x, 2, y), x.add(framework.tensor(3.0), y), x.sum().add(2, y)),
            (x.addcmul(2, y, z), x.addcdiv(2, y, z), x.addmm(2, y, z), framework.addmm(2, x, 3, y, z)),
            x.clone().add_(-0.1, y).sub_(2, z).addcmul_(0.5, y, z).addcdiv_(-2, y, z).addmm_(1, -2, y, z),
            x[0].clone().addmv_(2, 3, y, z[0]),
        ]

    assert_agrees(torch, program)


def test_a_surplus_tensor_is_no_factor():
    x = minitorch.ones(2)
    with pytest.raises(TypeError, match="positional"):
        x.add(x, x)


def test_type_names(torch):
    def program(framework):
        x = framework.ones(1)
        return list(map(framework.typename, (x, x.long(), 1, [], len, framework.nn.Linear(1, 1))))

    assert_agrees(torch, program)


def test_second_homes_of_functions():
    import minitorch.functional

    assert minitorch.functional.einsum is minitorch.einsum and minitorch.functional.F is minitorch.nn.functional
    x = minitorch.ones(2)
    assert minitorch.fill_(x, 5).tolist() == [5, 5] and minitorch.zero_(x) is x and not x.any()
