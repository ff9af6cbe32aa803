"""Rounding, clamping and remainders."""

__all__: list[str] = []
