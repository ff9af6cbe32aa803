"""Arrays as text, laid out character for character as PyTorch prints its tensors.

Printing has three steps: choose the values to show, spell them all in one notation so that they
line up, and arrange the spelled values in brackets and lines.
"""

from __future__ import annotations

import math
import operator
import sys
from collections.abc import Sequence
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

if TYPE_CHECKING:
    from numpy.typing import NDArray

__all__ = ["needs_size_suffix", "render", "set_printoptions"]


class _Options(NamedTuple):
    precision: int = 4
    threshold: float = 1000
    edgeitems: int = 3
    linewidth: float = 80
    sci_mode: bool | None = None


_PROFILES = {
    "default": _Options(),
    "short": _Options(precision=2, edgeitems=2),
    "full": _Options(threshold=math.inf),
}
_options = _PROFILES["default"]


def set_printoptions(
    precision: int | None = None,
    threshold: float | None = None,
    edgeitems: int | None = None,
    linewidth: float | None = None,
    profile: str | None = None,
    sci_mode: bool | None = None,
) -> None:
    """Change how tensors print. An option left out keeps its value, except for `sci_mode`.

    - `precision`: digits after the decimal point; 4 at first.
    - `threshold`: a tensor with more elements than this is summarised; 1000 at first.
    - `edgeitems`: items that a summary keeps at each end of a dimension; 3 at first.
    - `linewidth`: characters on a line before it wraps; 80 at first.
    - `profile`: "default", "short" or "full": a set of all the options, which the other arguments amend.
    - `sci_mode`: always (True) or never (False) use scientific notation. With None the values decide.
    """
    global _options
    if profile is not None and profile not in _PROFILES:
        raise ValueError(f"Unknown print profile {profile!r}. Choose from {list(_PROFILES)}.")
    for name, count in [("precision", precision), ("edgeitems", edgeitems)]:
        if count is not None and operator.index(count) < 0:
            raise ValueError(f"The print option {name} cannot be negative, but got {count}.")
    base = _options if profile is None else _PROFILES[profile]
    _options = _Options(
        precision=base.precision if precision is None else precision,
        threshold=base.threshold if threshold is None else threshold,
        edgeitems=base.edgeitems if edgeitems is None else edgeitems,
        linewidth=base.linewidth if linewidth is None else linewidth,
        sci_mode=sci_mode,
    )


def render(array: NDArray[np.generic], prefix: str, suffixes: Sequence[str]) -> str:
    """The text `prefix[values], suffix, suffix)`, with later lines indented to clear the prefix.

    >>> print(render(np.array([[1.5, 2], [3, 40]]), "tensor(", ["dtype=torch.float64"]))
    tensor([[ 1.5000,  2.0000],
            [ 3.0000, 40.0000]], dtype=torch.float64)
    """
    text = prefix + (_body(array, len(prefix)) if array.size else "[]")
    # PyTorch stops two columns short on the line where the values end, but not on lines after it.
    limit = _options.linewidth - 2
    for suffix in suffixes:
        last_line = text.rpartition("\n")[2]
        if len(f"{last_line}, {suffix}") <= limit:
            text += ", " + suffix
        else:
            text += ",\n" + " " * len(prefix) + suffix
            limit = _options.linewidth
    return text + ")"


def needs_size_suffix(array: NDArray[np.generic]) -> bool:
    """Whether PyTorch adds `size=`, which it does where the brackets may not show the shape."""
    return array.ndim != 1 if array.size == 0 else _options.edgeitems == 0


def _body(array: NDArray[np.generic], indent: int) -> str:
    edge = _options.edgeitems
    shortened = [array.size > _options.threshold and length > 2 * edge for length in array.shape]
    if any(shortened):
        kept = [
            np.r_[:edge, length - edge : length] if is_shortened else np.arange(length)
            for length, is_shortened in zip(array.shape, shortened)
        ]
        array = array[np.ix_(*kept)]
    words, width = _spell(array.ravel())

    # Built from the inside out: each pass brackets the last remaining dimension.
    for axis in reversed(range(array.ndim)):
        length, depth = array.shape[axis], indent + axis
        is_row = axis == array.ndim - 1
        per_line = _items_per_line(width, depth) if is_row else 1
        line_break = "," + "\n" * max(1, array.ndim - 1 - axis) + " " * (depth + 1)
        gap = [" ..." if is_row and edge else "..."] if shortened[axis] else []
        groups = (words[i * length : (i + 1) * length] for i in range(math.prod(array.shape[:axis])))
        words = [_bracket(group[:edge] + gap + group[edge:], per_line, line_break) for group in groups]
    return words[0]


def _items_per_line(width: int, indent: int) -> int:
    room = int(min(_options.linewidth, sys.maxsize)) - indent  # the line width may be infinite
    return max(1, room // (width + len(", ")))


def _bracket(items: list[str], per_line: int, line_break: str) -> str:
    lines = (", ".join(items[start : start + per_line]) for start in range(0, len(items), per_line))
    return f"[{line_break.join(lines)}]"


class _Spelling(NamedTuple):
    words: list[str]
    width: int  # of a column; some words, such as "-inf", may stick out of it


def _spell(values: NDArray[np.generic]) -> _Spelling:
    if values.dtype.kind == "c":
        real, imaginary = _spell(values.real), _spell(values.imag)
        tails = [word.lstrip() for word in imaginary.words]
        words = [f"{head}{'' if tail[0] == '-' else '+'}{tail}j" for head, tail in zip(real.words, tails)]
        return _Spelling(words, real.width + imaginary.width + 1)
    if values.dtype.kind in "OU":
        # Padding would only hide short strings among long ones.
        words = [repr(str(value)) for value in values.tolist()]
        return _Spelling(words, max(map(len, words), default=1))
    if values.dtype.kind in "biu":
        words = [str(value) for value in values.tolist()]
        return _align(words, measured=words)
    return _spell_floats(values.astype(np.float64).tolist())


def _spell_floats(values: list[float]) -> _Spelling:
    """Zeros, infinities and NaNs have no say in the notation or in the width."""
    ordinary = [value for value in values if value and math.isfinite(value)]
    notation = _notation([abs(value) for value in ordinary])
    return _align(
        [format(value, notation) for value in values],
        measured=[format(value, notation) for value in ordinary],
    )


def _notation(magnitudes: list[float]) -> str:
    """The format for all values: `1.0000e+09` if they are extreme or far apart, else `1.5000` or `1.`."""
    whole = "#.0f"
    if not magnitudes:
        return whole
    scientific = _options.sci_mode
    if scientific is None:
        smallest, largest = min(magnitudes), max(magnitudes)
        scientific = smallest < 1e-4 or largest > 1e8 or largest / smallest > 1000
    if scientific:
        return f".{_options.precision}e"
    return whole if all(value.is_integer() for value in magnitudes) else f".{_options.precision}f"


def _align(words: list[str], measured: list[str]) -> _Spelling:
    width = max(map(len, measured), default=1)
    return _Spelling([word.rjust(width) for word in words], width)
