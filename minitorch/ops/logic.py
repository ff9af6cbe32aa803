"""Logical and bitwise operations."""

__all__: list[str] = []
