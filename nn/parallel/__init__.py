"""Training one model with several processes."""

from minitorch.backend.namespaces import publish as _publish

from .distributed import *

_publish(__name__, names={"DataParallel": "compat.data_parallel"})
