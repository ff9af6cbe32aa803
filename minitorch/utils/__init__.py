"""Tools around training. Each loads on first use."""

import typing as _typing

from ..backend.namespaces import publish as _publish

if _typing.TYPE_CHECKING:
    from . import benchmark as benchmark
    from . import checkpoint as checkpoint
    from . import data as data
    from . import flop_counter as flop_counter
    from . import hooks as hooks

_publish(
    __name__,
    {name: f"utils.{name}" for name in ("_pytree", "benchmark", "checkpoint", "data", "flop_counter", "hooks")}
    | {"model_zoo": "compat.hub", "tensorboard": "compat.tensorboard"},
)
