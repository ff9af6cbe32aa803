"""Labelled images, read from the folders that torchvision uses."""

from ...backend.namespaces import publish as _publish
from .cifar import *
from .fakedata import *
from .folder import *
from .mnist import *
from .vision import *

_publish(__name__)
