"""The names that libraries take from PyTorch beyond what minitorch offers. Only the alias has them.

A placeholder can be imported, subclassed, named in an annotation and given to `isinstance`. Calling it is an error.
"""

from __future__ import annotations

import functools
from collections.abc import Callable
from types import SimpleNamespace
from typing import NoReturn

from ..backend import dtypes, namespaces
from ..backend.dtypes import Category, Storage
from ._internals import WORKING

# For each module, by its real path below `minitorch`, the names that libraries only import or test against.
_PLACEHOLDERS = {
    "": "Event Future PyTorchFileReader ScriptModule Stream",
    "_C": "Graph Value _TensorMeta",
    "_higher_order_ops.associative_scan": "associative_scan",
    "compat.attention.flex_attention": "AuxRequest BlockMask _DEFAULT_SPARSE_BLOCK_SIZE create_block_mask "
    "flex_attention",
    "compat.compiler": "OptimizedModule",
    "compat.compiler._trace_wrapped_higher_order_op": "TransformGetItemToIndex",
    "compat.compiler.eval_frame": "OptimizedModule",
    "cuda": "CUDAGraph Stream StreamContext graph",
    "distributed": "ProcessGroup all_to_all_single get_process_group_ranks",
    "distributed._composable.fsdp": "fully_shard",
    "distributed._functional_collectives": "all_to_all_single_autograd wait_tensor",
    "distributed.algorithms.join": "Join",
    "distributed.device_mesh": "DeviceMesh",
    "distributed.fsdp": "CPUOffloadPolicy FSDPModule FullyShardedDataParallel MixedPrecisionPolicy",
    "distributed.fsdp.fully_sharded_data_parallel": "FullyShardedDataParallel",
    "distributed.optim": "ZeroRedundancyOptimizer",
    "distributed.tensor": "DTensor distribute_tensor",
    "distributed.tensor._utils": "compute_local_shape_and_global_offset",
    "distributed.tensor.placement_types": "_StridedShard",
    "distributions": "LKJCholesky",
    "futures": "Future collect_all",
    "fx": "GraphModule Proxy",
    "jit": "ScriptFunction",
    "nn.parallel.scatter_gather": "scatter",
    "nn.utils.fusion": "fuse_conv_bn_eval",
    "overrides": "TorchFunctionMode",
    "profiler": "EventList ProfilerAction emit_nvtx tensorboard_trace_handler",
    "utils._pytree": "_dict_flatten_with_keys",
    "utils.data.dataloader": "_MultiProcessingDataLoaderIter",
}

# The dtypes that libraries list in their tables, but that no tensor here can have: (category, bytes).
_DTYPES = {
    "uint32": (Category.INTEGER, 4),
    "uint64": (Category.INTEGER, 8),
    "complex32": (Category.COMPLEX, 4),
    **dict.fromkeys(["float8_e4m3fn", "float8_e4m3fnuz", "float8_e5m2", "float8_e5m2fnuz"], (Category.FLOAT, 1)),
}
_FLOAT8_LIMITS = {"float8_e4m3fn": (448, 2**-3, 2**-6), "float8_e5m2": (57344, 2**-2, 2**-14)}  # max, eps, tiny


def _refusal(name: str) -> NotImplementedError:
    return NotImplementedError(
        f"{name} is not supported by minitorch. The name exists only so that libraries which mention it can be "
        "imported. Turn off the feature that uses it, or run this under PyTorch."
    )


def _placeholder(path: str) -> type:
    shown = f"torch.{path}".replace("compat.attention", "nn.attention").replace("compat.compiler", "_dynamo")

    def refuse(cls: type, *args: object, **kwargs: object) -> NoReturn:
        raise _refusal(shown)

    module, _, name = f"minitorch.{path}".rpartition(".")
    return type(name, (), {"__new__": refuse, "__class_getitem__": lambda cls, _: cls, "__module__": module})


class _MissingDtype(dtypes.dtype):
    @property
    def _storage(self) -> Storage:
        raise _refusal(f"torch.{self._name}")

    def _float_limits(self) -> SimpleNamespace:
        if self._name not in _FLOAT8_LIMITS:
            raise _refusal(f"torch.{self._name}")
        top, eps, tiny = _FLOAT8_LIMITS[self._name]
        return SimpleNamespace(precision=0, min=-top, max=top, eps=eps, smallest_normal=tiny, bits=8)


def add() -> None:
    """Make the names exist. Each is built when it is first asked for."""
    for module, names in _PLACEHOLDERS.items():
        _add_module(module)
        for name in names.split():
            path = f"{module}.{name}".lstrip(".")
            _add_name(path, functools.partial(_placeholder, path))
    for module, working in WORKING.items():
        _add_module(module)
        for name in working:
            _add_name(f"{module}.{name}".lstrip("."), functools.partial(working.get, name))
    for name, (category, size) in _DTYPES.items():
        _add_name(name, functools.partial(_MissingDtype, name, category, size))


def _add_name(path: str, make: Callable[[], object]) -> None:
    namespaces.extra_names[f"minitorch.{path}"] = make


def _add_module(path: str) -> None:
    """Make a module exist, with those above it. One that has a file is still loaded from that."""
    if path:
        above = path.rpartition(".")[0]
        namespaces.extra_modules.add(f"minitorch.{path}")
        _add_name(path, functools.partial(namespaces.load_module, f"minitorch.{path}"))
        _add_name(f"{above}.__path__".lstrip("."), list)  # Python looks for submodules only where there is one
        _add_module(above)
