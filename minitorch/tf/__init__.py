"""TensorFlow's spelling of minitorch, so that its tensor tutorials run after `import minitorch.tf as tf`.

Each function converts its arguments, calls minitorch and converts the result. `_spelling.py` shows how.
"""

from .. import __version__ as __version__
from ..backend.namespaces import publish as _publish
from . import dtypes as dtypes
from . import errors as errors
from . import linalg as linalg
from . import math as math
from . import nn as nn
from . import ragged as ragged
from . import random as random
from . import sparse as sparse
from . import strings as strings
from ._arranging import *
from ._autodiff import *
from ._early import *
from ._making import *
from ._running import *
from ._selecting import *
from ._shape import TensorShape as TensorShape
from ._structures import RaggedTensor as RaggedTensor
from ._structures import SparseTensor as SparseTensor
from ._structures import SparseTensorValue as SparseTensorValue
from ._tensor import Tensor as Tensor
from ._tensor import Variable as Variable
from .dtypes import *
from .linalg import einsum as einsum
from .linalg import matmul as matmul
from .linalg import norm as norm
from .linalg import tensordot as tensordot
from .math import *
from .strings import as_string as as_string

newaxis = None


_MODULES = ("dtypes", "errors", "linalg", "math", "nn", "ragged", "random", "sparse", "strings")
_publish(__name__, {name: f"tf.{name}" for name in _MODULES})
