"""Numba twins of the kernels. They are serial, since BLAS has the threads, and give their references' bits."""
