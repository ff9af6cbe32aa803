"""`utils.tensorboard`: logs that TensorBoard reads, written by tensorboardX."""

from ...backend.namespaces import publish as _publish
from .writer import *

_publish(__name__)
