"""The classifier's two kinds of file: a model, and an unfinished training. Both are checkpoints."""

from __future__ import annotations

import os
from collections.abc import Mapping
from typing import Any, TypeAlias

import minitorch
from minitorch.serialization import CheckpointError

FORMAT_VERSION = 2
MODEL, TRAINING = "model", "training checkpoint"

Path: TypeAlias = str | os.PathLike[str]


def write(path: Path, kind: str, contents: Mapping[str, object], version: int = FORMAT_VERSION) -> None:
    """If this fails, a file already at `path` stays whole."""
    minitorch.save({"format": f"bigram {kind}", "version": version, **contents}, path)


def read(path: Path, kind: str) -> dict[str, Any]:
    """The contents of a file, which must be of `kind` and of a version that is known here."""
    try:
        contents = minitorch.load(path, map_location="cpu", weights_only=True)
    except CheckpointError as error:
        raise ValueError(f"{path} is damaged, or not a bigram {kind}. {str(error).partition('. ')[0]}.") from error
    if not isinstance(contents, dict) or contents.get("format") != f"bigram {kind}":
        raise ValueError(f"{path} is a checkpoint, but not a bigram {kind}.")
    if contents.get("version") not in range(1, FORMAT_VERSION + 1):
        raise ValueError(f"{path} has format version {contents.get('version')}, which needs a newer minitorch.")
    return contents
