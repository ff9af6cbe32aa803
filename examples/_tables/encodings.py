"""Telling a file's encoding from its bytes, and asking where a guess could turn the texts into nonsense."""

from __future__ import annotations

import re

__all__ = ["check_is_text", "encoding_of", "source_encoding"]

_NARROW = ["utf_8", "utf_16", "utf_32", "cp1252"]  # the second and third only with a byte-order mark
_WIDE = ["utf_16_le", "utf_16_be"]  # every line of these ends in a zero byte
_MOST_CHAOS = 0.4  # by the library's measure. Valid UTF-8, and a file with a mark, may be as untidy as they like
_OTHER_FORMATS = {
    rb"\xd0\xcf\x11\xe0": "an old or password-protected Excel file",
    rb"PAR1\x15": "a Parquet file",
    rb"%PDF-": "a PDF",
    rb"BZh\d1AY|\xfd7zXZ|\x28\xb5\x2f\xfd|7z\xbc\xaf|(?s:.{257})ustar[\0 ]": "an archive other than gzip",
    rb"\s*<(?i:!doctype html|html|\?xml)": "a web page or XML",
}


def encoding_of(data: bytes) -> str | None:
    """A form of Unicode, or else Windows-1252, or None if neither gives likely text."""
    import charset_normalizer

    candidates = _NARROW + _WIDE * (b"\0" in data)
    found = charset_normalizer.from_bytes(data, threshold=100, cp_isolation=candidates, preemptive_behaviour=False)
    likely = [each.encoding for each in found if each.encoding == "utf_8" or each.bom or each.chaos < _MOST_CHAOS]
    return min(likely, key=lambda encoding: encoding == "cp1252", default=None)


def source_encoding(data: bytes, notes: list[str]) -> str:
    """The encoding of a whole file, or an error that says where it stops being UTF-8."""
    encoding = encoding_of(data)
    check_is_text(data, encoding or "utf_8")
    if encoding not in (None, "cp1252"):
        return encoding
    if data.startswith((b"\xff\xfe", b"\xfe\xff")):
        raise ValueError("it is cut short, or is not utf-16 text. Name its true --encoding.")
    text = data.decode("utf_8", "replace")
    line, broken = text.count("\n", 0, text.find("\ufffd")) + 1, text.count("\ufffd")
    if len(text) - len(text.encode("ascii", "ignore")) > 2 * broken:
        raise ValueError(f"it is partly UTF-8, but line {line} is not. Mend that line, or name the --encoding.")
    if encoding is None:
        raise ValueError(
            f"line {line} is neither UTF-8 nor likely as Western European text. Name the --encoding, such as "
            "cp949 (Korean), cp932 (Japanese), gb18030 (Chinese), cp1251 (Cyrillic) or cp1252 (Western)."
        )
    word = next(word for word in data.split(b"\n", line)[line - 1].split() if not word.isascii()).decode(encoding)
    notes.append(f"not UTF-8, so read as Windows-1252: '{word[:30]}' in line {line}. --encoding changes that")
    return encoding


def check_is_text(data: bytes, encoding: str) -> None:
    """Refuse a file whose first bytes show that it is something else."""
    head, advice = data[:8192], "Save the texts as CSV, TSV, JSON Lines or xlsx."
    for signature, kind in _OTHER_FORMATS.items():
        if re.match(signature, head):
            raise ValueError(f"it is {kind}. {advice}")
    text = head.decode(encoding, "replace")
    controls = len(re.findall(r"[\x01-\x08\x0e-\x19]", text))
    if controls > max(len(text) / 50, 1) or text.count("\0") > 0.9 * len(text):
        raise ValueError(f"it is a binary file, not text. {advice}")
