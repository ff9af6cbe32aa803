"""The bigram classifier beside fastText and a linear SVM.

    python benchmarks/classifier.py FOLDER [--only NAME ...] [--tune] [--rounds N]

FOLDER holds train.tsv, val.tsv and test.tsv, each with the header `text<TAB>label`. Times and peak memory are of the
whole training process, which ends by saving its model. The rivals need fasttext-wheel and scikit-learn.
"""

import argparse
import itertools
import json
import os
import pickle
import random
import re
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

FASTTEXT = {"lr": 1.0, "epoch": 25, "minn": 3, "maxn": 4}  # the best known on CLINC150


def read(path):
    rows = (line.rsplit("\t", 1) for line in path.read_text(encoding="utf-8").split("\n")[1:] if line)
    return [(re.findall(r"\w+|[^\w\s]", text.lower()), label) for text, label in rows]


class FastText:
    def train(self, data, model, settings):
        import fasttext

        lines = [f"__label__{label} {' '.join(words)}\n" for words, label in data]
        random.Random(0).shuffle(lines)
        model.with_suffix(".txt").write_text("".join(lines), encoding="utf-8")
        fixed = {"dim": 64, "wordNgrams": 2, "bucket": 2**18, "thread": os.cpu_count(), "verbose": 0}
        fasttext.train_supervised(str(model.with_suffix(".txt")), **fixed, **settings).save_model(str(model))

    def predict(self, sentences, model):
        import fasttext

        found, _ = fasttext.load_model(str(model)).predict([" ".join(words) for words in sentences])
        return [labels[0].removeprefix("__label__") for labels in found]


class SVM:
    """On TF-IDF of words, bigrams and character 3- and 4-grams."""

    def train(self, data, model, settings):
        from sklearn.feature_extraction.text import TfidfVectorizer
        from sklearn.pipeline import make_pipeline, make_union
        from sklearn.svm import LinearSVC

        words = TfidfVectorizer(ngram_range=(1, 2), token_pattern=r"\S+")
        features = make_union(words, TfidfVectorizer(analyzer="char_wb", ngram_range=(3, 4)))
        fitted = make_pipeline(features, LinearSVC()).fit([" ".join(x) for x, _ in data], [label for _, label in data])
        model.write_bytes(pickle.dumps(fitted))

    def predict(self, sentences, model):
        return pickle.loads(model.read_bytes()).predict([" ".join(words) for words in sentences])


RIVALS = {"fasttext": FastText(), "svm": SVM()}
OURS = {"minitorch": [], "minitorch-words": ["--no-char-ngrams"]}
BIGRAM = [sys.executable, "-m", "minitorch.examples.bigram"]


def accuracy(name, model, file):
    if name in OURS:
        return float(subprocess.check_output([*BIGRAM, "test", model, file], text=True).split()[-1])
    sentences, labels = zip(*read(file))
    return statistics.fmean(guess == label for guess, label in zip(RIVALS[name].predict(sentences, model), labels))


def tuned_fasttext(folder, model):
    """The best of a grid, on val.tsv."""

    def merit(settings):
        RIVALS["fasttext"].train(read(folder / "train.tsv"), model, settings)
        return accuracy("fasttext", model, folder / "val.tsv")

    grid = itertools.product((0.1, 0.5, 1.0), (5, 25), ((0, 0), (1, 3), (2, 4), (3, 4)))
    return max(({"lr": lr, "epoch": epoch, "minn": low, "maxn": high} for lr, epoch, (low, high) in grid), key=merit)


def measured(command):
    """The seconds and the peak megabytes of a process."""
    start, process = time.perf_counter(), subprocess.Popen(command)
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"{command} failed")
    return time.perf_counter() - start, usage.ru_maxrss / (1e6 if sys.platform == "darwin" else 1e6 / 1024)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--only", nargs="+", choices=[*OURS, *RIVALS], default=[*OURS, *RIVALS])
    parser.add_argument("--rounds", type=int, default=1, help="report the median of this many")
    parser.add_argument("--tune", action="store_true", help="only print fastText's best settings on val.tsv")
    parser.add_argument("--fasttext", type=json.loads, default=FASTTEXT, help="its settings, as --tune prints them")
    parser.add_argument("--train", type=Path, help=argparse.SUPPRESS)
    args = parser.parse_args()
    file = args.folder / "train.tsv"
    if args.train:
        return RIVALS[args.train.name].train(read(file), args.train, args.fasttext)
    with tempfile.TemporaryDirectory() as scratch:
        models = {name: Path(scratch, name) for name in args.only}
        if args.tune:
            return print(json.dumps(tuned_fasttext(args.folder, Path(scratch, "tuned"))))
        commands = [
            [*BIGRAM, "train", file, "--valid", args.folder / "val.tsv", "--out", model, "--quiet", *OURS[name]]
            if name in OURS
            else [sys.executable, __file__, args.folder, "--train", model, "--fasttext", json.dumps(args.fasttext)]
            for name, model in models.items()
        ]
        rounds = [[measured(command) for command in commands] for _ in range(args.rounds)]
        print(f"{'':16} accuracy  seconds  peak MB  file MB")
        for (name, model), runs in zip(models.items(), zip(*rounds)):
            seconds, peak = map(statistics.median, zip(*runs))
            right = accuracy(name, model, args.folder / "test.tsv")
            print(f"{name:16} {right:8.4f} {seconds:8.1f} {peak:8.0f} {model.stat().st_size / 1e6:8.1f}")
    return None


if __name__ == "__main__":
    main()
