"""Rows of a table, and runs of them."""
