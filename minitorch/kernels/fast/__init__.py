"""Numba twins of the kernels. `dispatch.py` says when they run, and how closely they agree with their references."""
