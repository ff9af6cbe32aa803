"""torchvision's newer spelling of the same transforms, for one image at a time."""

from ....backend.namespaces import publish as _publish
from .._color import *
from .._composing import *
from .._converting import *
from .._geometry import *
from .._warping import *
from ..functional import InterpolationMode as InterpolationMode
from . import functional as functional
from ._converting import *

_publish(__name__, {"functional": "vision.transforms.v2.functional"})
