"""What the layers compute, as plain functions."""

from .activations import *
from .affine import *
from .classification import *
from .dropouts import *
from .lookup import *
from .normalization import *
