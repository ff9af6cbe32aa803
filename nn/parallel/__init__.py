"""Training one model with several processes."""

from .distributed import *
