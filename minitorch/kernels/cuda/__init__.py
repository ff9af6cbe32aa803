"""CUDA twins of the kernels, each one launch where the reference makes several."""
