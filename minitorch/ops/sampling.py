"""Draws from distributions given by tensors."""

__all__: list[str] = []
