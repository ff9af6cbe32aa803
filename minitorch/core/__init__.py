"""Automatic differentiation, and the seam through which every operation passes. Internal.

`docs/core.md` follows one example through these files. Read them in this order:

    state       what a tensor carries, and the clock that orders events
    mode        whether a thread is recording, and its stack of interpreters
    graph       nodes and leaves
    vjp         a vector-Jacobian product, and what it reads
    op_nodes    the node that a primitive leaves behind
    views       tensors that share memory
    primitive   the one entry point
    basics      the primitives that the core itself needs
    indexed     gradients that are mostly zero
    backward    the chain rule
    mutation    changing a tensor in place
"""
