"""The transforms as plain functions, with no randomness. Most take a PIL image or a tensor, and return its like."""

from ....backend.namespaces import publish as _publish
from ._color import *
from ._converting import *
from ._geometry import *
from ._resampling import *

_publish(__name__)
