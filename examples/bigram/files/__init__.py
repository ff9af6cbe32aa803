"""Labelled texts from files as people save them. The content decides how a file is read, never its name.

`source` gives a file's bytes and lines, `encodings` says how to decode them, `delimited`, `json_rows`, `fasttext` and
`workbook` cut them into rows, `columns` finds the text and the label, and `reading` puts these together.
"""

from .columns import Layout, Precedent
from .reading import Examples, read_examples
from .stream import batches_of_lines

__all__ = ["Examples", "Layout", "Precedent", "batches_of_lines", "read_examples"]
