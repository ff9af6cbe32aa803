"""The methods of `Tensor`, a table for each group of operations."""
