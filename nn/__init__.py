"""Layers, losses and the means to build models from them.

A layer such as `Linear` or `Conv2d` is a `Module`: make it once, and then call it on tensors. Chain layers with
`Sequential`, or subclass `Module`. A loss such as `MSELoss` or `CrossEntropyLoss` turns a model's output and a target
into one number to minimize. `nn.functional` has the same computations as functions, and `nn.init` sets weights.

Example:
    >>> model = nn.Sequential(nn.Linear(4, 8), nn.ReLU(), nn.Linear(8, 3))
    >>> loss = nn.CrossEntropyLoss()(model(torch.ones(2, 4)), torch.tensor([0, 2]))
    >>> loss.backward()
    >>> tuple(model[0].weight.grad.shape)
    (8, 4)
"""

from minitorch.backend.namespaces import publish as _publish

from . import functional as functional
from . import init as init
from . import parallel as parallel
from . import utils as utils
from .functional.classification import LinearCrossEntropyOptions as LinearCrossEntropyOptions
from .modules import *
from .parameter import *

_MODULES = {name: f"nn.{name}" for name in ("functional", "init", "modules", "parallel", "parameter", "utils")}
_NAMES = {"DataParallel": "compat.data_parallel", "SyncBatchNorm": "nn.parallel.batchnorm"}
_publish(__name__, _MODULES | {"attention": "compat.attention"}, _NAMES)
