"""Running PyTorch programs unedited.

`install` makes `import torch` give minitorch. The other modules here stand in for the parts of PyTorch that steer
its internals, and answer to PyTorch's names for them: `minitorch.backends`, `minitorch.amp` and so on.
"""

from ..backend.namespaces import publish as _publish

__all__ = ["install"]


def install() -> None:
    """Make `import torch` and `import torchvision` give minitorch, in this process and its `multiprocessing`
    children. Call it before anything imports PyTorch. Calling it again does nothing."""
    from ._alias import take_names  # which the stand-ins have no need to load

    take_names()


_publish(__name__, modules={"jit": "jit"})
