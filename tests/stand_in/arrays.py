"""The stand-in's array. It holds a NumPy array, and lets nothing at it except as CuPy would."""

import operator
import types

import numpy as np

from . import runtime
from .signatures import KNOWN, Refused, check

_NUMBERS = (bool, int, float, complex, np.generic)
# The size of their result depends on values, so the host must wait for the GPU.
_WAITING = {"nonzero", "flatnonzero", "argwhere", "unique", "bincount", "nanmax", "nanmin", "compress", "histogram"}
_KEEP_LAYOUT = {"astype", "copy", "empty_like", "zeros_like", "ones_like", "full_like", "asfortranarray"}
_TAKE_SIZES = {"zeros", "ones", "empty", "arange", "eye", "linspace"}
_ATOMIC = {"add": "efdilqILQ", "maximum": "fdilqILQ", "minimum": "fdilqILQ", "subtract": "iI"}
_UFUNC_METHODS = {"reduce": ("add", "multiply"), "accumulate": ("add", "multiply"), "reduceat": ("add",)}
_AS_IN_CUDA = {
    "maximum.at": np.fmax,
    "minimum.at": np.fmin,
    "floor_divide": lambda x, y, out=None: np.floor(x / y, out=out),
    "remainder": lambda x, y, out=None: np.subtract(x, np.floor(x / y) * y, out=out),
}


class ndarray:
    __hash__ = None
    __array_priority__ = 100

    def __init__(self, host, base=None, block=None):
        if host.dtype.kind not in "biufc" and host.dtype.name != "bfloat16":
            raise Refused(f"CuPy has no dtype {host.dtype}")
        self._host, self.base = host, base
        self._block = block or runtime.get_allocator()(host.nbytes)

    shape, dtype, ndim, size, strides, itemsize, nbytes = (
        property(operator.attrgetter(f"_host.{name}"))
        for name in ["shape", "dtype", "ndim", "size", "strides", "itemsize", "nbytes"]
    )
    T = property(lambda self: self._view(self._host.T))
    mT = property(lambda self: self._view(self._host.mT))
    device = property(lambda self: runtime.Device(self._block.device_id))

    real = property(lambda self: self._view(self._host.real), lambda self, value: self.real.__setitem__(..., value))
    imag = property(
        lambda self: self._view(self._host.imag) if self.dtype.kind == "c" else np.zeros_like(self),
        lambda self, value: self.imag.__setitem__(..., value),
    )

    @property
    def data(self):
        whole = types.SimpleNamespace(ptr=_owner(self._host).ctypes.data)
        return types.SimpleNamespace(ptr=self._host.ctypes.data, mem=whole)

    @property
    def flags(self):
        flags = self._host.flags
        return types.SimpleNamespace(c_contiguous=flags.c_contiguous, f_contiguous=flags.f_contiguous)

    @property
    def __cuda_array_interface__(self):
        return self._host.__array_interface__ | {"version": 3, "stand-in": self}

    def _view(self, host):
        return ndarray(host, self if self.base is None else self.base, self._block)

    def _set_shape_and_strides(self, shape, strides, update_c_contiguity, update_f_contiguity):
        raw = self._host.view(np.uint16) if self.dtype.name == "bfloat16" else self._host
        self._host = np.lib.stride_tricks.as_strided(raw, shape, strides).view(self.dtype)

    def _download(self):
        runtime.note("download")
        return self._host

    def __array__(self, dtype=None, copy=None):
        raise Refused("CuPy does not convert to a NumPy array implicitly")

    def __len__(self):
        return len(self._host)

    def __iter__(self):
        return (self[place] for place in range(len(self)))

    def __repr__(self):
        return repr(self._download())

    def __format__(self, spec):
        return format(self._download(), spec)

    def __deepcopy__(self, memo):
        with self.device:
            return self.copy()

    def __dlpack__(self, **options):
        return self

    def __dlpack_device__(self):
        return 2, self.device.id

    def __getitem__(self, index):
        index, used = _index(self, index)
        return _result(self._host[index], [self, *used], False)

    def __setitem__(self, index, value):
        index, used = _index(self, index)
        if not isinstance(value, (ndarray, *_NUMBERS)) and np.ndim(value):
            raise Refused("CuPy does not assign an array or list from the host")
        require_current([self, *used, value])
        self._host[index] = value._host if isinstance(value, ndarray) else value

    def __array_ufunc__(self, ufunc, method, *args, **kwargs):
        name = ufunc.__name__
        if method == "at":
            if isinstance(args[1], tuple | list | slice):
                raise Refused(f"CuPy declines NumPy's {name}.at unless the index is one array")
            return at(ufunc, *args)
        if method in _UFUNC_METHODS and name not in _UFUNC_METHODS[method]:
            raise Refused(f"CuPy has no {name}.{method}")
        if len(kwargs.get("out", "1")) != 1:
            raise Refused("CuPy takes only one out=")
        check(name, 0, kwargs.keys() - ({"axis", "keepdims"} if method in _UFUNC_METHODS else set()))
        for arg in args:
            if isinstance(arg, list | tuple):
                raise Refused(f"CuPy's {name} does not take a list")
            if not isinstance(arg, (ndarray, np.ndarray, *_NUMBERS)):
                return NotImplemented
            if isinstance(arg, ndarray) and arg.dtype.kind == "c" and name != "matmul" and "c" not in KNOWN[name]:
                ufunc(*[np.ones((), getattr(arg, "dtype", type(arg))) for arg in args])  # NumPy's own refusal
                raise Refused(f"CuPy's {name} does not take complex numbers")
        if name == "matmul" and any(arg.dtype.name == "bfloat16" and arg.ndim > 2 for arg in args):
            raise Refused("CuPy has no batched product of bfloat16")
        if name in _AS_IN_CUDA and any(isinstance(arg, ndarray) and arg.dtype.kind == "f" for arg in args):
            return _run(name, _AS_IN_CUDA[name], args, kwargs)
        return _run(name, getattr(ufunc, method), args, kwargs)

    def __array_function__(self, function, kinds, args, kwargs):
        name = f"{function.__module__}.{function.__name__}".removeprefix("numpy.")
        if name in ("asarray", "array"):
            check(name, len(args), kwargs)
            return asarray(*args, **kwargs)
        if name in ("shape", "ndim", "result_type", "can_cast"):
            return function(*(arg._host if isinstance(arg, ndarray) else arg for arg in args))
        return call_function(name, function, *args, **kwargs)


def call_function(name, function, /, *args, **kwargs):
    check(name, len(args), kwargs)
    return _checked(name.rpartition(".")[2], function, args, kwargs)


def _checked(name, function, args, kwargs):
    """Call a function or method, with the limits that its signature does not show."""
    if name in _TAKE_SIZES and any(isinstance(arg, ndarray) for arg in args):
        raise Refused(f"CuPy's {name} takes sizes from the host")
    if name in ("where", "searchsorted") and not isinstance(args[0], ndarray):
        raise Refused(f"The first argument of CuPy's {name} must be on the device")
    if name in _WAITING or (name == "repeat" and isinstance(args[1], ndarray)):
        runtime.note("wait")
    if name in ("sort", "argsort") and kwargs.get("kind") not in (None, "stable"):
        raise Refused("CuPy sorts only stably")
    if name == "astype" and "casting" in kwargs:
        raise Refused("CuPy's astype does not support casting=")
    if name == "bincount" and not args[0].size:
        raise Refused("CuPy's bincount does not take an empty array")
    if name.endswith("_like") and kwargs.get("shape") in ((), 0):
        raise Refused(f"CuPy's {name} ignores shape={kwargs['shape']}")
    if name == "take":
        kwargs["mode"] = "wrap"
    try:
        result = _run(name, function, args, kwargs)
    except np.linalg.LinAlgError:
        if runtime.linalg_raises():
            raise
        return np.full_like(args[1 if name == "solve" else 0], np.nan)
    if name in ("empty", "empty_like"):
        result._host[...] = np.nan if result.dtype.kind in "fc" else 113  # nobody may count on zeros
    return result


def _run(name, function, args, kwargs):
    """Call NumPy on the hidden arrays, and hide what it returns."""
    inputs = []

    def bare(value):
        if isinstance(value, ndarray):
            inputs.append(value)
            return value._host
        if isinstance(value, np.ndarray):
            raise Refused(f"CuPy's {name} does not take an array on the host")
        return type(value)(map(bare, value)) if type(value) in (list, tuple) else value

    with np.errstate(all="ignore"):
        result = function(*bare(args), **{key: bare(value) for key, value in kwargs.items()})
    if result is None or "out" in kwargs:
        require_current(inputs)
    return _result(result, inputs, name in _KEEP_LAYOUT)


def _result(result, inputs, keep_layout):
    """A number becomes a 0-d array. New memory is contiguous, and needs its inputs on the current device."""
    if isinstance(result, list | tuple):
        parts = [_result(part, inputs, keep_layout) for part in result]
        return result._make(parts) if hasattr(result, "_make") else type(result)(parts)
    if not isinstance(result, (np.ndarray, *_NUMBERS)):
        return result
    if isinstance(result, np.ndarray):
        for source in inputs:
            if result is source._host:
                return source
            if result.base is not None and _owner(result) is _owner(source._host):
                result.flags.writeable = _owner(result).flags.writeable
                return source._view(result)
    require_current(inputs)
    fresh = getattr(result, "base", None) is None
    return ndarray(np.array(result, order="K" if keep_layout else "C", copy=None if fresh or keep_layout else True))


def _owner(host):
    while getattr(host, "base", None) is not None:
        host = host.base
    return host


def require_current(values):
    for value in values:
        if isinstance(value, ndarray) and value._block.device_id != runtime.getDevice():
            raise Refused(f"An array is on device {value.device.id}, but the current one is {runtime.getDevice()}")


def _index(array, index):
    """`index` for NumPy, with arrays of positions wrapped into range, and the device arrays in it."""
    parts = list(index) if isinstance(index, tuple) else [index]
    used = [part for part in parts if isinstance(part, ndarray)]
    for place, part in enumerate(parts):
        if isinstance(part, slice) and any(abs(int(end or 0)) >= 2**63 for end in (part.start, part.stop, part.step)):
            raise OverflowError("Python int too large to convert to C ssize_t")
        if isinstance(part, list | np.ndarray):
            runtime.note("upload")
            parts[place] = np.asarray(part, None if np.size(part) else getattr(part, "dtype", int))
        elif isinstance(part, ndarray):
            parts[place] = part._host
    if not any(part is Ellipsis for part in parts):
        parts.append(...)  # so that one element is a 0-d view
    masks = [getattr(part, "dtype", None) == np.bool_ or isinstance(part, bool) for part in parts]
    widths = [np.ndim(part) if mask else int(part is not None and part is not ...) for part, mask in zip(parts, masks)]
    axis = 0
    for place, part in enumerate(parts):
        if masks[place]:
            runtime.note("wait")
        elif isinstance(part, np.ndarray) and part.dtype.kind in "iu" and axis < array.ndim and array.shape[axis]:
            parts[place] = np.asarray(part.astype(np.int64) % array.shape[axis])
        axis += array.ndim - sum(widths) if part is Ellipsis else widths[place]
    return tuple(parts), used


def at(ufunc, target, index, values):
    if not isinstance(target, ndarray) or not isinstance(values, (ndarray, *_NUMBERS)):
        raise Refused(f"CuPy's {ufunc.__name__}.at does not take an array on the host")
    if target.dtype.char not in _ATOMIC.get(ufunc.__name__, "") or target.dtype.name == "bfloat16":
        raise Refused(f"CuPy has no {ufunc.__name__}.at for {target.dtype}")
    if target.dtype == np.float64 and ufunc in (np.maximum, np.minimum):
        raise Refused(f"CuPy's {ufunc.__name__}.at rounds float64 to float32")
    index, used = _index(target, index)
    require_current([target, values, *used])
    with np.errstate(all="ignore"):
        ufunc = _AS_IN_CUDA.get(f"{ufunc.__name__}.at", ufunc)
        ufunc.at(target._host, index, values._host if isinstance(values, ndarray) else values)


def asarray(a, dtype=None, order=None):
    if hasattr(a, "__cuda_array_interface__"):
        a = a.__cuda_array_interface__["stand-in"]
        if a.device.id == runtime.getDevice():
            return a.astype(dtype or a.dtype, order=order or "K", copy=False)
        return ndarray(np.array(a._host, dtype, order=order or "K"))
    runtime.note("upload")
    host = np.asarray(a, dtype)
    if not host.ndim and host == 0:  # one number is filled in, and any zero as zero bits
        host = np.zeros_like(host)
    return ndarray(np.array(host, order=order or ("F" if host.flags.fnc else "C")))


def asnumpy(a, order="C"):
    return np.array(a._download(), order="F" if order == "F" or (order == "A" and a._host.flags.fnc) else "C")


def from_dlpack(array):
    return array.__dlpack__()


def as_strided(x, shape=None, strides=None):
    view = ndarray(x._host, None, x._block)  # which has no base
    view._set_shape_and_strides(shape, strides, True, True)
    return view


def _method(name):
    function = getattr(np.ndarray, name)

    def method(self, *args, **kwargs):
        check(f"ndarray.{name}", len(args), kwargs)
        return _checked(name, function, (self, *args), kwargs)

    return method


def _reader(name):
    return lambda self: getattr(self._download(), name)()


def _operator(ufunc, form):
    def method(self, *other):
        args = (*other, self) if form == "r" else (self, *other)
        return self.__array_ufunc__(ufunc, "__call__", *args, **({"out": (self,)} if form == "i" else {}))

    return method


_ARITHMETIC = {
    "add": np.add, "sub": np.subtract, "mul": np.multiply, "truediv": np.divide, "floordiv": np.floor_divide,
    "mod": np.remainder, "pow": np.power, "and": np.bitwise_and, "or": np.bitwise_or, "xor": np.bitwise_xor,
    "lshift": np.left_shift, "rshift": np.right_shift, "matmul": np.matmul, "divmod": np.divmod,
}  # fmt: skip
_OTHERS = {
    "eq": np.equal, "ne": np.not_equal, "lt": np.less, "le": np.less_equal, "gt": np.greater, "ge": np.greater_equal,
    "neg": np.negative, "pos": np.positive, "abs": np.absolute, "invert": np.invert,
}  # fmt: skip

for _name in KNOWN:
    if _name.startswith("ndarray."):
        setattr(ndarray, _name[8:], _method(_name[8:]))
for _name in ["item", "tolist", "tobytes", "__bool__", "__int__", "__float__", "__complex__"]:
    setattr(ndarray, _name, _reader(_name))
for _name, _ufunc in (_ARITHMETIC | _OTHERS).items():
    for _form in ("", "r", "i") if _name in _ARITHMETIC else ("",):
        setattr(ndarray, f"__{_form}{_name}__", _operator(_ufunc, _form))
