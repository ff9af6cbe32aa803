"""The base class of layers and models."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, Self

from minitorch._tensor import Tensor
from minitorch._tensor.hooks import RemovableHandle
from minitorch.autograd.grad_mode import no_grad
from minitorch.backend import devices, dtypes, formats
from minitorch.ops.elementwise.convert import destination
from minitorch.ops.history import clear_grads

from .error_context import name_the_layer
from .hooks import Callback, Hooked, after_every_module, attach, before_every_module
from .state import Stateful

__all__ = ["Module"]


class Module(Stateful, Hooked):
    """A piece of a model. Assign its parameters and submodules in `__init__`, and compute in `forward`.

    Call the module itself rather than its `forward`, so that its hooks run.
    """

    def __init__(self) -> None:
        Stateful.__init__(self)
        Hooked.__init__(self)
        self.training = True

    def _missing_forward(self, *args: Any, **kwargs: Any) -> Any:
        raise NotImplementedError(f"{type(self).__name__} has no forward(). Check its spelling and indentation.")

    forward: Callable[..., Any] = _missing_forward

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        own_hooks = self._forward_hooks or self._forward_pre_hooks or self._backward_hooks or self._backward_pre_hooks
        try:
            if own_hooks or before_every_module or after_every_module:
                return self._call_with_hooks(args, kwargs)
            return self.forward(*args, **kwargs)
        except Exception as error:
            name_the_layer(error, self)
            raise

    def train(self, mode: bool = True) -> Self:
        """Tell layers such as dropout that the model is being trained."""
        if not isinstance(mode, bool):
            raise ValueError(f"train() only sets a mode, True or False, but got {type(mode).__name__}.")
        self.training = mode
        for child in self.children():
            child.train(mode)
        return self

    def eval(self) -> Self:
        """Tell layers such as dropout that the model is being evaluated. Gradients are `no_grad`'s business."""
        return self.train(False)

    def apply(self, fn: Callable[[Module], object]) -> Self:
        """Call `fn` on every module inside this one, innermost first, and then on this one."""
        for child in self.children():
            child.apply(fn)
        fn(self)
        return self

    def requires_grad_(self, requires_grad: bool = True) -> Self:
        """Unfreeze all the parameters, or freeze them."""
        for parameter in self.parameters():
            parameter.requires_grad = requires_grad
        return self

    def zero_grad(self, set_to_none: bool = True) -> None:
        """Forget the parameters' gradients, which `backward` would otherwise add to."""
        clear_grads(list(self.parameters()), set_to_none)

    def _apply(self, fn: Callable[[Tensor], Tensor]) -> Self:
        """Replace each tensor's contents with `fn` of them. Parameters stay the objects that an optimizer holds."""
        for child in self.children():
            child._apply(fn)
        with no_grad():
            for parameter in self.parameters(recurse=False):
                if (converted := fn(data := parameter.data)) is not data:
                    grad, parameter.data = parameter.grad, converted
                    parameter.grad = None if grad is None else fn(grad)
        for name, buffer in self.named_buffers(recurse=False, remove_duplicate=False):
            self._buffers[name] = fn(buffer)
        return self

    def to(
        self,
        *targets: devices.DeviceLike | dtypes.dtype | Tensor | None,
        device: devices.DeviceLike | None = None,
        dtype: dtypes.dtype | None = None,
        non_blocking: bool = False,
        memory_format: formats.memory_format | None = None,
    ) -> Self:
        """Move the module, in place, to a device, or its floating-point tensors to a dtype."""
        place, kind = destination(targets, device, dtype)
        if kind is not None and not _inexact(kind):
            raise TypeError(f"A module's parameters need a floating-point or complex dtype, but got {kind}.")

        def convert(tensor: Tensor) -> Tensor:
            moved = tensor.to(device=place, dtype=kind if _inexact(tensor.dtype) else None)
            return moved.to(memory_format=memory_format) if memory_format and moved.ndim in (4, 5) else moved

        return self._apply(convert)

    def cpu(self) -> Self:
        """Move the module to the CPU."""
        return self.to("cpu")

    def cuda(self, device: devices.DeviceLike | None = None) -> Self:
        """Move the module to a GPU."""
        return self.to("cuda" if device is None else device)

    def _cast_floats(self, kind: dtypes.dtype) -> Self:
        return self._apply(lambda tensor: tensor.to(kind) if tensor.dtype.is_floating_point else tensor)

    def half(self) -> Self:
        """Convert the floating-point tensors to float16."""
        return self._cast_floats(dtypes.float16)

    def bfloat16(self) -> Self:
        """Convert the floating-point tensors to bfloat16."""
        return self._cast_floats(dtypes.bfloat16)

    def float(self) -> Self:
        """Convert the floating-point tensors to float32."""
        return self._cast_floats(dtypes.float32)

    def double(self) -> Self:
        """Convert the floating-point tensors to float64."""
        return self._cast_floats(dtypes.float64)

    def type(self, dst_type: Any) -> Self:
        """Convert all the tensors, integer ones too, to a dtype or to a class such as `FloatTensor`."""
        return self._apply(lambda tensor: tensor.type(dst_type))

    def share_memory(self) -> Self:
        """Move the tensors to shared memory, so that several processes can train the one model."""
        return self._apply(Tensor.share_memory_)

    def compile(self, **options: object) -> None:
        """Nothing: a module always runs as it is written. The options only steer PyTorch's compiler."""

    def _get_name(self) -> str:
        return type(self).__name__

    def extra_repr(self) -> str:
        """The settings to show when the module is printed."""
        return ""

    def _child_lines(self) -> list[str]:
        return [f"({name}): {child!r}" for name, child in self._modules.items()]

    def __repr__(self) -> str:
        settings, children = self.extra_repr(), self._child_lines()
        if not children and "\n" not in settings:
            return f"{self._get_name()}({settings})"
        body = "\n".join([settings, *children] if settings else children)
        return f"{self._get_name()}(\n  " + body.replace("\n", "\n  ") + "\n)"


def _inexact(kind: dtypes.dtype) -> bool:
    return kind.is_floating_point or kind.is_complex


def register_module_forward_pre_hook(hook: Callback) -> RemovableHandle:
    """`register_forward_pre_hook` for all modules at once, for debugging and profiling."""
    return attach(before_every_module, hook)


def register_module_forward_hook(
    hook: Callback, *, with_kwargs: bool = False, always_call: bool = False
) -> RemovableHandle:
    """`register_forward_hook` for all modules at once, for debugging and profiling."""
    return attach(after_every_module, hook, with_kwargs=with_kwargs, always_call=always_call)
