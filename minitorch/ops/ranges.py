"""Evenly spaced numbers."""

__all__: list[str] = []
