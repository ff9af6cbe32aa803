"""Training steps beside eager PyTorch, and on the two perceptrons beside JAX's jit, tinygrad and HIPS autograd.

    python -m benchmarks.steps [WORKLOAD ...] [--device cuda] [--chart FILE]

The frameworks take turns in short bursts, so that a noisy machine slows all alike. It needs torch, and leaves out the
other rivals if they are not installed. Peak memory is the host's.
"""

import argparse
import importlib.util
import math
import statistics
import sys
import tempfile

from . import other_workloads, rivals, transform_workloads, workloads
from .contestant import Contestant

OURS, PLAIN, PYTORCH = "minitorch", "minitorch without Numba", "PyTorch"
CAPTURED, CAPTURED_PLAIN = "captured", "captured without Numba"
PACKAGES = {OURS: "minitorch", PLAIN: "minitorch", CAPTURED: "minitorch.capture", CAPTURED_PLAIN: "minitorch.capture"}
PACKAGES[PYTORCH] = "torch"
RIVALS = {"JAX jit": "jax", "tinygrad": "tinygrad", "HIPS autograd": "autograd"}
COLOURS = dict(
    zip([*PACKAGES, *RIVALS], ["#1f5fa8", "#8fb8e0", "#17806d", "#8fd0c3", "#d95f2b", "#c9a227", "#8c6bb1", "#999999"])
)


def entrants(workload, device):
    if device != "cpu":
        return {name: PACKAGES[name] for name in (OURS, CAPTURED, PYTORCH)}
    installed = {name: package for name, package in RIVALS.items() if importlib.util.find_spec(package)}
    return PACKAGES | (installed if workload in rivals.MODELS else {})


def race(workload, args):
    """Each framework's figures on one workload."""
    with tempfile.TemporaryDirectory() as empty:
        cache = {"NUMBA_CACHE_DIR": empty} if args.cold else {}
        field = {
            name: Contestant(
                package,
                workload,
                args.device,
                {"MINITORCH_FAST": "0"} if name in (PLAIN, CAPTURED_PLAIN) else cache,
                args.python if package.startswith("minitorch") else sys.executable,
            )
            for name, package in entrants(workload, args.device).items()
        }
        rounds = [{name: runner.burst() for name, runner in field.items()} for _ in range(args.rounds)]
        results = {
            name: runner.figures
            | {
                "step": statistics.median(times[name] for times in rounds),
                "speed": statistics.median(times[PYTORCH] / times[name] for times in rounds),
                "peak": runner.finish(),
            }
            for name, runner in field.items()
        }
    for name in results.keys() & {OURS, PLAIN, CAPTURED, CAPTURED_PLAIN}:
        ours, theirs = results[name]["loss"], results[PYTORCH]["loss"]
        if args.device == "cpu" and not math.isclose(ours, theirs, rel_tol=5e-3):  # a GPU draws other random numbers
            sys.exit(f"{workload}: {name} reaches a loss of {ours:.5f}, and PyTorch {theirs:.5f}")
    return results


def draw(table, path):
    from matplotlib.figure import Figure

    panels = {"speed": "Speed, as a multiple of PyTorch's", "peak": "Peak memory (MB)"}
    panels |= {"import": "Import (s)", "first step": "To the first step (s)"}
    bars = [(workload, name) for workload, results in table.items() for name in results]
    places = [at + list(table).index(workload) for at, (workload, _) in enumerate(bars)]
    figure = Figure(figsize=(12, 1.2 + places[-1] / 6), layout="constrained")
    for axes, (key, title) in zip(figure.subplots(1, len(panels), sharey=True), panels.items()):
        values = [table[workload][name][key] for workload, name in bars]
        drawn = axes.barh(places, values, color=[COLOURS[name] for _, name in bars])
        axes.bar_label(drawn, fmt="%.0f" if key == "peak" else "%.2f", fontsize=8, padding=2)
        axes.set(title=title, xlim=(0, 1.18 * max(values)), ylim=(places[-1] + 1, -1))
        axes.spines[["top", "right"]].set_visible(False)
    axes.set_yticks([place for place, (_, name) in zip(places, bars) if name == OURS], list(table))
    legend = {name: bar for bar, (_, name) in zip(drawn, bars)}
    figure.legend(legend.values(), legend, loc="outside lower center", ncols=len(legend), frameon=False)
    figure.savefig(path, dpi=100)


def main():
    modules = workloads, other_workloads, transform_workloads
    tuned, others, transforms = ([workload.__name__ for workload in module.WORKLOADS] for module in modules)
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("names", nargs="*", metavar="WORKLOAD", help=f"some of {', '.join(tuned)}")
    parser.add_argument("--others", action="store_true", help=f"run {', '.join(others)}")
    parser.add_argument("--transforms", action="store_true", help=f"run {', '.join(transforms)}")
    parser.add_argument("--device", default="cpu")
    parser.add_argument("--cold", action="store_true", help="start with no compiled kernels on disk")
    parser.add_argument("--python", default=sys.executable, help="another Python for minitorch, such as the newest")
    parser.add_argument("--rounds", type=int, default=11)
    parser.add_argument("--chart", default="steps.png", help="the file to draw in, if matplotlib is installed")
    args = parser.parse_args()
    if unknown := set(args.names) - {*tuned, *others, *transforms}:
        parser.error(f"there is no workload called {unknown.pop()}")
    print(f"{'':46} step ms    speed  peak MB  import s  first step s")
    table = {}
    for workload in args.names or (others if args.others else transforms if args.transforms else tuned):
        table[workload] = race(workload, args)
        for name, got in table[workload].items():
            times = f"{got['step'] * 1e3:8.3f} {got['speed']:7.2f}x {got['peak']:8.0f} {got['import']:9.2f}"
            print(f"{workload:21}{name:25}{times} {got['first step']:13.2f}", flush=True)
    for name in (OURS, PLAIN, CAPTURED, CAPTURED_PLAIN) if args.device == "cpu" else (OURS, CAPTURED):
        mean = statistics.geometric_mean(results[name]["speed"] for results in table.values())
        print(f"{'geometric mean':21}{name:33} {mean:7.2f}x")
    if importlib.util.find_spec("matplotlib"):
        draw(table, args.chart)


if __name__ == "__main__":
    main()
