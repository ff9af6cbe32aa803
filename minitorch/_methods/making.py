"""The methods that describe or convert a tensor, make one like it, or fill it with random values."""

from .. import _interop, _legacy, _quantized, _storage
from ..ops import casts, convert, creation, facts, layouts, random, sampling


class MakingMethods:
    numel = facts.numel
    nelement = facts.numel
    element_size = facts.element_size
    stride = facts.stride
    storage = _storage.storage
    untyped_storage = _storage.untyped_storage
    share_memory_ = _storage.share_memory_
    is_shared = _storage.is_shared
    storage_offset = facts.storage_offset
    data_ptr = facts.data_ptr
    is_contiguous = facts.is_contiguous
    is_floating_point = facts.is_floating_point
    is_complex = facts.is_complex
    is_conj = facts.is_conj
    is_signed = facts.is_signed
    is_nonzero = facts.is_nonzero
    is_same_size = facts.is_same_size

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

    new = _legacy.new
    new_empty = creation.new_empty
    new_full = creation.new_full
    new_ones = creation.new_ones
    new_tensor = creation.new_tensor
    new_zeros = creation.new_zeros

    uniform_ = random.uniform_
    normal_ = random.normal_
    random_ = random.random_
    bernoulli = random.bernoulli
    bernoulli_ = random.bernoulli_
    exponential_ = sampling.exponential_
    geometric_ = sampling.geometric_
    cauchy_ = sampling.cauchy_
    log_normal_ = sampling.log_normal_
    multinomial = sampling.multinomial

    dequantize = _quantized.dequantize
    int_repr = _quantized.int_repr
    q_scale = _quantized.q_scale
    q_zero_point = _quantized.q_zero_point
    qscheme = _quantized.qscheme

    __dlpack__ = _interop.export
    __dlpack_device__ = _interop.export_device
