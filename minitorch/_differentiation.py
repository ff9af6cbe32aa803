"""The top-level names of differentiation."""

__all__: list[str] = []
