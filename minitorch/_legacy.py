"""Spellings from early PyTorch."""

__all__: list[str] = []
