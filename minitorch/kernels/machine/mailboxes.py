"""Handing the parts of a compiled loop to the thread pool's workers, without the GIL.

Waking a thread takes longer than many loops run. So after a job a worker *stands by* for a few milliseconds, polling
its mailbox, and only then goes back to sleep. Everyone who waits yields the core to any thread that has real work.

A *task* is the address of a C function, followed by its arguments. A mailbox holds the address of a task, or nothing.
Whoever empties the mailbox runs the task: that is the worker, or the caller if it is done with its own part first.
"""

from __future__ import annotations

import ctypes
import os
import sys
from typing import Any

import numpy as np
from llvmlite import binding, ir
from numba import types
from numba.core import cgutils

from ...backend.arrays import Array
from .compiling import Typed, call_address, in_place, inner, instruction, routine
from .thread_pool import MOST_THREADS, thread_pool

_NOTHING = 0  # in an empty mailbox, and in place of a finished task's function
_SPACING = 128  # bytes from one mailbox to the next, so that no two share a line of the cache
_STANDING_POLLS = 10_000  # before a worker goes back to sleep
_EAGER_POLLS = 20_000  # before a caller yields, since the other parts usually end at about the time that its own does

_WORD = cgutils.intp_t
_ALIGNMENT = _WORD.width // 8

_mailboxes = np.zeros(MOST_THREADS * _SPACING, np.uint8)
if hasattr(os, "register_at_fork"):  # a child must not run the tasks of its parent's other threads
    os.register_at_fork(after_in_child=lambda: _mailboxes.fill(_NOTHING))

if sys.platform == "win32":
    _system_yield = ctypes.windll.kernel32.SwitchToThread
else:
    _system_yield = ctypes.CDLL(None).sched_yield

# Code that is kept on disk can hold no address, so it finds these two by name.
binding.add_symbol("minitorch_mailboxes", _mailboxes.ctypes.data)
binding.add_symbol("minitorch_yield", ctypes.cast(_system_yield, ctypes.c_void_p).value)


@instruction
def _mailbox(typing: object, number: types.Integer) -> Typed:
    """The address of a worker's mailbox."""

    def emit(context: object, builder: ir.IRBuilder, signature: object, args: Any) -> ir.Value:
        name = "minitorch_mailboxes"
        first = builder.module.globals.get(name) or ir.GlobalVariable(builder.module, _WORD, name)
        return builder.add(builder.ptrtoint(first, _WORD), builder.mul(args[0], _WORD(_SPACING)))

    return types.intp(types.intp), emit


@instruction
def _yield_core(typing: object) -> Typed:
    def emit(context: object, builder: ir.IRBuilder, signature: object, args: Any) -> None:
        kind = ir.FunctionType(ir.IntType(32), [])
        builder.call(cgutils.get_or_insert_function(builder.module, kind, "minitorch_yield"), [])

    return types.none(), emit


@instruction
def _atomic_load(typing: object, address: types.Integer) -> Typed:
    """The word at `address`. What was written before that word is visible afterwards."""

    def emit(context: object, builder: ir.IRBuilder, signature: object, args: Any) -> ir.Value:
        return builder.load_atomic(builder.inttoptr(args[0], _WORD.as_pointer()), "acquire", _ALIGNMENT)

    return types.intp(types.intp), emit


@instruction
def _compare_and_swap(typing: object, address: types.Integer, old: types.Integer, new: types.Integer) -> Typed:
    """Replace the word at `address` if it is `old`, and say whether it was. Of several threads, only one succeeds."""

    def emit(context: object, builder: ir.IRBuilder, signature: object, args: Any) -> ir.Value:
        word = builder.inttoptr(args[0], _WORD.as_pointer())
        return builder.extract_value(builder.cmpxchg(word, args[1], args[2], "seq_cst"), 1)

    return types.boolean(types.intp, types.intp, types.intp), emit


@inner
def _run(task: int) -> None:
    function = _atomic_load(task)
    call_address(function, (task,))
    _compare_and_swap(task, function, _NOTHING)


RUN_TASKS = types.none(types.intp, types.intp, types.intp)


@routine(RUN_TASKS)
def run_tasks(first: int, size: int, count: int) -> None:
    """Run `count` tasks of `size` bytes each. Worker n is offered task n every time, whose data it may have cached."""
    for number in range(1, count):
        if not _compare_and_swap(_mailbox(number), _NOTHING, first + number * size):  # another caller's is there
            _run(first + number * size)
    _run(first)
    for number in range(1, count):
        if _compare_and_swap(_mailbox(number), first + number * size, _NOTHING):
            _run(first + number * size)
    polls = 0
    for number in range(1, count):
        while _atomic_load(first + number * size) != _NOTHING:
            polls += 1
            if polls > _EAGER_POLLS:
                _yield_core()


def _stand_by(number: int, bell: Array) -> None:
    """Run the tasks that come to a mailbox, until none has come for a while or the bell rings."""
    mailbox, polls = _mailbox(number), 0
    while polls < _STANDING_POLLS and not _atomic_load(bell.ctypes.data):
        task = _atomic_load(mailbox)
        if task != _NOTHING and _compare_and_swap(mailbox, task, _NOTHING):
            _run(task)
            polls = 0
        else:
            _yield_core()
            polls += 1


thread_pool.stand_by = in_place(_stand_by, signature=(types.intp, types.intp[::1]))
