"""What a replay does in place of the primitives that change tensors, and how it makes the tensors that it hands out."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any, TypeAlias, cast

from ...backend.arrays import Array, Index
from ...backend.data import converted
from ...backend.devices import device, device_of, move, run_beside, working_on
from ...backend.errors import released_error
from ...core import mutation
from ...core.graph import Gradient, InputGradients, Node, Options, ancestors
from ...core.mode import GradMode
from ...core.op_nodes import JointNode, OpNode
from ...core.primitive import Primitive
from ...core.state import wrap
from ...core.views import ViewChain

if TYPE_CHECKING:
    from ..._tensor import Tensor

History: TypeAlias = tuple[str, bool] | None
"""The name of a tensor's node and whether that is a leaf, if it has one."""

# The effects that the recorder follows into, by name. Any other that takes a tensor is not replayed.
SET_GRADIENTS = {"accumulate_grad", "clear_grads", "set_grad"}
_GET_GRADIENTS = {"get_grad", "gradients_of", "stored_gradients"}
LASTING = {"register_hook", "retain_grad"}
INLINED = SET_GRADIENTS | _GET_GRADIENTS | LASTING | {
    "as_class", "become", "forget_history", "get_data", "in_class", "set_data", "set_requires_grad", "shallow_copy",
    "share", "snapshot", "state_of",
}  # fmt: skip


def reads_gradients(name: str, args: Sequence[Any]) -> bool:
    """Whether an effect's course depends on the `.grad` of the tensors in its first argument."""
    return name in _GET_GRADIENTS or name == "accumulate_grad" or (name == "clear_grads" and not args[1])


def assign(value: Array, index: Index, target: Array) -> None:
    value = move(value, device_of(target))
    run_beside(
        target, target.__setitem__, index, value if value.dtype == target.dtype else converted(value, target.dtype)
    )


def count(steps: Array) -> None:
    steps[()] = steps.item() + 1


def copied(data: Array) -> Array:
    return data.copy(order="K")


def on_device(place: device, function: Callable[..., Any], *args: Any) -> Any:
    with working_on(place):
        return function(*args)


def set_grad(tensor: Tensor, grad: Tensor | None) -> None:
    tensor._grad = grad


set_data = cast("Primitive", mutation.set_data).implementation
set_requires_grad = cast("Primitive", mutation.set_requires_grad).implementation


def tensor_of(array: Array, kind: type[Tensor], sibling: Tensor | None, history: History) -> Tensor:
    """A new tensor, which shares its memory with `sibling` if there is one."""
    return _with_history(wrap(array, kind, None, None if sibling is None else sibling._writes), history)


def view_of(base: Tensor, chain: ViewChain, array: Array, history: History) -> Tensor:
    with GradMode(False):
        view = chain.replay(base)
    view._array = array
    return _with_history(view, history)


def _with_history(tensor: Tensor, history: History) -> Tensor:
    if history is not None:
        name, is_leaf = history
        if is_leaf:
            set_requires_grad(tensor, True)
        else:
            tensor._node = _Released(name, (None,), tensor._array)
    return tensor


class _Released(Node):
    """Stands for a graph that backward has already been through, as that of a step's loss is."""

    def backward(self, grad: Gradient, options: Options) -> InputGradients:
        raise released_error(self.name)


def can_go_backward(tensor: Tensor) -> bool:
    """Whether `tensor` was computed by a graph that still has all that it saved."""
    first = tensor._history()
    if first is None or first is tensor._leaf:
        return False
    return not any(
        isinstance(node, _Released) or (isinstance(node, OpNode | JointNode) and node.saved is None)
        for node in ancestors([first])
    )
