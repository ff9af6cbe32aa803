"""What CuPy's functions and methods accept. `python tests/stand_in/signatures.py` records it from the real package.

A line holds a name and then its parameters. Those after `*` are keyword-only, and `...` is any number of arguments.
A ufunc's line holds the kinds of number for which it has a loop.
"""

import inspect
import re
from pathlib import Path

import numpy as np

RECORD = Path(__file__).with_suffix(".txt")
KNOWN = {
    name: words
    for name, *words in map(str.split, RECORD.read_text().splitlines())
    if "." in name or name in np.__all__  # names come and go in NumPy's releases
}
UFUNC_KEYWORDS = {"out", "dtype", "casting"}


class Refused(BaseException):
    """CuPy would not do this. It is no `Exception`, so that nothing mistakes it for an error that a test expects."""


def check(name, count=0, keywords=()):
    """Refuse a call with `count` positional arguments and these keywords, unless CuPy would take it."""
    if name not in KNOWN:
        raise Refused(f"CuPy has no {name}")
    words = KNOWN[name]
    if words[:1] == ["ufunc"]:
        words = UFUNC_KEYWORDS
    elif "..." not in words and count > (words.index("*") if "*" in words else len(words)):
        raise Refused(f"CuPy's {name} does not take {count} positional arguments")
    if unknown := [keyword for keyword in keywords if keyword not in words]:
        raise Refused(f"CuPy's {name} has no keyword {unknown[0]}")


def _parameters(function):
    """The words for a function. Compiled ones have their signature only in the first line of their docstring."""
    try:
        text = str(inspect.signature(function))
    except (ValueError, TypeError):
        text = (function.__doc__ or "").strip()
    listed = re.match(r"[\w.]*\((.*?)\)(?: ->.*)?$", text, re.MULTILINE)
    parts = re.sub(r"\(.*?\)|\[.*?\]", "", listed[1]).split(",") if listed else ["*args"]
    names = [part.partition("=")[0].partition(":")[0].split()[-1] for part in parts if part.strip()]
    names = [name for name in names if name not in ("self", "/") and not name.startswith("**")]
    return ["..." if name[0] == "*" and name != "*" else name for name in names]


def describe(cupy):
    """The record for the real package."""
    found = {}
    for prefix, ours, theirs in [("", np, cupy), ("linalg.", np.linalg, cupy.linalg), ("fft.", np.fft, cupy.fft)]:
        for name in ours.__all__:
            function = getattr(theirs, name, None)
            if isinstance(function, cupy.ufunc):
                kinds = {np.dtype(loop[0]).kind for loop in function.types if loop[0] in np.typecodes["All"]}
                found[name] = ["ufunc", *sorted(kinds - {"V"})]
            elif callable(function) and not isinstance(function, type) and function is not getattr(ours, name):
                found[prefix + name] = _parameters(function)
    found["matmul"] = ["x1", "x2", "out", "*", "dtype", "casting"]  # a generalised ufunc, which takes `**kwargs`
    found["einsum"] = ["...", "dtype", "optimize"]
    for name in dir(cupy.ndarray):
        if name[0] != "_" and hasattr(np.ndarray, name) and callable(method := getattr(cupy.ndarray, name)):
            found[f"ndarray.{name}"] = _parameters(method)
    return dict(sorted(found.items()))


if __name__ == "__main__":
    import cupy

    RECORD.write_text("".join(" ".join([name, *words]) + "\n" for name, words in describe(cupy).items()))
