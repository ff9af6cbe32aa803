"""Layers, losses and the means to build models from them."""

from . import functional as functional
from . import init as init
from .modules import *
from .parameter import *
