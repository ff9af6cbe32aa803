"""What the layers compute, as plain functions."""

from .activations import *
from .affine import *
from .classification import *
from .distances import *
from .dropouts import *
from .likelihoods import *
from .lookup import *
from .margins import *
from .normalization import *
from .regression import *
