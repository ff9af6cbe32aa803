"""Eager and captured training steps, with and without Numba, beside PyTorch, torch.compile and JAX's jit.

    python -m benchmarks.steps [WORKLOAD ...] [--rivals torch,jax] [--rounds N] [--chart FILE]

Speed is a multiple of PyTorch's. The loss is that of the 20th seeded step, and the command fails if ours is not within
0.5% of PyTorch's. JAX draws other random numbers, as torch.compile does for dropout. Peak memory is the host's, for the
training process alone. It includes any compiling that is not cached on disk, as does the time to the first step, so a
second run gives lower figures for both.
"""

import argparse
import importlib.util
import sys

from . import other_workloads, ragged_workloads, table, transform_workloads, workloads
from .arguments import at_least, by_name, parser_for, program
from .contestant import ALL_WORKLOADS
from .race import OURS, RIVALS, Race

SPELLINGS = {rival.spelling: rival for rival in RIVALS}


def rivals(text):
    chosen = set(filter(None, text.split(",")))
    if unknown := chosen - SPELLINGS.keys():
        raise argparse.ArgumentTypeError(f"{unknown.pop()} is not one of {', '.join(SPELLINGS)}")
    return [rival for rival in RIVALS if rival.spelling in chosen]


def parse(argv):
    parser = parser_for(__doc__, ALL_WORKLOADS)
    add = parser.add_argument
    parser.set_defaults(suite=workloads)
    add("--others", dest="suite", action="store_const", const=other_workloads, help="run the held-out models")
    add("--ragged", dest="suite", action="store_const", const=ragged_workloads, help="run the taggers of ragged rows")
    add("--transforms", dest="suite", action="store_const", const=transform_workloads, help="run the jobs for func")
    add("--rivals", type=rivals, default=RIVALS, help=f"some of {','.join(SPELLINGS)}, with commas (default: all)")
    add("--rounds", type=at_least(1), default=3, help="turns to take the median of (default: %(default)s)")
    add("--device", default="cpu")
    add("--python", type=program, default=sys.executable, help="another Python for minitorch, such as the newest")
    add("--chart", default="steps.png", help="the file to draw in (default: %(default)s)")
    return parser.parse_args(argv)


def main(argv=None):
    args = parse(argv)
    entrants = [entrant for entrant in OURS if entrant.numba or args.device == "cpu"] + args.rivals
    races = []
    for workload in args.names or by_name(args.suite.WORKLOADS):
        races.append(Race(workload, entrants, args.rounds, args.device, args.python))
        print(*table.results(races[-1]), sep="\n", end="\n\n", flush=True)
    if args.rivals:
        print(*table.summary(races), sep="\n", end="\n\n")
    if importlib.util.find_spec("matplotlib"):
        from . import chart

        chart.draw(races, args.chart)
        print(f"The chart is in {args.chart}.")
    else:
        print("There is no chart, since matplotlib is not installed.")
    return "\n".join(fault for race in races for fault in race.faults()) or None


if __name__ == "__main__":
    sys.exit(main())
