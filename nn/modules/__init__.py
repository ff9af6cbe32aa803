"""The layers, one file to a family. Each is a thin class over a function in `nn.functional`."""

from .activation import *
from .container import *
from .linear import *
from .loss import *
from .module import *
from .sparse import *
