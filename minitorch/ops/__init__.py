"""The operations on tensors, one file to a family, each beside its gradient rule.

Internal as a package: `minitorch` hands on every family's `__all__`.
"""
