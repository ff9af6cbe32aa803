"""Helpers for training."""

from minitorch.backend.namespaces import publish as _publish

from . import rnn as rnn
from .clip_grad import *
from .convert_parameters import *
from .init import *
from .reparametrization import *

_publish(__name__, {name: f"nn.utils.{name}" for name in ("parametrizations", "parametrize", "prune", "rnn")})
