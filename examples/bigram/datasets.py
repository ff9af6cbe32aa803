"""Public data sets for `train --dataset`."""

from __future__ import annotations

import json

from minitorch._download import cache_folder, download

from .._tables import Examples

__all__ = ["CLINC150_CREDIT", "clinc150"]

CLINC150_CREDIT = "CLINC150 is by Larson et al., EMNLP 2019, under CC BY 3.0."
_URL = "https://raw.githubusercontent.com/clinc/oos-eval/828f8093932c8fe6ca7936c3d2e52903b1c523de/data/data_full.json"
_SHA256 = "36923c3705a59e08fe9c3883d8bc2dd966ef93e22cb78ac41171782a698d56e0"


def clinc150(progress: bool = True) -> dict[str, Examples]:
    """Assistant queries with 150 intents: the official in-scope `train`, `val` and `test` splits."""
    path = download([_URL], cache_folder() / "clinc150" / "data_full.json", _SHA256, progress=progress)
    splits = json.loads(path.read_bytes())
    return {
        name: Examples([text.strip() for text, _ in splits[name]], [label for _, label in splits[name]])
        for name in ("train", "val", "test")
    }
