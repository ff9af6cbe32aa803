"""How much longer a step takes when two trainings share the cores. On two cores, 2 is a fair share.

    python -m benchmarks.two_at_once [WORKLOAD ...]

Steps are averaged, since a median would hide the few that wait for a whole time slice.
"""

import statistics
import sys

from .contestant import Contestant
from .workloads import WORKLOADS

ROUNDS = 25


def slowest_step(contestants):
    for each in contestants:
        each.begin()
    return max(statistics.mean(each.answer()) for each in contestants)


def main():
    for workload in sys.argv[1:] or [each.__name__ for each in WORKLOADS]:
        pair = [Contestant("minitorch", workload, "cpu", {}) for _ in range(2)]
        rounds = [(slowest_step([pair[turn % 2]]), slowest_step(pair)) for turn in range(ROUNDS)]
        for each in pair:
            each.finish()
        alone, together = (statistics.median(times) * 1e3 for times in zip(*rounds))
        ratio = statistics.median(together / alone for alone, together in rounds)
        print(f"{workload:17}{alone:8.2f} ms alone {together:8.2f} ms together {ratio:6.2f}x", flush=True)


if __name__ == "__main__":
    main()
