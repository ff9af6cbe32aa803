"""The largest and the smallest."""

__all__: list[str] = []
