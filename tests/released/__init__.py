"""A folder for each release, with its public names and the files that it stored, and the programs that made them.

The folders must never be written again. `python -m tests.released.record NAME` adds one for a new release.
"""

import importlib
import inspect
import json
import subprocess
import sys
from pathlib import Path

import minitorch
from minitorch import nn, optim

HERE = Path(__file__).parent
BIGRAM = [sys.executable, "-m", "minitorch.examples.bigram"]
TRAIN = ["train", str(HERE / "queries.tsv"), "--out=model", "--epochs=400", "--dimensions=8", "--buckets=4096"]
TEXTS = ["play something loud", "is snow expected", "zzz unseen", ""]

_MARKS = {"VAR_POSITIONAL": "*", "VAR_KEYWORD": "**", "KEYWORD_ONLY": ":", "POSITIONAL_ONLY": "/"}


def resolve(path):
    """What a dotted name stands for, importing modules on the way."""
    found, parts = minitorch, path.split(".")
    for depth, part in enumerate(parts[1:], 2):
        found = getattr(found, part) if hasattr(found, part) else importlib.import_module(".".join(parts[:depth]))
    return found


def parameters(thing):
    """A word for each: `name`, `/positional`, `:keyword`, `*args` or `**kwargs`, with `=` if it has a default."""
    try:
        found = inspect.signature(thing).parameters.values()
    except (TypeError, ValueError):
        return None
    return " ".join(_MARKS.get(p.kind.name, "") + p.name + "=" * (p.default is not p.empty) for p in found)


def new_training():
    """A model, its optimizer and a schedule."""
    minitorch.manual_seed(0)
    model = nn.Sequential(
        nn.Conv1d(2, 4, 3),
        nn.BatchNorm1d(4),
        nn.GELU(),
        nn.Dropout(0.2),
        nn.TransformerEncoderLayer(4, 2, 8, batch_first=True),
        nn.LSTM(4, 3, batch_first=True),
    )
    optimizer = optim.AdamW(model.parameters(), 0.01, eps=1e-4)
    return model, optimizer, optim.lr_scheduler.CosineAnnealingLR(optimizer, 10)


def three_losses(model, optimizer, schedule):
    losses = []
    for _ in range(3):
        optimizer.zero_grad()
        loss = (model(minitorch.randn(5, 2, 6))[0] - 1).square().mean()
        loss.backward()
        optimizer.step()
        schedule.step()
        losses.append(loss.item())
    return losses


def assorted_values():
    x, rows = minitorch.arange(6.0).view(2, 3), minitorch.ragged.constant([[1.0, 2.0], [], [3.0]])
    words = minitorch.tensor(["é", "b"])
    return [x, x.t()[1], nn.Parameter(x + 1), rows, rows.to_sparse(), words, x.shape, x.dtype, x.device]


def predictions(model):
    command, lines = [*BIGRAM, "predict", model, "--top", "2", "--json"], "\n".join(TEXTS) + "\n"
    return [json.loads(line) for line in subprocess.check_output(command, input=lines, text=True).splitlines()]
