"""The gradient tape. Internal: its public face is `minitorch.autograd`.

Read it in this order:

    state       what a tensor carries, and the clock that orders events
    mode        whether operations are being recorded
    node        the graph
    rule        a gradient rule, and what it reads
    step        the node that a primitive leaves behind
    primitive   an array function that also takes tensors
    views       primitives whose result shares memory
    basics      the primitives that the tape itself needs
    compact     gradients that are mostly zero
    engine      the backward pass
    writes      changing a tensor in place
    fused       a kernel standing in for several primitives
    gradients   checking what the user asks for, and starting the engine
    grad_fn     the graph as the user sees it
    hooks       the handle that removes a hook
    observers   watching every call, write and backward step
"""
