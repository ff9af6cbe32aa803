"""Sums, scans and ranks along an axis."""
