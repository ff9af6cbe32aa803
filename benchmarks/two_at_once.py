"""How much longer a step takes when two trainings share the cores. On two cores, 2 is a fair share.

    python -m benchmarks.two_at_once [WORKLOAD ...] [--rounds N]

Steps are averaged, since a median would hide the few that wait for a whole time slice.
"""

import statistics
import sys

from .arguments import at_least, by_name, parser_for
from .contestant import Contestant
from .workloads import WORKLOADS


def slowest_step(contestants):
    for each in contestants:
        if each.failure:
            sys.exit(each.failure)
        each.begin()
    for each in contestants:
        each.listen()
        if each.failure:
            sys.exit(each.failure)
    return max(statistics.mean(each.figures["times"]) for each in contestants)


def main():
    parser = parser_for(__doc__, WORKLOADS)
    parser.add_argument("--rounds", type=at_least(1), default=25)
    args = parser.parse_args()
    for workload in args.names or by_name(WORKLOADS):
        with Contestant("minitorch", workload) as first, Contestant("minitorch", workload) as second:
            pair = first, second
            rounds = [(slowest_step([pair[turn % 2]]), slowest_step(pair)) for turn in range(args.rounds)]
        alone, together = (statistics.median(times) * 1e3 for times in zip(*rounds))
        ratio = statistics.median(together / alone for alone, together in rounds)
        print(f"{workload:22}{alone:8.2f} ms alone {together:8.2f} ms together {ratio:6.2f}x", flush=True)


if __name__ == "__main__":
    main()
