"""The base class of layers and models.

Three long jobs have files of their own: `members` searches the tree, `state` saves and restores, `hooks` runs hooks.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping
from typing import TYPE_CHECKING, Any, ClassVar, Self, cast

from minitorch._tensor import Tensor
from minitorch._tensor.hooks import RemovableHandle
from minitorch.autograd.grad_mode import no_grad
from minitorch.backend import devices, dtypes, formats
from minitorch.backend.namespaces import publish
from minitorch.ops.api import Structured
from minitorch.ops.elementwise.convert import destination
from minitorch.ops.history import clear_grads

from ..parameter import Buffer, Parameter
from . import members, state
from .error_context import name_the_layer
from .hooks import Callback, Hooks, HooksOnDemand, after_every_module, attach, before_every_module, call_with_hooks
from .members import MembersOfKind

__all__ = ["Module"]


class Module:
    """A piece of a model. Assign its parameters and submodules in `__init__`, and compute in `forward`.

    Call the module itself rather than its `forward`, so that its hooks run. Its attribute `training` is True at
    first and after `train()`, and False after `eval()`.

    Example:
        >>> class Residual(nn.Module):
        ...     def __init__(self, width):
        ...         super().__init__()
        ...         self.layer = nn.Linear(width, width)
        ...     def forward(self, x):
        ...         return x + F.relu(self.layer(x))
        >>> model = Residual(4)
        >>> tuple(model(torch.ones(2, 4)).shape), model.training
        ((2, 4), True)
    """

    # Every model inherits these private names, so they are long: `_names` and `_add` are the user's to take.
    _member_names: dict[str, dict[str, None]]  # of the members of each kind: parameter, buffer and module
    _non_persistent_buffers_set: set[str]
    _optional_state: ClassVar[tuple[str, ...]] = ()  # the members that a state_dict may lack
    _version = 1  # of the layout of its state, which `_load_from_state_dict` finds in `local_metadata`

    def __init__(self) -> None:
        vars(self).update(_member_names={kind: {} for kind in _KINDS}, _non_persistent_buffers_set=set())
        self._forward_pre_hooks: Hooks = {}
        self._forward_hooks: Hooks = {}
        self._backward_pre_hooks: Hooks = {}
        self._backward_hooks: Hooks = {}
        self.training = True

    def _missing_forward(self, *args: Any, **kwargs: Any) -> Any:
        """What the module computes. Every subclass defines its own, which `module(...)` calls.

        Args:
            args, kwargs: Whatever the module was called with.

        Example:
            >>> class Double(nn.Module):
            ...     def forward(self, x):
            ...         return 2 * x
            >>> Double()(torch.ones(2))
            tensor([2., 2.])
        """
        raise NotImplementedError(f"{type(self).__name__} has no forward(). Check its spelling and indentation.")

    forward: Callable[..., Any] = _missing_forward

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        own_hooks = self._forward_hooks or self._forward_pre_hooks or self._backward_hooks or self._backward_pre_hooks
        try:
            if own_hooks or before_every_module or after_every_module:
                return call_with_hooks(self, args, kwargs)
            return self.forward(*args, **kwargs)
        except Exception as error:
            name_the_layer(error, self)
            raise

    # Registering members

    def __setattr__(self, name: str, value: object) -> None:
        held = self._kind_of_member(name)
        if isinstance(value, Parameter):
            self._register_member("parameter", name, value)
            if "." not in name:
                self.register_parameter(name, value)  # for a subclass or a library that has replaced this method
        elif isinstance(value, Module) and held != "parameter":
            self._register_member("module", name, value)
        elif isinstance(value, Buffer) and held in (None, "buffer"):
            self._register_member("buffer", name, value, value.persistent)
        elif held is not None:
            self._register_member(held, name, value, name not in self._non_persistent_buffers_set)
        else:
            super().__setattr__(name, value)

    if not TYPE_CHECKING:  # which would let any misspelt attribute pass

        def __getattr__(self, name: str) -> Any:
            """Members are ordinary attributes. This is here for wrappers that call `super().__getattr__(name)`."""
            return object.__getattribute__(self, name)

    def __delattr__(self, name: str) -> None:
        super().__delattr__(name)
        if kind := self._kind_of_member(name):
            del self._member_names[kind][name]

    def __copy__(self) -> Self:
        duplicate = object.__new__(type(self))
        member_names = {kind: dict(names) for kind, names in self._member_names.items()}
        vars(duplicate).update(vars(self), _member_names=member_names)
        return duplicate

    def _kind_of_member(self, name: str) -> str | None:
        for kind, names in vars(self).get("_member_names", {}).items():
            if name in names:
                return cast("str", kind)
        return None

    def _register_member(self, kind: str, name: str, member: object, persistent: bool = True) -> None:
        if "_member_names" not in vars(self):
            raise AttributeError(f"Call super().__init__() in {type(self).__name__} before assigning '{name}'.")
        accepted, remedy = _KINDS[kind]
        if member is not None and not isinstance(member, accepted):
            found = f"the class {member.__name__}" if isinstance(member, type) else f"a {type(member).__name__}"
            raise TypeError(f"Cannot assign {found} to the {kind} '{name}'. {remedy}")
        if (held := self._kind_of_member(name)) not in (None, kind):
            del self._member_names[held][name]
        self._member_names[kind][name] = None
        vars(self)[name] = member
        if persistent:
            self._non_persistent_buffers_set.discard(name)
        else:
            self._non_persistent_buffers_set.add(name)

    def _add_member(self, kind: str, name: str, member: object, persistent: bool = True) -> None:
        if not isinstance(name, str):
            raise TypeError(f"The name of a {kind} must be a string, but got {type(name).__name__}.")
        if not name or "." in name:
            raise KeyError(f"The name of a {kind} must not be empty or contain a dot, but got {name!r}.")
        if hasattr(self, name) and self._kind_of_member(name) != kind:
            raise KeyError(f"Cannot add the {kind} '{name}': {type(self).__name__} has an attribute of that name.")
        self._register_member(kind, name, member, persistent)

    def register_parameter(self, name: str, param: Parameter | None) -> None:
        """Add a parameter, or with None keep its name free."""
        self._add_member("parameter", name, param)

    def register_buffer(self, name: str, tensor: Tensor | None, persistent: bool = True) -> None:
        """Add a tensor that moves with the module but is not learned, such as a mask or a running mean.

        Args:
            name: The attribute that will hold it.
            tensor: Its value, or None for none yet.
            persistent: Whether it is in `state_dict`.

        Example:
            >>> model = nn.Module()
            >>> model.register_buffer("count", torch.zeros(1))
            >>> model.count, list(model.state_dict()), list(model.parameters())
            (tensor([0.]), ['count'], [])
        """
        self._add_member("buffer", name, tensor, persistent)

    def add_module(self, name: str, module: Module | None) -> None:
        """Add a submodule."""
        self._add_member("module", name, module)

    register_module = add_module

    # Walking the tree

    _parameters = MembersOfKind[Parameter | None]("parameter")
    _buffers = MembersOfKind[Tensor | None]("buffer")
    _modules = MembersOfKind["Module | None"]("module")

    def named_children(self) -> Iterator[tuple[str, Module]]:
        """The direct submodules, each once, with their names."""
        seen = set()
        for name, child in self._modules.items():
            if child is not None and id(child) not in seen:
                seen.add(id(child))
                yield name, child

    def named_modules(
        self, memo: set[Module] | None = None, prefix: str = "", remove_duplicate: bool = True
    ) -> Iterator[tuple[str, Module]]:
        """This module and all those inside it, with their dotted paths. Those in `memo` are left out."""
        memo = set() if memo is None else memo
        if self in memo:
            return
        if remove_duplicate:
            memo.add(self)
        yield prefix, self
        for name in self._member_names["module"]:
            if (child := vars(self)[name]) is not None:
                yield from child.named_modules(memo, members.joined(prefix, name), remove_duplicate)

    def named_parameters(
        self, prefix: str = "", recurse: bool = True, remove_duplicate: bool = True
    ) -> Iterator[tuple[str, Parameter]]:
        """The parameters, with their dotted paths. A tied one comes once."""
        return members.of_kind(self, "parameter", prefix, recurse, remove_duplicate)

    def named_buffers(
        self, prefix: str = "", recurse: bool = True, remove_duplicate: bool = True
    ) -> Iterator[tuple[str, Tensor]]:
        """The buffers, with their dotted paths."""
        return members.of_kind(self, "buffer", prefix, recurse, remove_duplicate)

    def children(self) -> Iterator[Module]:
        """The direct submodules."""
        return (child for _, child in self.named_children())

    def modules(self, remove_duplicate: bool = True) -> Iterator[Module]:
        """This module and all those inside it."""
        return (module for _, module in self.named_modules(remove_duplicate=remove_duplicate))

    def parameters(self, recurse: bool = True) -> Iterator[Parameter]:
        """Every parameter once: what an optimizer takes.

        Args:
            recurse: Whether to include those of the submodules.

        Example:
            >>> [tuple(parameter.shape) for parameter in nn.Linear(3, 2).parameters()]
            [(2, 3), (2,)]
        """
        for _, parameter in self.named_parameters(recurse=recurse):
            yield parameter

    def buffers(self, recurse: bool = True) -> Iterator[Tensor]:
        """Every buffer once."""
        return (buffer for _, buffer in self.named_buffers(recurse=recurse))

    def get_submodule(self, target: str) -> Module:
        """The module at a dotted path, such as "encoder.0"."""
        return cast("Module", members.find(self, "module", target) if target else self)

    def get_parameter(self, target: str) -> Parameter:
        """The parameter at a dotted path."""
        return cast("Parameter", members.find(self, "parameter", target))

    def get_buffer(self, target: str) -> Tensor:
        """The buffer at a dotted path."""
        return cast("Tensor", members.find(self, "buffer", target))

    def set_submodule(self, target: str, module: Module, strict: bool = False) -> None:
        """Put `module` at a dotted path. With `strict`, another must be there already."""
        if strict:
            members.find(self, "module", target)
        path, _, name = target.rpartition(".")
        self.get_submodule(path).add_module(name, module)

    def apply(self, fn: Callable[[Module], object]) -> Self:
        """Call `fn` on every module inside this one, innermost first, and then on this one, which is returned.

        Args:
            fn: A function of one module. Typically it sets the first weights.

        Example:
            >>> def clear_bias(module):
            ...     if isinstance(module, nn.Linear):
            ...         nn.init.zeros_(module.bias)
            >>> nn.Sequential(nn.Linear(3, 2), nn.ReLU()).apply(clear_bias)[0].bias.tolist()
            [0.0, 0.0]
        """
        for child in self.children():
            child.apply(fn)
        fn(self)
        return self

    # Training

    def train(self, mode: bool = True) -> Self:
        """Tell layers such as dropout that the model is being trained, and return the module.

        Args:
            mode: The new value of `training`, here and in every submodule. False is `eval()`.

        Example:
            >>> nn.Dropout().eval().train().training
            True
        """
        if not isinstance(mode, bool):
            raise ValueError(f"train() only sets a mode, True or False, but got {type(mode).__name__}.")
        self.training = mode
        for child in self.children():
            child.train(mode)
        return self

    def eval(self) -> Self:
        """Tell layers such as dropout that the model is being evaluated, and return the module.

        It sets `training` to False, here and in every submodule. Gradients are `no_grad`'s business.

        Example:
            >>> nn.Dropout().eval()(torch.ones(3))  # nothing is dropped
            tensor([1., 1., 1.])
        """
        return self.train(False)

    def requires_grad_(self, requires_grad: bool = True) -> Self:
        """Unfreeze all the parameters, or freeze them."""
        for parameter in self.parameters():
            parameter.requires_grad = requires_grad
        return self

    def zero_grad(self, set_to_none: bool = True) -> None:
        """Forget the parameters' gradients, which `backward` would otherwise add to.

        Args:
            set_to_none: Whether each `.grad` becomes None, rather than zeros.

        Example:
            >>> model = nn.Linear(3, 1)
            >>> model(torch.ones(3)).backward()
            >>> model.zero_grad()
            >>> model.weight.grad is None
            True
        """
        clear_grads(list(self.parameters()), set_to_none)

    # Saving and restoring

    def state_dict(
        self, destination: dict[str, Any] | None = None, prefix: str = "", keep_vars: bool = False
    ) -> dict[str, Any]:
        """The parameters and buffers by dotted path. They share the model's memory, so deep-copy them to keep.

        To have more than tensors saved, define `get_extra_state()` and `set_extra_state(state)`.

        Args:
            destination: A dict to add to and return, in place of a new one.
            prefix: Text to put before every key.
            keep_vars: Whether to give the parameters themselves, rather than detached.

        Example:
            >>> list(nn.Sequential(nn.Linear(3, 2), nn.ReLU()).state_dict())
            ['0.weight', '0.bias']
        """
        return state.collect(self, destination, prefix, keep_vars)

    def _save_to_state_dict(self, destination: dict[str, Any], prefix: str, keep_vars: bool) -> None:
        """Add this module's own entries, without those of its submodules."""
        state.save_own(self, destination, prefix, keep_vars)

    def load_state_dict(
        self, state_dict: Mapping[str, Any], strict: bool = True, assign: bool = False
    ) -> state.IncompatibleKeys:
        """Copy in the values of a `state_dict`, and return the `missing_keys` and `unexpected_keys`.

        If anything is wrong, the error lists it all, and the module is unchanged.

        Args:
            state_dict: Tensors by dotted path, each in the shape of the one that it replaces.
            strict: If False, keys may be missing or unknown.
            assign: Whether to adopt the tensors themselves, rather than copy their values.

        Example:
            >>> trained, fresh = nn.Linear(3, 2), nn.Linear(3, 2)
            >>> fresh.load_state_dict(trained.state_dict())
            <All keys matched successfully>
            >>> torch.equal(fresh.weight, trained.weight)
            True
        """
        if not isinstance(state_dict, Mapping):
            remedy = "Pass its .state_dict()." if isinstance(state_dict, Module) else "Read a file with load() first."
            raise TypeError(f"load_state_dict() expects a dict, but got {type(state_dict).__name__}. {remedy}")
        return state.restore(self, state_dict, strict, assign, Module._load_from_state_dict)

    def _load_from_state_dict(
        self,
        state_dict: dict[str, Any],
        prefix: str,
        local_metadata: dict[str, Any],
        strict: bool,
        missing_keys: list[str],
        unexpected_keys: list[str],
        error_msgs: list[str],
    ) -> None:
        """Load this module's own entries, which are under `prefix`. Override it to adapt an older model's first."""
        state.load_own(self, state_dict, prefix, local_metadata, strict, missing_keys, unexpected_keys, error_msgs)

    # Hooks

    def register_forward_pre_hook(
        self, hook: Callback, *, prepend: bool = False, with_kwargs: bool = False
    ) -> RemovableHandle:
        """Call `hook(module, args)` before each `forward`. What it returns, unless None, replaces `args`.

        With `with_kwargs` it is `hook(module, args, kwargs)`, and may return both.
        """
        return attach(self._forward_pre_hooks, hook, prepend, with_kwargs=with_kwargs)

    def register_forward_hook(
        self, hook: Callback, *, prepend: bool = False, with_kwargs: bool = False, always_call: bool = False
    ) -> RemovableHandle:
        """Call `hook(module, args, output)` after each `forward`. What it returns, unless None, replaces `output`.

        With `with_kwargs` it is `hook(module, args, kwargs, output)`. With `always_call` it runs after an error too.
        """
        return attach(self._forward_hooks, hook, prepend, with_kwargs=with_kwargs, always_call=always_call)

    def register_full_backward_pre_hook(self, hook: Callback, prepend: bool = False) -> RemovableHandle:
        """Call `hook(module, grad_output)` when `backward` reaches the module. It may return other gradients."""
        return attach(self._backward_pre_hooks, hook, prepend)

    def register_full_backward_hook(self, hook: Callback, prepend: bool = False) -> RemovableHandle:
        """Call `hook(module, grad_input, grad_output)` when `backward` leaves. It may return another `grad_input`."""
        return attach(self._backward_hooks, hook, prepend)

    register_backward_hook = register_full_backward_hook

    # Few modules have hooks on their state, so these dicts are made when first asked for.
    _state_dict_pre_hooks, _state_dict_hooks = HooksOnDemand(), HooksOnDemand()
    _load_state_dict_pre_hooks, _load_state_dict_post_hooks = HooksOnDemand(), HooksOnDemand()

    def register_state_dict_pre_hook(self, hook: Callback) -> RemovableHandle:
        """Call `hook(module, prefix, keep_vars)` before `state_dict` reads the module."""
        return attach(self._state_dict_pre_hooks, hook)

    def register_state_dict_post_hook(self, hook: Callback) -> RemovableHandle:
        """Call `hook(module, state_dict, prefix, local_metadata)` after that. It may change the dict."""
        return attach(self._state_dict_hooks, hook)

    _register_state_dict_hook = register_state_dict_post_hook

    def register_load_state_dict_pre_hook(self, hook: Callback) -> RemovableHandle:
        """Let `hook` rename or convert this module's entries first, as when they come from an older model.

        It gets the module, the whole dict and the module's prefix in it, and then the five other arguments of
        `_load_from_state_dict`.
        """
        return attach(self._load_state_dict_pre_hooks, hook)

    def _register_load_state_dict_pre_hook(self, hook: Callback, with_module: bool = False) -> RemovableHandle:
        return attach(self._load_state_dict_pre_hooks, hook, with_module=with_module)

    def register_load_state_dict_post_hook(self, hook: Callback) -> RemovableHandle:
        """Call `hook(module, incompatible_keys)` after loading. It may excuse keys by removing them from the lists."""
        return attach(self._load_state_dict_post_hooks, hook)

    # Devices and dtypes

    def _apply(self, fn: Callable[[Tensor], Tensor], recurse: bool = True) -> Self:
        """Replace each tensor's contents with `fn` of them. Parameters stay the objects that an optimizer holds."""
        for child in self.children() if recurse else ():
            child._apply(fn)
        with no_grad():
            for parameter in self.parameters(recurse=False):
                if (converted := fn(parameter)) is not parameter:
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
        """Move the module, in place, to a device, or its floating-point tensors to a dtype. Return the module.

        Args:
            targets: A device, a dtype, both in that order, or a tensor that has the two.
            device, dtype: The same, by name.
            non_blocking: Changes nothing: transfers always finish before this returns.
            memory_format: The order in memory for its tensors of 4 or 5 dimensions.

        Example:
            >>> nn.Linear(3, 2).to("cpu", torch.float64).weight.dtype == torch.float64
            True
        """
        place, kind = destination(targets, device, dtype)
        if kind is not None and not _inexact(kind):
            raise TypeError(f"A module's parameters need a floating-point or complex dtype, but got {kind}.")

        def convert(tensor: Tensor) -> Tensor:
            moved = tensor.to(device=place, dtype=kind if _inexact(tensor.dtype) else None)
            return moved.to(memory_format=memory_format) if memory_format and moved.ndim in (4, 5) else moved

        return self._apply(convert)

    def to_empty(self, *, device: devices.DeviceLike | None, recurse: bool = True) -> Self:
        """Give the parameters and buffers new, unfilled memory on `device`: the way out of the meta device."""
        return self._apply(lambda tensor: tensor.new_empty(tensor.shape, device=device), recurse)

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

    # Printing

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


_KINDS: dict[str, tuple[type | tuple[type, ...], str]] = {
    "parameter": (Parameter, "Wrap the tensor in nn.Parameter(...), or copy_() it in under no_grad."),
    "buffer": ((Tensor, Structured), "A buffer is a tensor or None."),
    "module": (Module, "A submodule is an instance of nn.Module, such as nn.ReLU(), or None."),
}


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


publish(__name__)
