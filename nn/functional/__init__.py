"""What the layers compute, as plain functions."""

from .activations import *
from .affine import *
from .average_pooling import *
from .classification import *
from .distances import *
from .convolution import *
from .dropouts import *
from .likelihoods import *
from .lookup import *
from .margins import *
from .normalization import *
from .regression import *
from .max_pooling import *
from .normalization import *
from .padding import *
