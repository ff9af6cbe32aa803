"""Distinct values and histograms."""

__all__: list[str] = []
