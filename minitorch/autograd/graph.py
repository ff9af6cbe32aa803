"""Changing how the tensors that backward will need are kept: compressed, on disk, or off the GPU."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from typing import Any, overload

from .._tensor import Tensor
from ..backend.arrays import Array
from ..backend.namespaces import publish
from ..core.mode import Interpreter, mode
from ..core.op_nodes import JointNode, OpNode, SavingNode
from ..core.primitive import Primitive
from ..core.state import Version, is_tensor, tick, wrap
from ..core.vjp import OUT, Vjp
from .evidence import tensors_in
from .function import _Saved
from .grad_mode import no_grad

__all__ = ["save_on_cpu", "saved_tensors_hooks"]


class saved_tensors_hooks(Interpreter):
    """A `with` block in which the graph keeps `pack_hook(tensor)` in place of each tensor that it saves.

    Backward gets the tensor again from `unpack_hook(packed)`. Of nested blocks, only the innermost counts.
    """

    passive = True

    def __init__(self, pack_hook: Callable[[Tensor], Any], unpack_hook: Callable[[Any], Tensor]) -> None:
        self.pack_hook, self.unpack_hook = pack_hook, unpack_hook

    def call(self, primitive: Primitive, args: Sequence[Any]) -> Any:
        start, returned = tick(), primitive(*args)
        if [each for each in mode.entered if isinstance(each, saved_tensors_hooks)][-1:] == [self]:
            results = tensors_in(returned)
            for node in {getattr(result._node, "source", result._node) for result in results}:
                if isinstance(node, SavingNode) and node.order > start:
                    self._pack_all(node, args, results[0])
        return returned

    def _pack_all(self, node: SavingNode, args: Sequence[Any], result: Tensor) -> None:
        packed: dict[int, _Packed] = {}  # a tensor that several vjps read is packed once

        def values_for(vjp: Vjp, values: Sequence[Any]) -> _Values:
            for place in vjp.reads:
                tensor = args[place] if place >= 0 else result if place == OUT and node.shape is not None else None
                if is_tensor(tensor) and place not in packed:
                    packed[place] = _Packed(self, tensor)
                    if place == OUT:  # later writes are the hooks' concern
                        node.output_versions = [Version()]
                    else:
                        node.versions[place] = Version()
            return _Values([packed.get(place, value) for place, value in zip(vjp.reads, values)])

        if ctx := getattr(node, "ctx", None):  # a custom Function
            ctx._saved = [saved and _PackedByFunction(self, saved) for saved in ctx._saved]
        elif isinstance(node, OpNode) and node.saved:
            node.saved = [(parent, vjp, values_for(vjp, values)) for parent, vjp, values in node.saved]
        elif isinstance(node, JointNode) and node.saved:
            node.saved = values_for(node.vjp, node.saved)


class save_on_cpu(saved_tensors_hooks):
    """A `with` block in which saved tensors wait for backward on the CPU. `pin_memory` changes no result."""

    def __init__(self, pin_memory: bool = False, device_type: str = "cuda") -> None:
        super().__init__(lambda tensor: (tensor.device, tensor.detach().cpu()), lambda kept: kept[1].to(kept[0]))


class _Packed:
    def __init__(self, hooks: saved_tensors_hooks, tensor: Tensor) -> None:
        with no_grad():
            self.kept, self.unpack = hooks.pack_hook(tensor), hooks.unpack_hook

    def restore(self) -> Tensor:
        with no_grad():
            tensor = self.unpack(self.kept)
        if not is_tensor(tensor):
            raise TypeError(f"unpack_hook must return a tensor, but returned {type(tensor).__name__}.")
        return tensor


class _PackedByFunction:
    """Takes the place of what a custom Function saved, and gives the unpacked tensor the same history."""

    def __init__(self, hooks: saved_tensors_hooks, saved: _Saved) -> None:
        self.packed = _Packed(hooks, saved.tensor)
        self.history, self.owner, self.number = saved.tensor._node, saved.owner, saved.number

    def restore(self, name: str, place: int) -> Tensor:
        array, owner = self.packed.restore()._array, self.owner()
        node = self.history if self.number is None or owner is None else owner.node_of_output(self.number, array)
        return wrap(array, None, node)


class _Values(Sequence[Any]):
    """What a vjp reads, unpacked as it is read."""

    def __init__(self, items: list[Any]) -> None:
        self.items = items

    def __len__(self) -> int:
        return len(self.items)

    def __iter__(self) -> Iterator[Any]:
        return map(_unpacked, self.items)

    @overload
    def __getitem__(self, place: int) -> Any: ...
    @overload
    def __getitem__(self, place: slice) -> _Values: ...
    def __getitem__(self, place: int | slice) -> Any:
        return _Values(self.items[place]) if isinstance(place, slice) else _unpacked(self.items[place])


def _unpacked(item: Array | _Packed) -> Array:
    return item.restore()._array if isinstance(item, _Packed) else item


publish(__name__)
