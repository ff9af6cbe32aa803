"""Arithmetic and activations."""
