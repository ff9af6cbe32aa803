"""Five jobs on ragged text, timed under TensorFlow and under `minitorch.tf`, each in a process of its own.

    python benchmarks/ragged_speed.py --tensorflow PYTHON [--text FILE] [--rows 60000]

PYTHON is an interpreter that has `tensorflow-cpu`. FILE has a sentence on each line, before any tab; without it the
sentences are made up, of words as unevenly common as a language's. Exits with status 1 if a figure is under its limit.
"""

from __future__ import annotations

import argparse
import importlib
import importlib.util
import itertools
import json
import os
import statistics
import subprocess
import sys
import timeit
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

BUCKETS = 2**14
LEAST_MEAN = 2.0  # times TensorFlow's speed, as the geometric mean of the jobs
LEAST_EACH = {"NumPy": 0.6, "Numba": 1.0}


def sentences(path: Path | None, count: int) -> list[str]:
    if path is not None:
        lines = [line.partition("\t")[0] for line in path.read_text(encoding="utf-8").splitlines()]
        return list(itertools.islice(itertools.cycle(lines), count))
    random = np.random.default_rng(0)
    words = ["".join(map(chr, random.integers(97, 123, size))) for size in random.integers(2, 9, 5000)]
    return [
        " ".join(words[rank % len(words)] for rank in random.zipf(1.3, length))
        for length in random.binomial(28, 0.3, count)
    ]


def jobs(tf: Any, texts: list[str]) -> dict[str, Callable[[], object]]:
    """The steps of a classifier that averages the embeddings of hashed words and word pairs."""

    def hashed() -> tuple[Any, Any]:
        words = tf.strings.split(texts)
        edge = tf.fill([len(texts), 1], "#")
        framed = tf.concat([edge, words, edge], 1)
        pairs = tf.strings.join([framed[:, :-1], framed[:, 1:]], "+")
        return tf.strings.to_hash_bucket_fast(words, BUCKETS), tf.strings.to_hash_bucket_fast(pairs, BUCKETS)

    word_ids, pair_ids = hashed()
    lists = [text.split() for text in texts]
    embeddings = tf.Variable(np.random.default_rng(0).standard_normal((BUCKETS, 16), np.float32))

    def gradient() -> object:
        with tf.GradientTape() as tape:
            found = [tf.ragged.map_flat_values(tf.nn.embedding_lookup, embeddings, x) for x in (word_ids, pair_ids)]
            total = tf.reduce_sum(tf.reduce_mean(tf.concat(found, 1), 1))
        return tf.convert_to_tensor(tape.gradient(total, embeddings))

    return {
        "from lists": lambda: tf.ragged.constant(lists),
        "split, pair and hash": hashed,
        "slice and join": lambda: tf.concat([word_ids[:, -3:], pair_ids[:, 1:]], 1),
        "pad": pair_ids.to_tensor,
        "mean and gradient": gradient,
    }


def seconds(python: str, module: str, **environment: str) -> dict[str, float]:
    command = [python, __file__, *sys.argv[1:], "--measure", module]
    output = subprocess.run(command, env=os.environ | environment, stdout=subprocess.PIPE, check=True).stdout
    return json.loads(output)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--tensorflow", required=True, metavar="PYTHON")
    parser.add_argument("--text", type=Path, metavar="FILE")
    parser.add_argument("--rows", type=int, default=60_000)
    parser.add_argument("--repeat", type=int, default=5, help="each job's time is the best of this many")
    parser.add_argument("--measure", help=argparse.SUPPRESS)
    options = parser.parse_args()
    if options.measure:
        work = jobs(importlib.import_module(options.measure), sentences(options.text, options.rows))
        best = {name: min(timeit.repeat(job, number=1, repeat=options.repeat)) for name, job in work.items()}
        print(json.dumps(best))
        return 0

    theirs = seconds(options.tensorflow, "tensorflow", TF_CPP_MIN_LOG_LEVEL="3")
    is_under = False
    for kernels in ("NumPy", "Numba") if importlib.util.find_spec("numba") else ("NumPy",):
        ours = seconds(sys.executable, "minitorch.tf", MINITORCH_FAST="0" if kernels == "NumPy" else "")
        speeds = {name: theirs[name] / ours[name] for name in theirs}
        mean = statistics.geometric_mean(speeds.values())
        print(f"{kernels + ' kernels':22} {'TensorFlow, ms':>15} {'minitorch, ms':>15} {'speed':>7}")
        for name, speed in speeds.items():
            print(f"{name:22} {theirs[name] * 1000:15.1f} {ours[name] * 1000:15.1f} {speed:7.2f}")
        print(f"{'geometric mean':54} {mean:7.2f}\n")
        is_under |= mean < LEAST_MEAN or min(speeds.values()) < LEAST_EACH[kernels]
    return int(is_under)


if __name__ == "__main__":
    sys.exit(main())
