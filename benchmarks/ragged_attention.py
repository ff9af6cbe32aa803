"""What one long row costs the short ones: attention over both together, against the two parts run apart.

    python -m benchmarks.ragged_attention

The long row has 4,000 tokens, and the 1,000 others 10 each. Exits with status 1 if a ratio is over 2.
"""

import sys
import timeit

import minitorch
from minitorch import RaggedTensor, nn

from .ragged_scaling import peak_bytes, with_gradient

WIDTH, LIMIT = 64, 2
LONG, SHORT = [4000], [10] * 500


def costs(job, lengths):
    """The best seconds of the forward and backward pass, and their peak bytes."""
    x = RaggedTensor.from_row_lengths(minitorch.randn(sum(lengths), WIDTH), lengths)
    return min(timeit.repeat(lambda: job(x), number=1, repeat=5)), peak_bytes(job, x)


def main():
    heads = nn.MultiheadAttention(WIDTH, 4)
    jobs = {
        "scaled_dot_product_attention": lambda x: nn.functional.scaled_dot_product_attention(x, x, x),
        "MultiheadAttention": lambda x: heads(x, x, x, need_weights=False)[0],
        "The same, with its weights": lambda x: heads(x, x, x)[0],
        "TransformerEncoderLayer": nn.TransformerEncoderLayer(WIDTH, 4, 2 * WIDTH),
    }
    print(f"{'':28} {'ms':>6} {'ratio':>6} {'MB':>6} {'ratio':>6}")
    worst = 0
    for name, job in jobs.items():
        long, short, both = (costs(with_gradient(job), rows) for rows in (LONG, 2 * SHORT, SHORT + LONG + SHORT))
        time, memory = (together / (one + other) for one, other, together in zip(long, short, both))
        print(f"{name:28} {both[0] * 1e3:6.0f} {time:6.2f} {both[1] / 1e6:6.0f} {memory:6.2f}")
        worst = max(worst, time, memory)
    return int(worst > LIMIT)


if __name__ == "__main__":
    sys.exit(main())
