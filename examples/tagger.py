"""Tag the words of travel requests with a Transformer, with no padding and no mask.

The same city may be where a trip starts, where it ends or a stop on the way, so a word's tag depends on those around
it. The requests are made up from a few phrases. Each batch is a ragged tensor from the loader to the loss.
"""

from __future__ import annotations

import random
from collections.abc import Sequence

from tqdm import trange

import minitorch
from minitorch import RaggedTensor, Tensor, nn, optim, ragged, strings
from minitorch.utils.data import DataLoader, ragged_collate

from ._command import Parser

CITIES = ["paris", "oslo", "lima", "cairo", "new york", "buenos aires", "cape town", "rio de janeiro"]
DAYS = ["monday", "friday", "sunday", "new year"]
OPENINGS = ["fly me", "i need a ticket", "find the cheapest train", "could you please book two seats"]
# For each tag, the words that lead up to it, and the words that get it.
SLOTS = {
    "origin": (["from", "leaving", "out of"], CITIES),
    "destination": (["to", "bound for", "arriving in"], CITIES),
    "stop": (["via", "with a night in"], CITIES),
    "day": (["on", "no later than"], DAYS),
}
TAGS = ["", *SLOTS]
BUCKETS, LONGEST = 1024, 32


def make_request(chance: random.Random) -> tuple[list[str], list[int]]:
    """Its words, and the number of each word's tag."""
    phrases = [(chance.choice(OPENINGS), "")]
    for tag in chance.sample(list(SLOTS), chance.randint(1, len(SLOTS))):
        leads, fillers = SLOTS[tag]
        phrases += [(chance.choice(leads), ""), (chance.choice(fillers), tag)]
    tagged = [(word, TAGS.index(tag)) for phrase, tag in phrases for word in phrase.split()]
    return [word for word, _ in tagged], [tag for _, tag in tagged]


class Tagger(nn.Module):
    """Scores of (requests, None, tags), from words of (requests, None)."""

    def __init__(self, width: int = 32) -> None:
        super().__init__()
        self.words = nn.Embedding(BUCKETS, width)
        self.places = nn.Embedding(LONGEST, width)
        self.encoder = nn.TransformerEncoder(nn.TransformerEncoderLayer(width, 4, 2 * width, dropout=0.05), 2)
        self.head = nn.Linear(width, len(TAGS))

    def forward(self, words: RaggedTensor) -> RaggedTensor:
        ids = strings.to_hash_bucket_fast(words, BUCKETS).to(self.head.weight.device)
        scores: RaggedTensor = self.head(self.encoder(self.words(ids) + self.places(ragged.positions(ids))))
        return scores


def train(model: Tagger, requests: Sequence[tuple[list[str], list[int]]], epochs: int) -> None:
    loader: DataLoader[tuple[list[str], list[int]]] = DataLoader(
        requests, batch_size=32, shuffle=True, collate_fn=ragged_collate
    )
    optimizer, criterion = optim.Adam(model.parameters(), lr=0.005), nn.CrossEntropyLoss()
    for _ in (bar := trange(epochs, unit="epoch")):
        for words, tags in loader:
            scores = model(words)
            loss: Tensor = criterion(scores, tags.to(scores.device))
            optimizer.zero_grad()
            loss.backward()
            optimizer.step()
        bar.set_postfix(loss=f"{loss.item():.3f}")


def main(arguments: Sequence[str] | None = None) -> None:
    parser = Parser(__doc__)
    parser.add_count("--epochs", 10, "passes over the training requests")
    options = parser.start(arguments)

    chance = random.Random(0)
    requests = [make_request(chance) for _ in range(2000)]
    held_out = [request for request in (make_request(chance) for _ in range(400)) if request not in requests]
    model = Tagger().to(options.device)
    train(model, requests, options.epochs)

    words, tags = ragged_collate(held_out)
    with minitorch.no_grad():
        guesses = model.eval()(words).argmax(dim=-1).cpu()
    right = (guesses == tags).all(dim=1).float().mean().item()
    print(f"Every tag is right in {right:.0%} of {len(words)} held-out requests.")
    for row, guess in zip(words[:4].tolist(), guesses[:4].tolist()):
        print(" ", *(f"{word}/{TAGS[tag]}" if tag else word for word, tag in zip(row, guess)))


if __name__ == "__main__":
    main()
