"""Preparing and augmenting images. Each class holds settings for a function in `functional`."""

from ...backend.namespaces import publish as _publish
from . import functional as functional
from . import v2 as v2
from ._color import *
from ._composing import *
from ._converting import *
from ._geometry import *
from ._warping import *
from .functional import InterpolationMode as InterpolationMode

_publish(__name__, {name: f"vision.transforms.{name}" for name in ("functional", "v2")})
