"""Transforms of whole functions, each built on an interpreter. Internal.

`docs/transforms.md` follows one example through the first of these:

    vmap, batching, batching_rules    one call for a whole batch
    forward, linearize                forward-mode differentiation
    custom                            what those two do with a custom Function
    meta                              shapes without values
    recorder, program, traced         `jit.trace`
    capture                           replaying a training step
"""
