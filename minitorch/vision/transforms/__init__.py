"""Preparing and augmenting images. Each class holds settings for a function in `functional`."""

from . import functional as functional
from ._composing import *
from ._converting import *
