"""A small, readable deep-learning framework with PyTorch's API, and ragged, sparse and string tensors."""

import os as _os
import typing as _typing

from . import autograd as autograd
from . import return_types as return_types
from ._algebra import *
from ._dtypes import *
from ._size import Size as Size
from ._tensor import Tensor as Tensor
from ._tensor.interop import *
from ._tensor.legacy import *
from ._tensor.printing import set_printoptions as set_printoptions
from ._tensor.quantized import *
from ._tensor.storage import TypedStorage as TypedStorage
from ._tensor.storage import UntypedStorage as UntypedStorage
from .autograd.anomaly import is_anomaly_check_nan_enabled as is_anomaly_check_nan_enabled
from .autograd.anomaly import is_anomaly_enabled as is_anomaly_enabled
from .autograd.grad_mode import *
from .autograd.gradient_tape import GradientTape as GradientTape
from .backend.devices import device as device
from .backend.devices import get_default_device as get_default_device
from .backend.devices import set_default_device as set_default_device
from .backend.gpu_memory import OutOfMemoryError as OutOfMemoryError
from .backend.namespaces import publish as _publish
from .core.primitive import Primitive as _Primitive
from .kernels.dispatch import set_fast_kernels as set_fast_kernels
from .ops.creation.factories import *
from .ops.creation.ranges import *
from .ops.creation.tapers import *
from .ops.elementwise.arithmetic import *
from .ops.elementwise.bounds import *
from .ops.elementwise.compare import *
from .ops.elementwise.complex import *
from .ops.elementwise.in_place import *
from .ops.elementwise.logic import *
from .ops.elementwise.pointwise import *
from .ops.elementwise.rounding import *
from .ops.elementwise.trigonometry import *
from .ops.history import *
from .ops.indexing.brackets import fill_ as fill_
from .ops.indexing.brackets import zero_ as zero_
from .ops.indexing.gather import *
from .ops.indexing.scatter import *
from .ops.linalg.einsum import *
from .ops.linalg.matrix import *
from .ops.linalg.spectrogram import *
from .ops.neural.softmax import *
from .ops.properties import *
from .ops.random.draws import *
from .ops.random.generator import *
from .ops.random.sampling import *
from .ops.reduction.calculus import *
from .ops.reduction.counting import *
from .ops.reduction.extremes import *
from .ops.reduction.norms import *
from .ops.reduction.product import *
from .ops.reduction.quantiles import *
from .ops.reduction.scan import *
from .ops.reduction.sorting import *
from .ops.reduction.statistics import *
from .ops.reduction.sums import *
from .ops.shape.axes import *
from .ops.shape.copies import *
from .ops.shape.diagonals import *
from .ops.shape.join import *
from .ops.shape.rearrange import *
from .ops.shape.reshaping import *
from .ops.special.functions import *
from .transforms.meta import infer as _infer

__version__ = "0.1.0"

_Primitive.infer = _infer

# In a checkout, nn/, optim/ and examples/ lie beside this folder. Installing moves them inside.
if not _os.path.isdir(_os.path.join(__path__[0], "nn")):
    __path__.append(_os.path.dirname(__path__[0]))

# The layers above autograd load on first use, which keeps `import minitorch` quick.
_PACKAGES = (
    "autograd", "compat", "cuda", "debug", "distributed", "distributions", "fft", "func", "jit",
    "linalg", "nested", "nn", "optim",
    "profiler", "ragged", "random", "return_types", "serialization", "signal", "sparse", "special", "strings",
    "testing", "tf", "utils", "vision",
)  # fmt: skip

# The modules that stand in for the parts of PyTorch that steer its internals.
_STAND_INS = {
    "_dynamo": "compat.compiler",
    "accelerator": "compat.accelerator",
    "amp": "compat.amp",
    "backends": "compat.backends",
    "compiler": "compat.compiler",
    "functional": "compat.functional",
    "hub": "compat.hub",
    "library": "compat.library",
    "mps": "compat.absent",
    "multiprocessing": "compat.multiprocessing",
    "onnx": "compat.onnx",
    "storage": "_tensor.storage",
    "torch_version": "compat.version",
    "version": "compat.version",
    "xpu": "compat.absent",
}

# The top-level names that come from modules which load on first use.
_LAZY_NAMES = {
    "_sequences": ["add_n", "edit_distance", "invert_permutation", "listdiff"],
    "compat.amp": ["GradScaler", "autocast", "get_autocast_dtype", "is_autocast_enabled"],
    "compat.compiler": ["compile"],
    "compat.settings": [
        "are_deterministic_algorithms_enabled", "get_float32_matmul_precision", "get_num_interop_threads",
        "get_num_threads", "is_deterministic_algorithms_warn_only_enabled", "set_float32_matmul_precision",
        "set_num_interop_threads", "set_num_threads", "use_deterministic_algorithms",
    ],
    "func": ["vmap"],
    "nn.functional": [
        "adaptive_avg_pool1d", "avg_pool1d", "bilinear", "celu", "celu_", "channel_shuffle", "conv1d", "conv2d",
        "conv3d", "conv_transpose1d", "conv_transpose2d", "conv_transpose3d", "cosine_similarity", "group_norm",
        "hardshrink", "layer_norm", "max_pool1d", "max_pool2d", "max_pool3d", "pairwise_distance", "pdist",
        "pixel_shuffle", "pixel_unshuffle", "prelu", "rms_norm", "rrelu", "rrelu_", "selu", "selu_", "threshold",
        "threshold_",
    ],
    "nn.functional.spellings": [
        "alpha_dropout", "batch_norm", "constant_pad_nd", "dropout", "feature_alpha_dropout", "feature_dropout",
        "instance_norm",
    ],
    "ragged": ["RaggedTensor"],
    "segments": [
        "segment_max", "segment_mean", "segment_min", "segment_prod", "segment_softmax", "segment_sum",
        "sparse_segment_mean", "sparse_segment_sum", "unsorted_segment_max", "unsorted_segment_mean",
        "unsorted_segment_min", "unsorted_segment_prod", "unsorted_segment_softmax", "unsorted_segment_sum",
    ],
    "serialization": ["load", "save"],
    "sparse": ["SparseTensor", "spmm"],
    "sparse.make": ["sparse_coo_tensor"],
    "transforms.capture.captured": ["capture"],
}  # fmt: skip

if _typing.TYPE_CHECKING:  # editors and type checkers cannot follow the tables
    from . import compat as compat
    from . import cuda as cuda
    from . import debug as debug
    from . import distributed as distributed
    from . import distributions as distributions
    from . import fft as fft
    from . import func as func
    from . import jit as jit
    from . import linalg as linalg
    from . import nested as nested
    from . import nn as nn
    from . import optim as optim
    from . import profiler as profiler
    from . import ragged as ragged
    from . import random as random
    from . import serialization as serialization
    from . import signal as signal
    from . import sparse as sparse
    from . import special as special
    from . import strings as strings
    from . import testing as testing
    from . import utils as utils
    from . import vision as vision
    from ._sequences import *
    from .compat import accelerator as accelerator
    from .compat import amp as amp
    from .compat import backends as backends
    from .compat.amp import autocast as autocast
    from .compat.compiler import compile as compile
    from .compat.settings import *
    from .func import vmap as vmap
    from .ragged import RaggedTensor as RaggedTensor
    from .segments import *
    from .serialization import load as load
    from .serialization import save as save
    from .sparse import SparseTensor as SparseTensor
    from .sparse import spmm as spmm
    from .sparse.make import sparse_coo_tensor as sparse_coo_tensor
    from .transforms.capture.captured import capture as capture

_publish(
    __name__,
    modules={name: name for name in _PACKAGES} | _STAND_INS,
    names={name: home for home, names in _LAZY_NAMES.items() for name in names},
)
