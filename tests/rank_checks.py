"""Checks that every rank of a job runs, started by test_distributed.py. Rank 0 prints the name of each that passes."""

import copy
import os
import sys

import numpy as np
import pytest
import threadpoolctl

import minitorch
from minitorch import distributed as dist
from minitorch import nn, optim
from minitorch.nn.parallel import DistributedDataParallel
from minitorch.utils.checkpoint import checkpoint
from minitorch.utils.data import DistributedSampler


def gathered(value):
    values = [None] * dist.get_world_size()
    dist.all_gather_object(values, value)
    return values


def assert_same_state(ours, theirs):
    for (name, mine), other in zip(ours.state_dict().items(), theirs.state_dict().values(), strict=True):
        np.testing.assert_allclose(mine.numpy(), other.numpy(), atol=1e-5, rtol=0, err_msg=name)


def check_places(rank, size):
    assert gathered((rank, dist.get_node_local_rank(), os.environ["RANK"])) == [(r, r, str(r)) for r in range(size)]
    assert dist.get_backend() == "mpi"
    counts = minitorch.get_num_threads(), *(pool["num_threads"] for pool in threadpoolctl.threadpool_info())
    assert max(counts) <= max(os.cpu_count() // size, 1)
    dist.destroy_process_group()
    assert not dist.is_initialized()
    with pytest.raises(ValueError, match=f"rank {rank} of {size}"):
        dist.init_process_group("nccl", world_size=size + 1)
    dist.init_process_group("nccl", rank=rank, world_size=size)


def check_reductions(rank, size):
    everyone = minitorch.arange(6).reshape(2, 3) + minitorch.arange(size)[:, None, None]
    expected = {"SUM": everyone.sum(0), "PRODUCT": everyone.prod(0), "MIN": everyone[0], "MAX": everyone[-1]}
    for name, result in expected.items():
        for dtype in (minitorch.float16, minitorch.float64, minitorch.uint8, minitorch.int64, minitorch.bool):
            ours = everyone[rank].to(dtype, copy=True)
            dist.all_reduce(ours.t(), dist.ReduceOp[name])
            assert ours.equal(result.to(dtype)), (name, dtype)
    number = minitorch.tensor(float(rank), requires_grad=True)
    assert dist.all_reduce(number, dist.ReduceOp.AVG, async_op=True).wait()
    assert number.item() == pytest.approx((size - 1) / 2)
    dist.all_reduce(minitorch.empty(0, 2))
    one = minitorch.tensor([1j])
    dist.reduce(one, dst=1)
    assert one.item() == (size * 1j if rank == 1 else 1j)


def check_copies(rank, size):
    table = minitorch.full((2, 2), rank)
    dist.broadcast(table[:, 0], src=1)
    assert table.tolist() == [[1, rank], [1, rank]]
    parts, whole = [minitorch.empty(()) for _ in range(size)], minitorch.empty(2 * size)
    dist.all_gather(parts, minitorch.tensor(rank / 2))
    dist.all_gather_into_tensor(whole, minitorch.tensor([rank, -1.0]))
    assert [part.item() for part in parts] == [r / 2 for r in range(size)]
    assert whole.tolist() == [value for r in range(size) for value in (r, -1)]
    objects = [{"from": rank}]
    dist.broadcast_object_list(objects, src=1)
    assert objects == [{"from": 1}]
    dist.barrier()


def check_refusals(rank, size):
    x = minitorch.zeros(2)
    for error, message, call in [
        (ValueError, "twice", dist.init_process_group),
        (ValueError, "rank from 0", lambda: dist.broadcast(x, size)),
        (ValueError, "for each of", lambda: dist.all_gather([x], x)),
        (ValueError, "must hold", lambda: dist.all_gather_into_tensor(x, x)),
        (ValueError, "not defined", lambda: dist.all_reduce(x.long(), dist.ReduceOp.AVG)),
        (TypeError, "dense tensor", lambda: dist.all_reduce([1.0])),
        (NotImplementedError, "only group", lambda: dist.barrier(group=[0])),
        (RuntimeError, "no parameter", lambda: DistributedDataParallel(nn.ReLU())),
        (RuntimeError, "lazy", lambda: DistributedDataParallel(nn.LazyLinear(2))),
    ]:
        with pytest.raises(error, match=message):
            call()


def check_sampler(rank, size):
    sampler = DistributedSampler(range(4 * size), seed=3)
    first = list(sampler)
    sampler.set_epoch(1)
    assert list(sampler) != first
    assert sorted(index for share in gathered(first) for index in share) == list(range(4 * size))


def check_training_equals_one_process(rank, size):
    for sparse, bucket_cap_mb in [(False, None), (False, 1e-4), (True, None)]:
        minitorch.manual_seed(rank)  # wrapping must replace these weights with rank 0's
        model = nn.Sequential(nn.EmbeddingBag(50, 8, sparse=sparse), nn.Linear(8, 8), nn.Tanh(), nn.Linear(8, 3))
        shared = DistributedDataParallel(model, bucket_cap_mb=bucket_cap_mb)
        alone = copy.deepcopy(model)
        minitorch.manual_seed(9)
        ids, labels = minitorch.randint(50, (10, 4 * size, 5)), minitorch.randint(3, (10, 4 * size))
        for network, share in [(shared, slice(rank, None, size)), (alone, slice(None))]:
            optimizer = optim.SGD(network.parameters(), lr=0.5)
            for batch, targets in zip(ids, labels):
                optimizer.zero_grad()
                nn.functional.cross_entropy(network(batch[share]), targets[share]).backward()
                optimizer.step()
        assert_same_state(model, alone)
        assert model[0].weight.grad.is_sparse == sparse
        assert len(set(gathered(model[0].weight.detach().numpy().tobytes()))) == 1
        assert next(iter(shared.state_dict())) == "module.0.weight"


def check_no_sync(rank, size):
    model = DistributedDataParallel(nn.Linear(1, 1))
    x = minitorch.tensor([float(rank)])
    with model.no_sync():
        for _ in range(rank + 1):  # uneven, so that any exchange here would be out of step
            model(x).backward()
    assert model.module.weight.grad.item() == rank * (rank + 1)
    model(x).backward()
    assert model.module.weight.grad.item() == pytest.approx(np.mean([r * (r + 2) for r in range(size)]))


class Choosy(nn.Module):
    def __init__(self):
        super().__init__()
        self.used, self.never = nn.Parameter(minitorch.ones(())), nn.Parameter(minitorch.ones(2).double())
        self.table, self.mixed = nn.Embedding(4, 1, sparse=True), nn.Embedding(2, 1, sparse=True)

    def forward(self, x, rank):
        if rank == 0:
            return {"y": [x * 2]}
        ids = minitorch.tensor([1, 1])
        return {
            "y": [x * self.used + self.table(ids).sum() + (self.mixed(ids) if rank == 1 else self.mixed.weight).sum()]
        }


def check_unused_parameters(rank, size):
    model = Choosy()
    DistributedDataParallel(model)(minitorch.tensor(3.0, requires_grad=True), rank=rank)["y"][0].backward()
    users = (size - 1) / size
    assert model.used.grad.item() == pytest.approx(3 * users)
    assert model.table.weight.grad.to_dense().flatten().tolist() == pytest.approx([0, 2 * users, 0, 0])
    assert model.mixed.weight.grad.to_dense().flatten().tolist() == pytest.approx([(size - 2) / size, 1])
    assert model.never.grad is None


def check_buffers(rank, size):
    for broadcast in (True, False):
        model = DistributedDataParallel(nn.BatchNorm1d(1), broadcast_buffers=broadcast)
        model(minitorch.tensor([[0.0], [2.0]]) + rank).sum().backward()
        assert model.module.running_mean.item() == pytest.approx(0.1 if broadcast else 0.1 * (1 + rank))
        if rank == 0:
            model.eval()(minitorch.ones(1, 1))


def check_sync_batch_norm(rank, size):
    minitorch.manual_seed(0)
    alone = nn.Sequential(nn.Conv1d(2, 3, 1), nn.BatchNorm1d(3), nn.Tanh(), nn.BatchNorm1d(3, momentum=None), nn.ELU())
    together = DistributedDataParallel(nn.SyncBatchNorm.convert_sync_batchnorm(copy.deepcopy(alone)))
    batch = minitorch.randn(2 * size + 1, 2, 4)  # the shares are unequal
    for model, inputs, scale in ((alone, batch, 1), (together, batch[rank::size], size)):
        optimizer = optim.SGD(model.parameters(), 0.01)
        for _ in range(2):
            optimizer.zero_grad()
            (model(inputs).sum() * scale).backward()
            optimizer.step()
    assert_same_state(together.module, alone)


def check_unusual_backward_passes(rank, size):
    model = DistributedDataParallel(nn.Linear(1, 1, bias=False))
    x = minitorch.tensor([float(rank)], requires_grad=True)
    first, second = model(x), model(x)
    if rank == 0:
        minitorch.autograd.grad(first, x, retain_graph=True)  # fills no .grad, and so sends nothing
    first.backward()
    second.backward()
    checkpoint(model, x, use_reentrant=False).backward()
    assert model.module.weight.grad.item() == pytest.approx(3 * (size - 1) / 2)


if __name__ == "__main__":
    minitorch.set_num_threads(os.cpu_count())
    dist.init_process_group("gloo")
    for name in sys.argv[1:]:
        globals()[name](dist.get_rank(), dist.get_world_size())
        dist.barrier()
        if dist.get_rank() == 0:
            print(name, flush=True)
