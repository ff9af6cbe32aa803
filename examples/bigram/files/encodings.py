"""Telling a file's encoding from its bytes, and asking where a guess could turn the texts into nonsense."""

from __future__ import annotations

import codecs
import re

from .source import Source

__all__ = ["check_is_text", "encoding_of", "older_encoding_of"]

_MARKS = {  # UTF-32's first, because one begins with UTF-16's
    codecs.BOM_UTF32_LE: "utf-32-le",
    codecs.BOM_UTF32_BE: "utf-32-be",
    codecs.BOM_UTF16_LE: "utf-16-le",
    codecs.BOM_UTF16_BE: "utf-16-be",
}
_OTHER_FORMATS = {
    rb"\xd0\xcf\x11\xe0": "an old or password-protected Excel file",
    rb"PAR1\x15": "a Parquet file",
    rb"%PDF-": "a PDF",
    rb"BZh\d1AY|\xfd7zXZ|\x28\xb5\x2f\xfd|7z\xbc\xaf|(?s:.{257})ustar[\0 ]": "an archive other than gzip",
    rb"\s*<(?i:!doctype html|html|\?xml)": "a web page or XML",
}
_OLDER = {"cp949": "Korean", "cp932": "Japanese", "euc_jp": "Japanese", "gb18030": "Chinese", "cp1251": "Cyrillic"}


def encoding_of(head: bytes) -> str:
    """Which form of Unicode a file that starts with `head` has, if it has any."""
    for mark, encoding in _MARKS.items():
        if head.startswith(mark):
            return encoding
    separators = sum(map(head.count, b" \t\n\r,"))
    for encoding in ("utf-16-le", "utf-16-be"):  # without a mark, most separators have a zero byte on one side
        text = head.decode(encoding, "replace")
        paired, swapped = sum(map(text.count, " \t\n\r,")), sum(map(text.count, "\u2000\u0900\u0a00\u0d00\u2c00"))
        if paired > max(separators / 2, swapped):
            return encoding
    return "utf-8"


def check_is_text(head: bytes, encoding: str) -> None:
    """Refuse a file whose first bytes show that it is something else."""
    advice = "Save the texts as CSV, TSV, JSON Lines or xlsx."
    for signature, kind in _OTHER_FORMATS.items():
        if re.match(signature, head):
            raise ValueError(f"it is {kind}. {advice}")
    text = head[:8192].decode(encoding, "replace")
    controls = len(re.findall(r"[\x01-\x08\x0e-\x19]", text))
    if controls > max(len(text) / 50, 1) or text.count("\0") > 0.9 * len(text):
        raise ValueError(f"it is a binary file, not text. {advice}")


def older_encoding_of(source: Source) -> str:
    """For a file that is not UTF-8: Windows-1252 if it looks like it, and otherwise an error that asks.

    Nearly any bytes decode as Windows-1252, but its accented letters stand alone among plain ones, whereas other
    scripts come in runs.
    """
    unusual = bytearray()  # a sample of the lines that are not UTF-8
    valid = broken = first_broken = 0
    for number, spelled in Source(source.file, "latin-1").lines():  # Latin-1 keeps every byte as it is
        if not spelled.isascii():
            line = spelled.encode("latin-1")
            if _decodes(line, "utf-8"):
                valid += 1
            else:
                broken, first_broken = broken + 1, first_broken or number
                unusual += line + b"\n"
                if len(unusual) > 2**20:
                    break
    high = len(re.findall(rb"[\x80-\xff]", unusual))
    in_runs = sum(map(len, re.findall(rb"[\x80-\xff]{3,}|(?:[\x81-\x9f][\x40-\x7e]){3,}", unusual)))
    if valid > broken / 10:
        raise ValueError(f"it is partly UTF-8, but line {first_broken} is not. Mend that line, or name the --encoding.")
    if in_runs < high / 4 and _decodes(unusual, "cp1252"):
        return "cp1252"
    fitting = [f"{encoding} ({script})" for encoding, script in _OLDER.items() if _decodes(unusual, encoding)]
    hint = f", perhaps {' or '.join(fitting)}" if fitting else ""
    raise ValueError(f"line {first_broken} is neither UTF-8 nor Western European text. Name the --encoding{hint}.")


def _decodes(data: bytes | bytearray, encoding: str) -> bool:
    try:
        data.decode(encoding)
    except UnicodeDecodeError:
        return False
    return True
