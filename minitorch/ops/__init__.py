"""The operations on tensors, one file to a family, each beside its gradient rule.

Internal as a package: `minitorch` hands on every family's `__all__`.

Most operations come as a pair. The public `exp` checks and converts what the user gave. The primitive `_exp` does the
computing, on arrays or tensors, and is what gradient rules and other families import: here an underscore means "not
for users", and not "for this file alone".

Read `pointwise` first, then `arithmetic`, `reduce` and `shape`. What they are built with is in:

    api         the decorators that make a function a public operation
    formula     an elementwise primitive that knows its dtypes
    operands    bringing operands to one dtype
    checks      checks of dimensions, sizes and positions
"""
