"""The transforms as plain functions, with no randomness. Most take a PIL image or a tensor, and return its like."""

from ._converting import *
