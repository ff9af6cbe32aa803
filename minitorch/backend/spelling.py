"""The package's name in what is printed."""

prefix = "minitorch."
"""What dtypes, `Size` and the like print before their names. `compat.install` sets it to "torch."."""


def qualified(name: str) -> str:
    """`name` as it prints."""
    return prefix + name


class PublicClass(type):
    """The type of classes that print under their public name, and not under that of their file."""

    def __repr__(cls) -> str:
        package, _, path = cls.__module__.partition(".")
        if package != "minitorch":
            return super().__repr__()
        place = "" if path.startswith(("_", "backend.")) else f"{path}."
        return f"<class '{qualified(place + cls.__qualname__)}'>"
