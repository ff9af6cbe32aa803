"""How much each token should count in a sentence: more, the more it tells about the label."""

from __future__ import annotations

import minitorch
from minitorch import Tensor

from .dataset import Dataset
from .model import row_numbers

_PRIOR_EXAMPLES = 3  # imagined for each token, with the labels' overall shares, so that one sighting proves little
_FLOOR = 0.03  # a token that tells nothing alone may still matter beside others
_WORD_FACTOR = 2  # a word's character n-grams outnumber it, and would drown it
_MOST_IDS = 2**23  # more are sampled, to bound the memory


def importance_of(examples: Dataset, withheld: list[int], known: Tensor, words: Tensor, buckets: int) -> Tensor:
    """A weight near 1 for each row of the table, and twice as much for the ids of `words` and bigrams.

    A token tells as much as the labels of the examples that have it differ from those of all examples. That is the
    Kullback-Leibler divergence, sum(p log(p / q)) over the labels, which is 0 for "the" and large for "umbrella".
    The examples at the places `withheld` are not counted, since the model must know nothing of their labels.
    """
    row_of_id, rows = row_numbers(known, buckets), len(known) + 1
    owners, classes = examples.classes.value_rowids(), examples.classes.flat_values
    counted = minitorch.isin(owners, owners.new_tensor(withheld), invert=True)
    stride = int(examples.ids.row_lengths()[owners].sum()) // _MOST_IDS + 1
    ids, classes = examples.ids[owners[counted][::stride]], classes[counted][::stride]
    tokens = row_of_id[ids.flat_values]  # an example with two labels is here twice

    # Two numbers are packed into one, so that `unique` finds distinct pairs.
    sightings = minitorch.unique(ids.value_rowids() * rows + tokens)  # a token counts once in an example
    pairs, together = minitorch.unique(classes[sightings // rows] * rows + sightings % rows, return_counts=True)
    label, row = pairs // rows, pairs % rows

    q = (minitorch.bincount(classes).double() / len(classes))[label]
    seen = minitorch.bincount(row, together.double(), rows) + _PRIOR_EXAMPLES
    p = (together + _PRIOR_EXAMPLES * q) / seen[row]
    # For a label never seen with the token, p / q is `least`. Counting from there leaves only the pairs that occur.
    least = _PRIOR_EXAMPLES / seen
    divergence = (least.log() + minitorch.bincount(row, p * (p / q / least[row]).log(), rows)).clamp(min=0)

    usual = divergence[tokens].mean().nan_to_num().clamp(min=1e-6)
    importance = (divergence / usual + _FLOOR) ** (1 / 3)  # the root keeps any one token from deciding alone
    importance[row_of_id[words.to(known.device)]] *= _WORD_FACTOR
    return importance.float()
