"""Export to ONNX, which minitorch does without."""

from ..backend.namespaces import publish
from ..backend.unsupported import unsupported

__all__ = ["export", "is_in_onnx_export"]

export = unsupported("onnx.export", "Save the model's state_dict(), which PyTorch can load and export.")


def is_in_onnx_export() -> bool:
    """False."""
    return False


publish(__name__)
