"""A small, readable deep-learning framework with PyTorch's API, and ragged, sparse and string tensors."""

import os as _os
import typing as _typing

from . import autograd as autograd
from . import return_types as return_types
from ._algebra import *
from ._differentiation import *
from ._dtypes import *
from ._interop import *
from ._legacy import *
from ._printing import set_printoptions as set_printoptions
from ._quantized import *
from ._sequences import *
from ._size import Size as Size
from ._tensor import Tensor as Tensor
from .backend.devices import device as device
from .backend.devices import get_default_device as get_default_device
from .backend.devices import set_default_device as set_default_device
from .backend.gpu_memory import OutOfMemoryError as OutOfMemoryError
from .backend.namespaces import publish as _publish
from .kernels.dispatch import set_fast_kernels as set_fast_kernels
from .ops.arithmetic import *
from .ops.axes import *
from .ops.compare import *
from .ops.complex import *
from .ops.counting import *
from .ops.creation import *
from .ops.diagonals import *
from .ops.einsum import *
from .ops.extremes import *
from .ops.facts import *
from .ops.gather import *
from .ops.generator import *
from .ops.in_place import *
from .ops.indexing import fill_ as fill_
from .ops.indexing import zero_ as zero_
from .ops.join import *
from .ops.logic import *
from .ops.matrix import *
from .ops.norms import *
from .ops.pointwise import *
from .ops.quantiles import *
from .ops.random import *
from .ops.ranges import *
from .ops.rearrange import *
from .ops.reduce import *
from .ops.rounding import *
from .ops.sampling import *
from .ops.scan import *
from .ops.scatter import *
from .ops.shape import *
from .ops.softmax import *
from .ops.sorting import *
from .ops.special import *
from .ops.statistics import *
from .ops.trigonometry import *
from .segments import *
from .tape.mode import *

__version__ = "0.1.0"

# In a checkout, nn/, optim/ and examples/ lie beside this folder. Installing moves them inside.
if not _os.path.isdir(_os.path.join(__path__[0], "nn")):
    __path__.append(_os.path.dirname(__path__[0]))

# The training floors and those above them load on first use, which keeps `import minitorch` quick.
_LAZY_PACKAGES = (
    "compat",
    "cuda",
    "debug",
    "distributed",
    "distributions",
    "fft",
    "func",
    "linalg",
    "nn",
    "optim",
    "profiler",
    "ragged",
    "random",
    "serialization",
    "sparse",
    "special",
    "strings",
    "testing",
    "tf",
    "utils",
    "vision",
)
_LAZY_NAMES = {"load": "serialization", "save": "serialization", "vmap": "func"}
_LAZY_NAMES |= dict.fromkeys(
    ["alpha_dropout", "batch_norm", "dropout", "feature_alpha_dropout", "feature_dropout", "instance_norm"],
    "nn.functional.spellings",
)
_LAZY_NAMES |= dict.fromkeys(
    [
        "adaptive_avg_pool1d", "avg_pool1d", "bilinear", "celu", "celu_", "channel_shuffle", "conv1d", "conv2d",
        "conv3d", "conv_transpose1d", "conv_transpose2d", "conv_transpose3d", "cosine_similarity", "group_norm",
        "hardshrink", "layer_norm", "max_pool1d", "max_pool2d", "max_pool3d", "pairwise_distance", "pdist",
        "pixel_shuffle", "pixel_unshuffle", "prelu", "rms_norm", "rrelu", "rrelu_", "selu", "selu_", "threshold",
        "threshold_",
    ],
    "nn.functional",
)  # fmt: skip

if _typing.TYPE_CHECKING:
    from . import compat as compat
    from . import cuda as cuda
    from . import debug as debug
    from . import distributed as distributed
    from . import distributions as distributions
    from . import fft as fft
    from . import func as func
    from . import linalg as linalg
    from . import nn as nn
    from . import optim as optim
    from . import ragged as ragged
    from . import random as random
    from . import sparse as sparse
    from . import special as special
    from . import strings as strings
    from . import testing as testing
    from .compat import accelerator as accelerator
    from .compat import amp as amp
    from .compat import backends as backends
    from .compat.amp import autocast as autocast
    from .compat.compiler import compile as compile
    from .compat.settings import *
    from .serialization import load as load
    from .serialization import save as save

# What stands in for the parts of PyTorch that steer its internals.
_STAND_INS = {name: f"compat.{name}" for name in ("accelerator", "amp", "backends", "hub", "jit", "onnx", "version")}
_STAND_INS |= {"multiprocessing": "compat.multiprocessing", "compiler": "compat.compiler", "_dynamo": "compat.compiler"}
_LAZY_NAMES |= {"compile": "compat.compiler"}
_STAND_INS |= {"functional": "compat.functional"}
_STAND_INS |= {"mps": "compat.absent", "xpu": "compat.absent", "torch_version": "compat.version"}
_LAZY_NAMES |= dict.fromkeys(["GradScaler", "autocast", "is_autocast_enabled"], "compat.amp")
_LAZY_NAMES |= dict.fromkeys(
    [
        "are_deterministic_algorithms_enabled", "get_float32_matmul_precision", "get_num_interop_threads",
        "get_num_threads", "is_deterministic_algorithms_warn_only_enabled", "set_float32_matmul_precision",
        "set_num_interop_threads", "set_num_threads", "use_deterministic_algorithms",
    ],
    "compat.settings",
)  # fmt: skip

_PACKAGES = {name: name for name in ("autograd", "return_types", *_LAZY_PACKAGES)}
_publish(__name__, _PACKAGES | _STAND_INS, _LAZY_NAMES)
