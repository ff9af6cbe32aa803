"""Tools around training. Each loads on first use."""

import importlib as _importlib
import importlib.util as _importlib_util
import typing as _typing

if _typing.TYPE_CHECKING:
    from . import checkpoint as checkpoint
    from . import data as data
    from . import hooks as hooks
else:

    def __getattr__(name):
        if name.isidentifier() and _importlib_util.find_spec(f"{__name__}.{name}"):
            return _importlib.import_module(f".{name}", __name__)
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
