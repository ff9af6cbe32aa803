"""The top-level names of segment, sequence and sparse operations."""

__all__: list[str] = []
