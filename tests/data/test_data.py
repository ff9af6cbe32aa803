"""Datasets, samplers, collation, and the loader in one process."""

import collections

import numpy as np
import pytest

import minitorch
from minitorch.utils import data

from ..oracle import assert_agrees

Pair = collections.namedtuple("Pair", "left right")


def table(m, rows=11):
    return m.utils.data.TensorDataset(m.arange(rows * 2.0).view(2, rows).T, m.arange(rows))


ITERABLES = {
    "shuffled": lambda m, d, g: d.DataLoader(table(m), 4, shuffle=True, generator=g),
    "dropping": lambda m, d, g: d.DataLoader(table(m), 4, shuffle=True, drop_last=True, generator=g),
    "unbatched": lambda m, d, g: d.DataLoader([(np.ones(2), 1, {"a": np.int32(2)}, "s")] * 2, None, generator=g),
    "sliced": lambda m, d, g: d.DataLoader(table(m), None, sampler=d.BatchSampler(range(11), 4, False)),
    "own batches": lambda m, d, g: d.DataLoader(table(m), batch_sampler=[[1, -1], [3]]),
    "split": lambda m, d, g: d.DataLoader(d.random_split(table(m), [0.7, 0.3], g)[0], 3, shuffle=True),
    "nested subsets": lambda m, d, g: d.DataLoader(d.Subset(d.Subset(table(m), m.arange(2, 9)), np.array([4, 0])), 2),
    "joined": lambda m, d, g: d.DataLoader(table(m, 2) + table(m, 0) + table(m, 3), 2),
    "stacked": lambda m, d, g: d.DataLoader(d.StackDataset(a=table(m), b=range(11)), 6),
    "replacement": lambda m, d, g: d.RandomSampler(range(9), True, 70, g),
    "oversampled": lambda m, d, g: d.RandomSampler(range(9), False, 20, g),
    "subset": lambda m, d, g: d.SubsetRandomSampler([5, 8, 13, 21], g),
    "weighted": lambda m, d, g: d.WeightedRandomSampler([1, 5, 0, 2], 9, True, g),
    "weighted once": lambda m, d, g: d.WeightedRandomSampler([1, 5, 3, 2], 3, False, g),
    "rank": lambda m, d, g: d.DistributedSampler(range(10), 4, 3, seed=5),
    "rank, dropping": lambda m, d, g: d.DistributedSampler(range(10), 4, 1, drop_last=True),
    "rank, few": lambda m, d, g: d.DistributedSampler(range(2), 5, 4, shuffle=False),
}


@pytest.mark.parametrize("own_generator", [False, True])
@pytest.mark.parametrize("name", ITERABLES)
def test_two_epochs_and_the_draws_after_them(torch, name, own_generator):
    def program(m):
        generator = m.Generator().manual_seed(3) if own_generator else None
        iterable = ITERABLES[name](m, m.utils.data, generator)
        return len(iterable), list(iterable), list(iterable), m.rand(1), m.rand(1, generator=generator)

    assert_agrees(torch, program)


def test_collation(torch):
    def program(m):
        samples = [
            {"a": Pair(i, i / 2), "b": [np.float32(i), np.full((2,), i, np.uint8)], "c": ("s", i > 0, m.ones(2, i * 0))}
            for i in range(3)
        ]
        batch = m.utils.data.default_collate(samples)
        return batch, type(batch["a"]).__name__, type(batch["c"]).__name__, type(batch["c"][0]).__name__

    assert_agrees(torch, program)


def test_ragged_collation():
    samples = [
        ([1, 2], minitorch.ones(2, 3), {"words": ["a"], "label": 0}),
        ([], minitorch.ones(2, 3), {"words": ["b", "c"], "label": 1}),
    ]
    ids, frames, rest = next(iter(data.DataLoader(samples, 2, collate_fn=data.ragged_collate)))
    assert (ids.tolist(), rest["words"].tolist(), rest["label"].tolist()) == ([[1, 2], []], [["a"], ["b", "c"]], [0, 1])
    assert isinstance(frames, minitorch.ragged.RaggedTensor)
    assert frames.flat_values.shape == (4, 3)


def test_a_table_is_indexed_once_a_batch(monkeypatch):
    dataset, calls, plain = data.Subset(table(minitorch), range(8)), [], minitorch.Tensor.__getitem__
    monkeypatch.setattr(minitorch.Tensor, "__getitem__", lambda *args: calls.append(1) or plain(*args))
    assert all(rows.is_contiguous() for rows, _ in data.DataLoader(dataset, 4))
    assert len(calls) == 4


@pytest.mark.parametrize("base", [data.TensorDataset, data.Subset])
def test_an_overridden_getitem_is_respected(base):
    class Negated(base):
        def __getitem__(self, index):
            return -super().__getitem__(index)[-1]

    dataset = Negated(table(minitorch), [0, 1, 2]) if base is data.Subset else Negated(minitorch.arange(3))
    assert next(iter(data.DataLoader(data.Subset(dataset, [2, 1]), 2))).tolist() == [-2, -1]


def test_streams_are_chained_and_batched():
    class Three(data.IterableDataset):
        def __iter__(self):
            return iter(range(3))

        def __len__(self):
            return 3

    loader = data.DataLoader(Three() + Three(), 4)
    assert (len(loader), [batch.tolist() for batch in loader]) == (2, [[0, 1, 2, 0], [1, 2]])


@pytest.mark.parametrize(
    ("action", "error", "words"),
    [
        (lambda: data.DataLoader([1], shuffle=True, sampler=[0]), ValueError, "Leave one out"),
        (lambda: data.DataLoader([1], 2, batch_sampler=[[0]]), ValueError, "batch_sampler makes"),
        (lambda: data.DataLoader([1], 0), ValueError, "positive"),
        (lambda: data.DataLoader([], shuffle=True), ValueError, "empty dataset"),
        (lambda: data.DataLoader([1], persistent_workers=True), ValueError, "persistent_workers applies"),
        (lambda: setattr(data.DataLoader([1]), "batch_size", 2), ValueError, "cannot be changed"),
        (lambda: data.default_collate([minitorch.ones(1), minitorch.ones(2)]), RuntimeError, "ragged_collate"),
        (lambda: data.default_collate([[1], [1, 2]]), RuntimeError, "ragged_collate"),
        (lambda: data.default_collate([None]), TypeError, "NoneType"),
        (lambda: data.random_split(range(5), [2, 2]), ValueError, "add up to 5"),
        (lambda: data.TensorDataset(minitorch.ones(1), minitorch.ones(2)), AssertionError, r"\[1, 2\]"),
        (lambda: data.TensorDataset(np.ones(1)), TypeError, "as_tensor"),
    ],
)
def test_errors(action, error, words):
    with pytest.raises(error, match=words):
        action()
