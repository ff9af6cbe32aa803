import numpy as np
import pytest

from minitorch.kernels.elementwise.arithmetic import add_into, combine, copy_into, reshaped

from . import assert_same_bits, awkward


@pytest.mark.parametrize("operation", [np.add, np.multiply])
@pytest.mark.parametrize(("shape", "other"), [((3, 8), (3, 8)), ((40, 1001), (40, 1001)), ((7, 301, 24), (24,))])
def test_sums_and_products(operation, shape, other):
    assert_same_bits(combine, awkward(shape, "f"), awkward(other, "f", 1), operation, np.zeros(shape, "f"))


@pytest.mark.parametrize("other", [(6, 5, 70, 19), (6, 1, 70, 19), (5, 1, 19)])
def test_sums_of_permuted_and_broadcast_rows(other):
    x = awkward((70, 6, 5, 19), "f").transpose(1, 2, 0, 3)[::-1]
    assert_same_bits(combine, x, awkward(other, "f", 1), np.add, np.zeros(x.shape, "f"))


@pytest.mark.parametrize(("width", "handled"), [(8, True), (21, True), (7, False)])
def test_copies(width, handled):
    heads = awkward((9, 4, 130, width), "f").swapaxes(1, 2)
    assert_same_bits(copy_into, np.zeros(heads.shape, "f"), heads, handled=handled)


def test_a_reshape_copies_only_when_it_must():
    x = awkward((9, 4, 130, 16), "f")
    for view, shape in ((x[..., :8], (-1, 8)), (x.swapaxes(1, 2), (9, 130, 64))):
        expected = view.reshape(shape)
        found = reshaped(view, expected.shape)
        np.testing.assert_equal(found, expected)
        assert np.shares_memory(found, x) == np.shares_memory(expected, x)


def test_adding_into_some_columns_leaves_the_others():
    pytest.importorskip("numba")
    whole, term = awkward((5, 700, 40), "f"), awkward((5, 700, 16), "f", 1)
    expected = whole.copy()
    expected[..., 8:24] += term
    part = whole[..., 8:24]
    assert combine.numba(part, term, np.add, part) is part
    np.testing.assert_equal(whole, expected)


@pytest.mark.parametrize("spoil", [np.transpose, np.float16, lambda x: x[:7, :7], lambda x: x[:, ::-1]])
def test_other_layouts_are_left_to_the_reference(spoil):
    x = spoil(awkward((16, 16), "f"))
    assert_same_bits(combine, x, np.ones_like(x, order="C"), np.add, np.zeros_like(x, order="C"), handled=False)


def test_rows_an_odd_number_of_bytes_apart_are_left_to_the_reference():
    pytest.importorskip("numba")
    field = np.ones(4, [("x", "f", 8), ("label", "u1")])["x"]
    assert combine.numba(field, field, np.add, np.zeros((4, 8), "f")) is NotImplemented


def test_a_term_that_overlaps_the_total_is_read_first(monkeypatch):
    monkeypatch.setattr(combine, "loaded", True)
    x = np.arange(2**16 + 8, dtype="f")
    expected = x[8:] + x[:-8]
    add_into(x[8:], x[:-8])
    np.testing.assert_equal(x[8:], expected)
