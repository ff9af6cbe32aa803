"""Helpers for training."""

from . import rnn as rnn
from .clip_grad import *
from .convert_parameters import *
