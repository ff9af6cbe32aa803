"""Image classifiers under torchvision's names, untrained or with its ImageNet weights."""

from ...backend.namespaces import publish as _publish
from ._registry import *
from ._weights import Weights as Weights
from ._weights import WeightsEnum as WeightsEnum
from .alexnet import *
from .densenet import *
from .mobilenetv2 import *
from .resnet import *
from .squeezenet import *
from .vgg import *

_publish(__name__, {"mobilenet": "vision.models.mobilenetv2"})
