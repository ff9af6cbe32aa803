"""Allocations that no machine can grant."""

import numpy as np
import pytest

import minitorch

HUGE = 10**17  # elements, beyond any address space

CASES = [
    "t.empty(HUGE)",
    "t.ones(HUGE)",
    "t.randn(HUGE)",
    "t.arange(HUGE)",
    "t.linspace(0, 1, HUGE)",
    "t.eye(10**9, 10**8)",
    "t.hann_window(HUGE)",
    "t.ones(1).expand(HUGE) + 1",
    "t.ones(1).expand(HUGE).contiguous()",
    "t.nn.Linear(10**9, 10**8)",
    "t.ones(1, requires_grad=True).expand(HUGE)[:2].sum().backward()",
]


@pytest.mark.parametrize("case", [*CASES, "t.tensor(np.broadcast_to(1.0, HUGE))"])
def test_a_failed_allocation_is_both_kinds_of_error(case):
    with pytest.raises(RuntimeError, match=r"ran out of memory.*PiB.*smaller batch") as caught:
        eval(case, {"t": minitorch, "np": np, "HUGE": HUGE})
    assert isinstance(caught.value, MemoryError) and str(caught.value).count("ran out") == 1


@pytest.mark.parametrize("case", CASES)
def test_pytorch_raises_a_runtime_error_too(torch, case):
    for t in (minitorch, torch):
        with pytest.raises(RuntimeError, match="DefaultCPUAllocator"):
            eval(case, {"t": t, "HUGE": HUGE})
