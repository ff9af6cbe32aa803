"""CUDA twins of the kernels, each one launch where the reference makes several.

`NAME.cu` holds the device code, and `NAME.py` the twins that launch it. Read `prelude.cu` and `launching.py` first.
A twin agrees with its reference to rounding.
"""
