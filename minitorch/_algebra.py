"""The top-level names of linear algebra."""

__all__: list[str] = []
