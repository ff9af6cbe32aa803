"""Reading labelled texts from Python, as the command line does."""

from .._tables import Examples, Layout, Precedent, batches_of_lines, read_examples

__all__ = ["Examples", "Layout", "Precedent", "batches_of_lines", "read_examples"]
