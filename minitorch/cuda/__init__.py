"""NVIDIA GPUs, through CuPy. Without one, `is_available()` is False and seeding is harmless."""

from .._tensor.legacy import tensor_class as _tensor_class
from ..backend import dtypes as _dtypes
from ..backend.namespaces import publish as _publish
from ._gpus import *
from ._memory import *
from ._random import *

BoolTensor = _tensor_class(_dtypes.bool_, "cuda")
ByteTensor = _tensor_class(_dtypes.uint8, "cuda")
CharTensor = _tensor_class(_dtypes.int8, "cuda")
ShortTensor = _tensor_class(_dtypes.int16, "cuda")
IntTensor = _tensor_class(_dtypes.int32, "cuda")
LongTensor = _tensor_class(_dtypes.int64, "cuda")
HalfTensor = _tensor_class(_dtypes.float16, "cuda")
BFloat16Tensor = _tensor_class(_dtypes.bfloat16, "cuda")
FloatTensor = _tensor_class(_dtypes.float32, "cuda")
DoubleTensor = _tensor_class(_dtypes.float64, "cuda")

_publish(__name__, {"amp": "compat.cuda_amp"})
