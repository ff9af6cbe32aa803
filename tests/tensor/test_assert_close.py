import math

import pytest

import minitorch
from minitorch.testing import assert_close

CASES = [
    (lambda t: (t.ones(2), t.ones(2) + 1e-6), {}, None),
    (lambda t: (t.ones(2).double(), t.ones(2).double() + 1e-6), {}, AssertionError),
    (lambda t: (t.ones(2), t.ones(2) + 0.05), {"rtol": 0, "atol": 0.1}, None),
    (lambda t: (t.ones(2), t.ones(2)), {"rtol": 0}, ValueError),
    (lambda t: (t.ones(2), t.ones(1)), {}, AssertionError),
    (lambda t: (t.ones(2), t.ones(2).double()), {}, AssertionError),
    (lambda t: (t.ones(2), t.ones(2).double()), {"check_dtype": False}, None),
    (lambda t: (t.ones(2, 2), t.ones(2, 2).T), {"check_stride": True}, AssertionError),
    (lambda t: (t.tensor(2**60), t.tensor(2**60 + 1)), {}, AssertionError),
    (lambda t: (math.nan, math.nan), {}, AssertionError),
    (lambda t: ([math.nan, math.inf], [math.nan, math.inf]), {"equal_nan": True}, None),
    (lambda t: ({"a": t.ones(1)}, {"b": t.ones(1)}), {}, AssertionError),
    (lambda t: (t.ones(1), [1.0]), {}, TypeError),
]


@pytest.mark.parametrize(("pair", "options", "error"), CASES)
@pytest.mark.parametrize("oracle", [False, True])
def test_verdicts(request, oracle, pair, options, error):
    framework = request.getfixturevalue("torch") if oracle else minitorch
    if error is None:
        assert framework.testing.assert_close(*pair(framework), **options) is None
    else:
        with pytest.raises(error):
            framework.testing.assert_close(*pair(framework), **options)


def test_the_message_locates_the_furthest_element():
    with pytest.raises(AssertionError, match=r"2 of 3 elements differ in item \['w'\].* at \(2,\), is 2 where 0 was"):
        assert_close({"w": minitorch.arange(3.0)}, {"w": minitorch.zeros(3)})
