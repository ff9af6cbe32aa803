"""Rows of text, lined up in columns."""

from collections.abc import Sequence


def tabulate(header: Sequence[str], rows: Sequence[Sequence[str]], text_columns: int) -> str:
    """A table with a rule under its header. The first `text_columns` are flush left, and the numbers flush right."""
    widths = [max(map(len, column)) for column in zip(header, *rows)]
    aligners = [str.ljust] * text_columns + [str.rjust] * (len(header) - text_columns)
    lines = [header, ["-" * width for width in widths], *rows]
    return "\n".join(
        "  ".join(align(cell, width) for align, cell, width in zip(aligners, line, widths)).rstrip() for line in lines
    )
