"""What the layers do with ragged tensors. Importing these modules registers it.

The rule: on (batch, None, features), a layer gives what it gives on each row alone.
"""

from . import attention, convolution, losses, normalization, padding, pooling  # noqa: F401
