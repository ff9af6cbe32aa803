"""Attention, and softmax."""
