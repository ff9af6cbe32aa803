"""What the layers compute, as plain functions."""

from .activations import *
from .affine import *
from .classification import *
from .lookup import *
