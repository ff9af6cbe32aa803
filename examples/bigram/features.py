"""From sentences to rows of ids: words, bigrams and character n-grams, hashed into one range.

Every stage is a ragged tensor with a row for each sentence. Nothing is padded, and nothing loops over tokens.
"""

from __future__ import annotations

import dataclasses
import re
import unicodedata
from collections.abc import Iterator, Sequence

import numpy as np

import minitorch
from minitorch import RaggedTensor, Tensor, ragged, strings

from .settings import check, setting

MARKER = "#"
CHARACTER_NGRAM_WIDTHS = (3, 4)
_CHUNK = 100_000  # characters

# Punctuation stands alone. So does each character of Thai, Chinese, Japanese and Korean, where one character says
# about as much as a short word, and spaces do not mark the words off.
_ACCENTS = r"\u0300-\u036f\u064b-\u065f\u0900-\u0963\u0966-\u0dff"
_SYLLABLES = r"\u0e00-\u0eff\u3040-\u30ff\u3400-\u9fff\uac00-\ud7a3"
_WORD = re.compile(rf"(?:[^\W{_SYLLABLES}]+|[{_ACCENTS}])+|\S")

# What an editor puts in unasked, or what cannot be seen: controls, soft hyphens, joiners, direction marks, emoji styles
# and halves of characters. NFKC leaves these alone.
_TYPED = {"‘": "'", "’": "'", "“": '"', "”": '"', "‐": "-", "–": "-", "—": "-"}
_INVISIBLE = r"\x00-\x08\x0e-\x1b\x7f\xad\u200b-\u200f\u202a-\u202e\u2060-\u2069\ud800-\udfff\ufe00-\ufe0f\ufeff"
_UNTYPED = re.compile(f"[{''.join(_TYPED)}{_INVISIBLE}]")


def tidy(sentence: str) -> str:
    """The sentence in one Unicode form and in lower case, with plain punctuation and one space between words."""
    folded = unicodedata.normalize("NFKC", sentence).casefold()
    return " ".join(_WORD.findall(_UNTYPED.sub(lambda found: _TYPED.get(found[0], ""), folded)))


def words_of(sentences: Sequence[str]) -> RaggedTensor:
    """`"Who is Dan?"` becomes `["who", "is", "dan", "?"]`."""
    return strings.split(minitorch.tensor([tidy(sentence) for sentence in sentences], dtype=minitorch.string))


def bigrams_of(words: RaggedTensor) -> RaggedTensor:
    """`["who", "is"]` becomes `["#+who", "who+is", "is+#"]`. An empty sentence has no ends to mark."""
    marker = ragged.map_flat_values(minitorch.full_like, words[:, :1], MARKER)
    padded = ragged.cat([marker, words, marker], dim=1)
    return strings.join([padded[:, :-1], padded[:, 1:]], separator="+")


def character_ngrams_of(words: Tensor) -> RaggedTensor:
    """`"who"` becomes `["<wh", "who", "ho>", "<who", "who>"]`, which a misspelt or inflected word partly shares."""
    return strings.ngrams(strings.unicode_split("<" + words + ">"), CHARACTER_NGRAM_WIDTHS, separator="")


def pieces_of(sentence: str) -> Iterator[str]:
    """The sentence, or a very long one in parts. A cut falls on a space if there is one near."""
    start = 0
    while len(sentence) - start > _CHUNK:
        space = sentence.rfind(" ", start + _CHUNK // 2, start + _CHUNK)
        end = start + _CHUNK if space < 0 else space
        yield sentence[start:end]
        start = end
    yield sentence[start:]


def chunks_of(sentences: Sequence[str]) -> Iterator[tuple[list[str], Tensor]]:
    """Runs of pieces so short that their tokens fit in memory as strings, and the sentence that each piece is from."""
    pieces: list[str] = []
    owners: list[int] = []
    characters = 0
    for owner, sentence in enumerate(sentences):
        for piece in pieces_of(sentence):
            if characters >= _CHUNK:
                yield pieces, minitorch.tensor(owners)
                pieces, owners, characters = [], [], 0
            pieces.append(piece)
            owners.append(owner)
            characters += len(piece) + 1
    yield pieces, minitorch.tensor(owners, dtype=minitorch.int64)


@dataclasses.dataclass(frozen=True)
class Features:
    """Which tokens a sentence is described by, and how many ids they are hashed into."""

    buckets: int = setting(2**19, "the number of ids that tokens are hashed into", 1, 2**26)
    char_ngrams: bool = setting(True, "also use each word's runs of 3 and 4 characters")

    def __post_init__(self) -> None:
        check(self)

    def hashed(self, tokens: RaggedTensor) -> RaggedTensor:
        return strings.to_hash_bucket_fast(tokens, self.buckets)

    def character_ids(self, words: RaggedTensor) -> RaggedTensor:
        """For each word of each sentence, the ids of its n-grams. Each distinct word is cut up only once."""
        distinct, positions = minitorch.unique(words.flat_values, return_inverse=True)
        return RaggedTensor.from_row_splits(self.hashed(character_ngrams_of(distinct))[positions], words.row_splits)

    def parts(self, sentences: Sequence[str]) -> list[RaggedTensor]:
        """The ids of the words, of the bigrams and, if wanted, of the character n-grams."""
        words = words_of(sentences)
        parts = [self.hashed(words), self.hashed(bigrams_of(words))]
        return [*parts, self.character_ids(words).merge_dims(1, 2)] if self.char_ngrams else parts

    def ids(self, sentences: Sequence[str]) -> RaggedTensor:
        """All of each sentence's ids in one row."""
        values = bytearray()  # it grows in place, where joining the chunks would hold every id twice
        lengths = minitorch.zeros(len(sentences), dtype=minitorch.int64)
        for pieces, owners in chunks_of(sentences):
            rows = ragged.cat(self.parts(pieces), dim=1)
            values += rows.flat_values.int().numpy().tobytes()
            lengths.index_add_(0, owners, rows.row_lengths())
        return RaggedTensor.from_row_lengths(minitorch.from_numpy(np.frombuffer(values, "i4")), lengths)
