"""The base class of layers and models."""

from __future__ import annotations

from collections import OrderedDict
from collections.abc import Callable, Iterator, Mapping
from typing import Any, Self

from minitorch._tensor import Tensor
from minitorch.backend import devices, dtypes
from minitorch.ops.convert import destination
from minitorch.tape.mode import no_grad

from ..parameter import Parameter
from .members import Members

__all__ = ["Module"]


class Module:
    """A piece of a model. Assign its parameters and submodules in `__init__`, and compute in `forward`."""

    training: bool
    _names: dict[str, dict[str, None]]  # of the parameters, the buffers and the modules

    def __init__(self) -> None:
        vars(self).update(training=True, _names={"parameter": {}, "buffer": {}, "module": {}})

    def _missing_forward(self, *args: Any, **kwargs: Any) -> Any:
        raise NotImplementedError(f"{type(self).__name__} has no forward(). Check its spelling and indentation.")

    forward: Callable[..., Any] = _missing_forward

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        return self.forward(*args, **kwargs)

    @property
    def _parameters(self) -> Members[Parameter | None]:
        return Members(vars(self), self._names["parameter"])

    @property
    def _modules(self) -> Members[Module | None]:
        return Members(vars(self), self._names["module"])

    def __setattr__(self, name: str, value: object) -> None:
        if isinstance(value, Parameter | Module):
            if "_names" not in vars(self):
                raise AttributeError(f"Call super().__init__() in {type(self).__name__} before assigning '{name}'.")
            self._names["parameter" if isinstance(value, Parameter) else "module"][name] = None
        super().__setattr__(name, value)

    def register_parameter(self, name: str, param: Parameter | None) -> None:
        """Add a parameter, or with None keep its name free."""
        self._parameters[name] = param

    def register_buffer(self, name: str, tensor: Tensor | None, persistent: bool = True) -> None:
        """Add a tensor that is part of the module's state, but not learned."""
        Members[Tensor | None](vars(self), self._names["buffer"])[name] = tensor

    def add_module(self, name: str, module: Module | None) -> None:
        """Add a submodule."""
        self._modules[name] = module

    def named_modules(self, prefix: str = "") -> Iterator[tuple[str, Module]]:
        """This module and all those inside it, each with its dotted path."""
        yield prefix, self
        for name, child in self._modules.items():
            if child is not None:
                yield from child.named_modules(_joined(prefix, name))

    def named_parameters(self) -> Iterator[tuple[str, Parameter]]:
        """Every parameter once, with its dotted path."""
        seen = set()
        for path, module in self.named_modules():
            for name, parameter in module._parameters.items():
                if parameter is not None and parameter not in seen:
                    seen.add(parameter)
                    yield _joined(path, name), parameter

    def parameters(self) -> Iterator[Parameter]:
        """Every parameter once: what an optimizer takes."""
        return (parameter for _, parameter in self.named_parameters())

    def train(self, mode: bool = True) -> Self:
        """Tell layers such as dropout that the model is being trained."""
        for _, module in self.named_modules():
            module.training = mode
        return self

    def eval(self) -> Self:
        """Tell layers such as dropout that the model is being evaluated."""
        return self.train(False)

    def to(self, *targets: object, device: devices.DeviceLike | None = None, dtype: dtypes.dtype | None = None) -> Self:
        """Move the parameters to a device or a dtype. They stay the same objects."""
        place, kind = destination(targets, device, dtype)
        for parameter in self.parameters():
            parameter.data = parameter.data.to(place, kind)
        return self

    def state_dict(self) -> OrderedDict[str, Tensor]:
        """The parameters by path, sharing the model's memory."""
        return OrderedDict((name, parameter.detach()) for name, parameter in self.named_parameters())

    @no_grad()
    def load_state_dict(self, state_dict: Mapping[str, Tensor]) -> None:
        """Copy in the values of a `state_dict`."""
        for name, parameter in self.named_parameters():
            parameter.copy_(state_dict[name])

    def extra_repr(self) -> str:
        """The settings to show when the module is printed."""
        return ""

    def __repr__(self) -> str:
        lines = [f"  ({name}): " + repr(child).replace("\n", "\n  ") for name, child in self._modules.items()]
        return f"{type(self).__name__}(" + ("\n".join(["", *lines, ")"]) if lines else f"{self.extra_repr()})")


def _joined(prefix: str, name: str) -> str:
    return f"{prefix}.{name}" if prefix else name
