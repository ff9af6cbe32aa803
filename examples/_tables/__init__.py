"""Tables of texts in files as people save them. The content decides how a file is read, never its name.

`source` gives a file's lines, which `delimited`, `json_rows`, `tagged_lines` and `workbook` cut into rows. `table`
chooses among those, `columns` finds the header, and `chooser` the text and the label. On top, `examples` reads
labelled texts and `records` unlabelled ones, which `writing` saves again with more columns.
"""

from .chooser import Layout, Precedent
from .examples import Examples, read_examples
from .records import Records, open_records
from .stream import batches_of_lines, looks_like_table
from .writing import FORMS, write_table

__all__ = [
    "FORMS",
    "Examples",
    "Layout",
    "Precedent",
    "Records",
    "batches_of_lines",
    "looks_like_table",
    "open_records",
    "read_examples",
    "write_table",
]
