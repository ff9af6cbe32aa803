"""How the bigram classifier's memory and time grow with the number of rows.

    python benchmarks/classifier_scale.py FILE {memory,time} [--rows N]

The rows are drawn from the labelled FILE, and each gains two made-up words, so that the vocabulary keeps growing as a
real corpus's does. `memory` is the peak of `train --epochs 1`. `time` compares an epoch with that of a tenth as many.
"""

import argparse
import random
import string
import tempfile
import time
from pathlib import Path

from classifier import BIGRAM, measured

from minitorch.examples.bigram import Features, Training
from minitorch.examples.bigram.files import read_examples
from minitorch.examples.bigram.fitting import start_run
from minitorch.examples.bigram.inputs import as_pairs, names_in


def grown(file, count):
    examples, stream = read_examples(file), random.Random(0)
    words = ["".join(stream.choices(string.ascii_lowercase, k=6)) for _ in range(count // 5)]
    for text, label in stream.choices(list(zip(examples.texts, examples.labels)), k=count):
        yield f"{text} {stream.choice(words)} {stream.choice(words)}", label


def show_memory(file, count):
    with tempfile.TemporaryDirectory() as scratch:
        table, model = Path(scratch, "rows.tsv"), Path(scratch, "model")
        with table.open("w", encoding="utf-8") as out:
            out.writelines(f"{text}\t{label}\n" for text, label in grown(file, count))
        seconds, peak = measured([*BIGRAM, "train", table, "--out", model, "--epochs", "1", "--quiet"])
        print(f"{count:,} rows: {seconds:.0f} s, peak {peak:.0f} MB, file {model.stat().st_size / 1e6:.0f} MB")


def trainer_for(file, count):
    pairs = as_pairs(*zip(*grown(file, count)))
    return start_run(pairs, [], names_in(pairs), Features(), Training(), "cpu").trainer


def epoch_seconds(trainer):
    start = time.perf_counter()
    trainer.run_epoch(0, lambda: None)
    return time.perf_counter() - start


def show_time(file, count):
    few, many = trainer_for(file, count // 10), trainer_for(file, count)
    epoch_seconds(few)  # loads the compiled kernels, which would flatter the ratio
    before, large, after = (epoch_seconds(trainer) for trainer in (few, many, few))
    small = (before + after) / 2
    print(f"an epoch of {count // 10:,} rows: {small:.2f} s, of {count:,}: {large:.2f} s, {large / small:.1f} times")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("file", type=Path)
    parser.add_argument("measure", choices=["memory", "time"])
    parser.add_argument("--rows", type=int, default=1_000_000)
    args = parser.parse_args()
    {"memory": show_memory, "time": show_time}[args.measure](args.file, args.rows)
