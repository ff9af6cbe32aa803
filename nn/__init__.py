"""Layers, losses and the means to build models from them."""

from minitorch.backend.namespaces import publish as _publish

from . import functional as functional
from . import init as init
from . import parallel as parallel
from . import utils as utils
from .modules import *
from .parameter import *

_MODULES = {name: f"nn.{name}" for name in ("functional", "init", "modules", "parallel", "parameter", "utils")}
_NAMES = {"DataParallel": "compat.data_parallel", "SyncBatchNorm": "nn.parallel.batchnorm"}
_publish(__name__, _MODULES | {"attention": "compat.attention"}, _NAMES)
