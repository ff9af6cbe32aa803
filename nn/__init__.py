"""Layers, losses and the means to build models from them."""

import importlib as _importlib
import typing as _typing

from minitorch.backend.namespaces import publish as _publish

from . import functional as functional
from . import init as init
from .modules import *
from .parameter import *

if _typing.TYPE_CHECKING:
    from . import utils as utils
else:  # `from . import utils` would find `modules.utils`, which the star above brings along
    utils = _importlib.import_module(".utils", __name__)

_publish(__name__, names={"DataParallel": "compat.data_parallel"})
