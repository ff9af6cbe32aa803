"""The operations on sequences, against plain Python."""

import math
import random

import pytest

import minitorch as mt
from minitorch import ragged


def levenshtein(source, target):
    row = list(range(len(target) + 1))
    for item in source:
        above, row = row, [row[0] + 1]
        for place, other in enumerate(target):
            row.append(min(above[place + 1] + 1, row[-1] + 1, above[place] + (item != other)))
    return row[-1]


@pytest.mark.parametrize(("alphabet", "dtype"), [("abc", mt.string), ([0, 1, 2], mt.int64)])
@pytest.mark.parametrize(("count", "longest"), [(200, (7, 7)), (3, (0, 4)), (3, (4, 0)), (0, (1, 1))])
def test_edit_distance_of_random_rows(alphabet, dtype, count, longest):
    draw = random.Random(0)
    ours, theirs = ([draw.choices(alphabet, k=draw.randint(0, most)) for _ in range(count)] for most in longest)
    pair = [ragged.constant(rows, dtype, ragged_rank=1) for rows in (ours, theirs)]
    assert mt.edit_distance(*pair, normalize=False).tolist() == list(map(levenshtein, ours, theirs))


def test_edit_distance_normalizes_by_the_truth(device):
    hypothesis = ragged.constant([[1, 2], [1], []], device=device)
    truth = mt.SparseTensor([[0, 3], [0, 0], [3, 0]], [3, 1, 9], [4, 4]).to(device)
    assert mt.edit_distance(hypothesis, truth).tolist() == [0.5, math.inf, 0, 1]


def test_listdiff_keeps_order_repeats_and_gradients(device):
    x = mt.tensor([5.0, 1.0, 5.0, 3.0], device=device, requires_grad=True)
    kept, places = mt.listdiff(x, mt.tensor([1.0], device=device))
    kept.sum().backward()
    assert (kept.tolist(), places.tolist(), x.grad.tolist()) == ([5, 5, 3], [0, 2, 3], [1, 0, 1, 1])
    assert mt.listdiff(["to", "be", "or"], ["be"])[0].tolist() == ["to", "or"]


def test_invert_permutation_undoes_one(device):
    order = mt.randperm(50, device=device)
    assert order[mt.invert_permutation(order)].tolist() == list(range(50))


def test_add_n_takes_ragged_tensors():
    x = ragged.constant([[1], [2, 3]])
    assert mt.add_n([x, x, x]).to_list() == [[3], [6, 9]]


@pytest.mark.parametrize(
    ("call", "error", "words"),
    [
        (lambda: mt.add_n([mt.zeros(2), mt.zeros(1)]), ValueError, "input 1"),
        (lambda: mt.add_n([]), ValueError, "at least one"),
        (lambda: mt.invert_permutation([0, 0, 1]), ValueError, "only once"),
        (lambda: mt.invert_permutation([0, 2]), ValueError, r"x\[1\] is 2"),
        (lambda: mt.listdiff([[1]], [1]), ValueError, "vectors"),
        (lambda: mt.listdiff(["a"], [1]), TypeError, "compare"),
        (lambda: mt.edit_distance(mt.zeros(1, 1), mt.zeros(1, 1)), TypeError, "sparse or ragged"),
    ],
)
def test_faults_are_named(call, error, words):
    with pytest.raises(error, match=words):
        call()
