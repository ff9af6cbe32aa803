"""RE2's regular expressions, which TensorFlow uses, spelled for Python's `re`."""

from __future__ import annotations

import functools
import itertools
import re
import sys
import unicodedata
from collections.abc import Callable, Iterable

_POSIX = {
    "alnum": "0-9A-Za-z",
    "alpha": "A-Za-z",
    "ascii": r"\x00-\x7f",
    "blank": r"\t ",
    "cntrl": r"\x00-\x1f\x7f",
    "digit": "0-9",
    "graph": "!-~",
    "lower": "a-z",
    "print": " -~",
    "punct": r"!-/:-@\[-`{-~",
    "space": r"\t-\r ",
    "upper": "A-Z",
    "word": "0-9A-Za-z_",
    "xdigit": "0-9A-Fa-f",
}
_PERL = {"d": "0-9", "s": r"\t\n\f\r ", "w": "0-9A-Za-z_"}
_RESPELLED = {r"\z": r"\Z", r"\b": r"(?a:\b)", r"\B": r"(?!(?a:\b))", "(?<": "(?P<", "{,": r"\{,"}
_CLASS = re.compile(r"\\[dswpDSWP]|\[:")
_TOKEN = re.compile(r"\\Q.*?(?:\\E|\Z)|\\[pPx]\{[^}]*\}|\\[pP].|\\.|\[:\^?[a-z]+:\]|\(\?<(?=\w)|\{,|.", re.DOTALL)


@functools.lru_cache(256)
def compiled(pattern: str) -> re.Pattern[str]:
    """The pattern, with RE2's meaning wherever Python's differs."""
    respelled = _RESPELLED | ({} if re.search(r"\(\?[is]*m", pattern) else {"$": r"\Z"})
    parts: list[str] = []
    members: list[str] | None = None  # of the [set] that is open
    for previous, token in itertools.pairwise(["", *_TOKEN.findall(pattern)]):
        if members is None and token == "[":
            members = []
        elif members is None and token[0] == "[":  # outside a set, [:alpha:] is only a set of its letters
            parts.append(token)
        elif members is None:
            parts.append(f"[{_class(token)}]" if _CLASS.match(token) else respelled.get(token, _literal(token)))
        elif token == "]" and members not in ([], ["^"]):
            parts.append(f"[{''.join(members)}]")
            members = None
        elif _CLASS.match(token):
            members.append(_class(token))
        elif token == "-" and _CLASS.match(previous):  # no range starts at a class
            members.append(r"\-")
        else:
            members.append(re.escape(token) if token in "[&~|" else _literal(token))
    if members is not None:
        raise ValueError(f"The pattern {pattern!r} is not valid: a [ is never closed.")
    try:
        return re.compile("".join(parts))
    except re.error as error:
        raise ValueError(f"The pattern {pattern!r} is not valid: {error.msg}.") from None


def _literal(token: str) -> str:
    if token.startswith(r"\Q"):
        return re.escape(token[2:].removesuffix(r"\E"))
    return rf"\U{token[3:-1]:0>8}" if token.startswith(r"\x{") else token


@functools.cache
def _class(token: str) -> str:
    r"""What goes between brackets for a named class, such as `\W`, `[:^alpha:]` or `\p{Lu}`."""
    name = token[2:].strip("{}:]")
    is_negated, name = token[1].isupper() != name.startswith("^"), name.lstrip("^")
    if members := _POSIX.get(name) if token[0] == "[" else _PERL.get(token[1].lower()):
        spans = [(code, code + 1, bool(re.match(f"[{members}]", chr(code)))) for code in range(128)]
        spans.append((128, sys.maxunicode + 1, False))
    else:
        spans = [(start, stop, name in (kind, kind[0]) and kind != "Cn") for start, stop, kind in _categories()]
    if not any(is_member for _, _, is_member in spans):
        raise ValueError(rf"Unknown class {token}. Use a POSIX class, or a Unicode category such as \p{{Lu}}.")
    return _ranges((start, stop) for start, stop, is_member in spans if is_member != is_negated)


def _ranges(spans: Iterable[tuple[int, int]]) -> str:
    """Spans of code points as ranges for a set. Where one stops and the next starts, the two edges cancel."""
    edges = [edge for edge, same in itertools.groupby(itertools.chain(*spans)) if len(list(same)) == 1]
    return "".join(rf"\U{start:08x}-\U{stop - 1:08x}" for start, stop in zip(edges[::2], edges[1::2]))


@functools.cache
def _categories() -> list[tuple[int, int, str]]:
    """All code points, as `(start, stop, category)` for each stretch of one category."""
    spans, start = [], 0
    for category, stretch in itertools.groupby(map(unicodedata.category, map(chr, range(sys.maxunicode + 1)))):
        spans.append((start, start := start + len(list(stretch)), category))
    return spans


def replacer(pattern: str, rewrite: str, everywhere: bool) -> Callable[[str], str]:
    """The function that rewrites the matches in one string."""
    regex = compiled(pattern)
    for escaped in re.findall(r"\\(.?)", rewrite, re.DOTALL):
        if escaped not in ("\\", *"0123456789"[: regex.groups + 1]):
            raise ValueError(
                f"The rewrite {rewrite!r} may have after a backslash only another, or the number of one of the "
                f"pattern's {regex.groups} groups."
            )
    braced = rewrite.replace("{", "{{").replace("}", "}}")
    fill = re.sub(r"\\(.)", lambda found: "\\" if found[1] == "\\" else f"{{{found[1]}}}", braced).format

    def replace(text: str) -> str:
        pieces: list[str] = []
        done = place = 0
        while place <= len(text) and (match := regex.search(text, place)):
            if pieces and match.end() == done:  # RE2 passes over an empty match that touches the match before it
                place += 1
                continue
            pieces += text[done : match.start()], fill(match[0], *match.groups(""))
            done = place = match.end()
            if not everywhere:
                break
        return "".join(pieces) + text[done:]

    return replace
