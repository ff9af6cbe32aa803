"""JSON Lines and JSON arrays, a record at a time."""

from __future__ import annotations

import itertools
import json
import re
from collections.abc import Iterator

from .cells import Listed, TypedCells
from .names import TEXT_NAMES, positions_of
from .source import Row, Source, check_length

__all__ = ["recognises", "rows_of"]


class _Decimal(float):
    """A number that prints as it was written, so that the label 1.10 is not 1.1."""

    def __init__(self, spelling: str) -> None:
        self.spelling = spelling

    def __str__(self) -> str:
        return self.spelling


_DECODER = json.JSONDecoder(parse_float=_Decimal, parse_constant=lambda _: None)
_FILLER = r"(?:[\s,]|(?:```|//|#).*\n)*+"  # between records: commas, and whole lines of comment or code fence
_BETWEEN = re.compile(_FILLER)
_ARRAY_OF_RECORDS = re.compile(_FILLER + r"\[(?=\s*[\[\]{])")
_HALF_CHARACTER = re.compile("[\ud800-\udfff]")  # left by a program that cut an emoji in two

_Record = tuple[int, object]


def recognises(start: str) -> bool:
    """Whether a file that starts so is JSON, and not a table whose first text is `[music]` or `{name}`."""
    return bool(re.match(_FILLER + r'(\[\s*)?(\{\s*["}]|\[\s*("|\]\s*$|-?[\d.]+\s*,\s*"))', start))


def rows_of(source: Source, all_keys: bool) -> tuple[Iterator[Row], bool]:
    """The records as rows, and whether the first row is a header made from the keys of the first records, or all."""
    records = _records(source)
    sample = list(itertools.islice(records, 1000))
    if wrapped := len(sample) == 1:
        sample = _unwrapped(*sample[0])
    keyed = _records(source) if all_keys and len(sample) == 1000 and not wrapped else sample
    keys = list(dict.fromkeys(key for _, record in keyed if isinstance(record, dict) for key in _flattened(record)))
    rows = ((number, _cells(record, keys, number)) for number, record in itertools.chain(sample, records))
    return (itertools.chain([(0, keys)], rows), True) if keys else (rows, False)


def _records(source: Source) -> Iterator[_Record]:
    """The values of the file, or of the array that it consists of, each with its line."""
    chunks = itertools.chain(source.chunks(), "\n")
    text = next(chunks)
    opening = _ARRAY_OF_RECORDS.match(text)
    in_array, position = bool(opening), opening.end() if opening else 0
    number, counted = 1, 0
    while True:
        if gap := _BETWEEN.match(text, position):
            position = gap.end()
        number, counted = number + text.count("\n", counted, position), position
        if in_array and text.startswith("]", position):
            in_array, position = False, position + 1
            continue
        try:
            record, position = _DECODER.raw_decode(text, position)
        except RecursionError:
            raise ValueError(f"line {number} is nested too deeply to be a labelled text.") from None
        except json.JSONDecodeError as error:
            at_the_end = error.msg.startswith("Unterminated") or error.pos > len(text) - 16
            if at_the_end and (chunk := next(chunks, None)) is not None:
                check_length(len(text) - position, number)
                text, position, counted = text[position:] + chunk, 0, 0
            elif position < len(text):
                line = number + text.count("\n", position, error.pos)
                raise ValueError(f"line {line} is not valid JSON: {error.msg.removesuffix(' at')}.") from None
            elif in_array:
                raise ValueError("its JSON array never closes, so the file may be cut short.") from None
            else:
                return
        else:
            check_length(position - counted, number)
            yield number, record


def _unwrapped(number: int, value: object) -> list[_Record]:
    """The records in a file that is one value: a list of texts, `{"data": [records]}`, or pandas' columns."""
    if isinstance(value, list) and all(isinstance(text, str) for text in value):
        return list(enumerate(value, 1))
    if not isinstance(value, dict) or positions_of(TEXT_NAMES[:1], [k for k, v in value.items() if isinstance(v, str)]):
        return [(number, value)]
    lists = {key: list(part.values()) if isinstance(part, dict) else part for key, part in value.items()}
    lists = {key: part for key, part in lists.items() if isinstance(part, list) and part}
    tables = [key for key, part in lists.items() if all(isinstance(record, dict | list) for record in part)]
    if len(tables) > 1:
        raise ValueError(f"it holds several lists of records ({', '.join(tables)}). Save one as a file of its own.")
    if tables:
        return list(enumerate(lists[tables[0]], 1))
    lengths = set(map(len, lists.values()))
    if len(lists) == len(value) and len(lengths) == 1 and (lengths != {1} or len(value) > 1):
        return list(enumerate((dict(zip(lists, record)) for record in zip(*lists.values())), 1))
    return [(number, value)]


def _flattened(record: dict[str, object], prefix: str = "") -> dict[str, object]:
    """The values of nested objects under keys such as `data.text`."""
    flat = {}
    for key, value in record.items():
        if isinstance(value, dict):
            flat.update(_flattened(value, f"{prefix}{key}."))
        else:
            flat[prefix + key] = value
    return flat


def _cells(record: object, keys: list[str], number: int) -> list[str]:
    if keys and isinstance(record, dict):
        values = list(map(_flattened(record).get, keys))
        return TypedCells(map(_cell, values), values, record)
    if not keys and isinstance(record, list):
        return TypedCells(map(_cell, record), record)
    if not keys and isinstance(record, str):
        return [_cell(record)]
    if record is None or record == {}:
        return []
    raise ValueError(f'line {number} is not a record like {{"text": "...", "label": "..."}}.')


def _cell(value: object) -> str:
    if isinstance(value, str):
        value = value.replace("\r\n", "\n").replace("\r", "\n")  # as in the other forms
        return value if value.isascii() else _HALF_CHARACTER.sub("\ufffd", value).replace("\ufeff", "")
    if isinstance(value, list):
        return Listed(list(map(_cell, value)))
    return "" if value is None else json.dumps(value) if isinstance(value, bool | dict) else str(value)
