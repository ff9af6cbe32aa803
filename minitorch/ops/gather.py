"""Reading by tensors of positions."""

__all__: list[str] = []
