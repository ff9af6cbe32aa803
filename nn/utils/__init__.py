"""Helpers for training."""

from .clip_grad import *
from .convert_parameters import *
