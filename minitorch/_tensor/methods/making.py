"""The methods that describe or convert a tensor, make one like it, or fill it with random values."""

from ...ops import properties
from ...ops.creation import factories
from ...ops.elementwise import casts, convert
from ...ops.random import draws, sampling
from ...ops.shape import layouts
from .. import interop, legacy, quantized
from .. import storage as _storage


class MakingMethods:
    numel = properties.numel
    nelement = properties.numel
    element_size = properties.element_size
    stride = properties.stride
    storage = _storage.storage
    untyped_storage = _storage.untyped_storage
    share_memory_ = _storage.share_memory_
    is_shared = _storage.is_shared
    storage_offset = properties.storage_offset
    data_ptr = properties.data_ptr
    is_contiguous = properties.is_contiguous
    is_floating_point = properties.is_floating_point
    is_complex = properties.is_complex
    is_conj = properties.is_conj
    is_signed = properties.is_signed
    is_nonzero = properties.is_nonzero
    is_same_size = properties.is_same_size

    to = convert.to
    to_sparse = to_sparse_coo = layouts.to_sparse
    to_dense = layouts.to_dense
    sparse_mask = layouts.sparse_mask
    cpu = convert.cpu
    cuda = convert.cuda
    type = convert.type
    type_as = convert.type_as
    pin_memory = convert.pin_memory
    is_pinned = convert.is_pinned

    bool = casts.bool
    byte = casts.byte
    char = casts.char
    short = casts.short
    int = casts.int
    long = casts.long
    half = casts.half
    bfloat16 = casts.bfloat16
    float = casts.float
    double = casts.double
    cfloat = casts.cfloat
    cdouble = casts.cdouble

    new = legacy.new
    new_empty = factories.new_empty
    new_full = factories.new_full
    new_ones = factories.new_ones
    new_tensor = factories.new_tensor
    new_zeros = factories.new_zeros

    uniform_ = draws.uniform_
    normal_ = draws.normal_
    random_ = draws.random_
    bernoulli = draws.bernoulli
    bernoulli_ = draws.bernoulli_
    exponential_ = sampling.exponential_
    geometric_ = sampling.geometric_
    cauchy_ = sampling.cauchy_
    log_normal_ = sampling.log_normal_
    multinomial = sampling.multinomial

    dequantize = quantized.dequantize
    int_repr = quantized.int_repr
    q_scale = quantized.q_scale
    q_zero_point = quantized.q_zero_point
    qscheme = quantized.qscheme

    __dlpack__ = interop.export
    __dlpack_device__ = interop.export_device
