"""Moving, adding and broadcasting dimensions."""

__all__: list[str] = []
