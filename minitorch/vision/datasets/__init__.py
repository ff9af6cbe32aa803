"""Labelled images, read from the folders that torchvision uses."""

from .cifar import *
from .folder import *
from .mnist import *
from .vision import *
