"""The operations on tensors, one folder to a family. Each primitive is declared with its vjp.

Internal as a package: `minitorch` hands on every family's `__all__`.

Most operations come as a pair. The public `exp` checks and converts what the user gave. The primitive `_exp` does the
computing, on arrays or tensors, and is what vjps and other families import: here an underscore means "not for users",
and not "for this file alone".

Read `elementwise/pointwise.py` first, then `elementwise/arithmetic.py` and `reduction/sums.py`. They are built with:

    api         the decorators that make a function a public operation
    operands    bringing operands to one dtype
    checks      checks of dimensions, sizes and positions
    fused       a primitive whose forward and backward are each one kernel
"""

from ..backend.namespaces import publish as _publish

_publish(__name__)
