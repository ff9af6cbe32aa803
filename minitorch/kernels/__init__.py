"""Routines from arrays to arrays, which know nothing of tensors or gradients. Internal."""
