"""What runs without arguments: the pipeline stage by stage, then training on the bundled queries.

The queries were written and labelled by a language model.
"""

from __future__ import annotations

import pathlib

import minitorch
from minitorch import nn, ragged, strings

from .._tables import read_examples
from .features import Features, bigrams_of
from .fitting import fit

QUERIES = ["Who is Dan Smith", "Pause", "Will it rain later today"]
UNSEEN = [
    "wake me at half past six",
    "do I need an umbrella tomorrow?",
    "put on some jazz",
    "how do I get to the airport",
]


def show_stages() -> None:
    minitorch.manual_seed(0)
    features = Features(buckets=1024)
    words = strings.split(QUERIES)
    bigrams = bigrams_of(words)
    word_ids, bigram_ids = features.hashed(words), features.hashed(bigrams)
    table = minitorch.truncated_normal((features.buckets, 4), std=0.5)
    vectors = [ragged.map_flat_values(nn.functional.embedding, ids, table) for ids in (word_ids, bigram_ids)]
    stages = {
        "1. Words, a ragged tensor": words,
        "2. Bigrams, with # at both ends": bigrams,
        "3. The words, hashed into 1024 buckets": word_ids,
        "4. The bigrams, hashed into the same buckets": bigram_ids,
        "5. Each sentence as the mean of its words' and bigrams' vectors": ragged.cat(vectors, dim=1).mean(dim=1),
    }
    for title, stage in stages.items():
        print(f"{title}\n{stage}\n", flush=True)


def run() -> None:
    show_stages()
    examples = read_examples(pathlib.Path(__file__).with_name("queries.tsv"))
    texts, labels = examples.texts, examples.labels
    held_texts, held_labels = texts[::5], labels[::5]
    del texts[::5], labels[::5]
    print(f"Training on {len(texts)} model-labelled queries with {len(set(labels))} intents", flush=True)
    classifier = fit(texts, labels)
    print(f"\nHeld-out accuracy on {len(held_texts)} more: {classifier.accuracy(held_texts, held_labels):.1%}\n")
    for text, probabilities in zip(UNSEEN, classifier.probabilities(UNSEEN)):
        print(f"{text:34} {classifier.labels[int(probabilities.argmax())]:12} {probabilities.max():.2f}")
