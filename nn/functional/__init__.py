"""What the layers compute, as plain functions. It is usually imported as `F`.

A function holds no state: `linear` and `conv2d` take their weights as arguments, and `dropout` must be told whether
the model is `training`. Those that need no state, such as `relu`, `softmax` and `cross_entropy`, are the most used.

Example:
    >>> F.relu(F.linear(torch.tensor([1.0, 2.0]), torch.tensor([[1.0, 1.0], [1.0, -1.0]])))
    tensor([3., 0.])
"""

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
