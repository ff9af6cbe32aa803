"""RE2's regular expressions, which TensorFlow uses, spelled for Python's `re`."""

from __future__ import annotations

import functools
import itertools
import re
import sys
import unicodedata
from collections.abc import Callable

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
_TOKEN = re.compile(r"\\Q.*?(?:\\E|\Z)|\\[pPx]\{[^}]*\}|\\[pP].|\\.|\[:\^?[a-z]+:\]|.", re.DOTALL)


@functools.lru_cache(256)
def compiled(pattern: str) -> re.Pattern[str]:
    """The pattern, with RE2's meaning wherever Python's differs."""
    is_multiline = re.search(r"\(\?[is]*m", pattern)
    parts: list[str] = []
    members: list[str] | None = None  # of the [set] that is open
    for token in _TOKEN.findall(pattern):
        if members is None and token == "[":
            members = []
        elif members is None and token[0] == "[":  # outside a set, [:alpha:] is only a set of its letters
            parts.append(token)
        elif members is None:
            special = {r"\z": r"\Z", "$": "$" if is_multiline else r"\Z"}
            parts.append(f"[{_class(token)}]" if token[:2] in (r"\p", r"\P") else special.get(token, _literal(token)))
        elif token == "]" and members not in ([], ["^"]):
            parts.append(f"[{''.join(members)}]")
            members = None
        elif token[:2] in (r"\p", r"\P", "[:"):
            members.append(_class(token))
        else:
            members.append(re.escape(token) if token in "[&~|" else _literal(token))
    if members is not None:
        raise ValueError(f"The pattern {pattern!r} is not valid: a [ is never closed.")
    try:
        return re.compile("".join(parts), re.ASCII)
    except re.error as error:
        raise ValueError(f"The pattern {pattern!r} is not valid: {error.msg}.") from None


def _literal(token: str) -> str:
    if token.startswith(r"\Q"):
        return re.escape(token[2:].removesuffix(r"\E"))
    return rf"\U{token[3:-1]:0>8}" if token.startswith(r"\x{") else token


@functools.cache
def _class(token: str) -> str:
    r"""What goes between brackets for a named class, such as `[:^alpha:]` or `\p{Lu}`."""
    name = token[2:].strip("{}:]")
    is_negated, name = (token[1] == "P") != name.startswith("^"), name.lstrip("^")
    if token[0] == "[" and name in _POSIX:
        if not is_negated:
            return _POSIX[name]
        flags = [bool(re.match(f"[{_POSIX[name]}]", chr(code))) for code in range(128)]
        flags += [False] * (sys.maxunicode - 127)
    else:
        categories = map(unicodedata.category, map(chr, range(sys.maxunicode + 1)))
        flags = [name in (category, category[0]) and category != "Cn" for category in categories]
    if not any(flags):
        raise ValueError(rf"Unknown class {token}. Use a POSIX class, or a Unicode category such as \p{{Lu}}.")
    ranges, start = [], 0
    for is_member, run in itertools.groupby(flags):
        stop = start + len(list(run))
        ranges += [rf"\U{start:08x}-\U{stop - 1:08x}"] * (is_member != is_negated)
        start = stop
    return "".join(ranges)


def replacer(pattern: str, rewrite: str, everywhere: bool) -> Callable[[str], str]:
    """The function that rewrites the matches in one string."""
    regex = compiled(pattern)
    for escaped in re.findall(r"\\(.?)", rewrite, re.DOTALL):
        if escaped not in ("\\", *"0123456789"[: regex.groups + 1]):
            raise ValueError(
                f"The rewrite {rewrite!r} may have after a backslash only another, or the number of one of the "
                f"pattern's {regex.groups} groups."
            )
    template = re.sub(r"\\(.)", lambda found: found[0] if found[1] == "\\" else rf"\g<{found[1]}>", rewrite)

    def replace(text: str) -> str:
        end = -1

        def rewritten(match: re.Match[str]) -> str:
            """RE2 passes over an empty match that touches the match before it."""
            nonlocal end
            touches, end = match.end() == end, match.end()
            return "" if touches else match.expand(template) if "\\" in template else template

        return regex.sub(rewritten, text, 0 if everywhere else 1)

    return replace
