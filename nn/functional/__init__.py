"""What the layers compute, as plain functions."""

from minitorch.backend.namespaces import publish as _publish
from minitorch.ops.neural.piecewise import *

from . import _ragged  # noqa: F401 (lets the layers take ragged tensors)
from .activations import *
from .affine import *
from .attention import *
from .average_pooling import *
from .classification import *
from .convolution import *
from .ctc import *
from .distances import *
from .dropouts import *
from .folding import *
from .fractional_pooling import *
from .grids import *
from .likelihoods import *
from .lookup import *
from .margins import *
from .max_pooling import *
from .multihead import *
from .normalization import *
from .padding import *
from .probabilities import *
from .regression import *
from .shuffles import *
from .upsampling import *

_publish(__name__)
