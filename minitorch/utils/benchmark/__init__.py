"""Timing small pieces of code: a `Timer` makes a `Measurement`, and `Compare` puts several in a table."""

from ...backend.namespaces import publish as _publish
from ._compare import *
from ._measurement import *
from ._timer import *

_publish(__name__)
