"""Optimizers, which turn gradients into changes of the parameters.

Give the parameters to one, such as `SGD`, `Adam` or `AdamW`. Then, for each batch, call its `zero_grad()`, the loss's
`backward()` and its `step()`. `optim.lr_scheduler` changes the learning rate as training goes on.

Example:
    >>> x = torch.tensor(0.0, requires_grad=True)
    >>> optimizer = optim.SGD([x], lr=0.25)
    >>> for _ in range(20):
    ...     optimizer.zero_grad()
    ...     ((x - 3) ** 2).backward()
    ...     optimizer.step()
    >>> round(x.item(), 3)
    3.0
"""

from minitorch.backend.namespaces import publish as _publish

from . import lr_scheduler
from .adadelta import Adadelta
from .adagrad import Adagrad
from .adam import Adam
from .adamax import Adamax
from .adamw import AdamW
from .asgd import ASGD
from .lbfgs import LBFGS
from .nadam import NAdam
from .optimizer import Optimizer
from .radam import RAdam
from .rmsprop import RMSprop
from .rprop import Rprop
from .sgd import SGD
from .sparse_adam import SparseAdam

__all__ = [
    "ASGD",
    "LBFGS",
    "SGD",
    "Adadelta",
    "Adagrad",
    "Adam",
    "AdamW",
    "Adamax",
    "NAdam",
    "Optimizer",
    "RAdam",
    "RMSprop",
    "Rprop",
    "SparseAdam",
    "lr_scheduler",
]

_publish(__name__, {"swa_utils": "optim.swa_utils"})
