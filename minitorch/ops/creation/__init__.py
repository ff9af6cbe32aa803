"""Tensors made from data, or from nothing."""
