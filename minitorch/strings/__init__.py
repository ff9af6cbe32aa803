"""Operations on tensors of strings."""

from .text import join, split, to_hash_bucket_fast

__all__ = ["join", "split", "to_hash_bucket_fast"]
