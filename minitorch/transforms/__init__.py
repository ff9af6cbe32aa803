"""Transforms of whole functions, each built on an interpreter. Internal."""
