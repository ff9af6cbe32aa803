"""Copies with elements repeated or reordered."""

__all__: list[str] = []
