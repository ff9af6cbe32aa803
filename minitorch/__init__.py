"""A small, readable deep-learning framework with PyTorch's API."""

__version__ = "0.1.0"
