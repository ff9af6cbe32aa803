"""The results of races as text."""

import statistics

from .race import OURS, PYTORCH, RIVALS

HEADINGS = "step ms", "speed", "loss", "PyTorch's", "peak MB", "first step s"


def row(title, cells, width=13):
    return f"{title:24}" + "".join(f"{cell:>{width}}" for cell in cells)


def shown(value, template):
    return "-" if value is None else template.format(value)


def results(race):
    """The lines for one workload."""
    yield row(race.workload, HEADINGS)
    for entrant in race.entrants:
        if entrant in race.failures:
            yield row(f"  {entrant.label}", ["-"]) + f"  {race.failures[entrant]}"
            continue
        cells = [
            shown(race.milliseconds(entrant), "{:.3f}"),
            shown(race.speed(entrant), "{:.2f}x"),
            shown(race.figure(entrant, "loss"), "{:#.5g}"),
            shown(race.figure(PYTORCH, "loss") if entrant in OURS else None, "{:#.5g}"),
            shown(race.figure(entrant, "peak"), "{:.0f}"),
            shown(race.figure(entrant, "first_step"), "{:.2f}"),
        ]
        yield row(f"  {entrant.label}", cells)


def mean_speed(races, entrant, rival):
    speeds = [speed for race in races if (speed := race.speed(entrant, rival))]
    return f"{statistics.geometric_mean(speeds):.2f}x on {len(speeds)}" if speeds else "-"


def summary(races):
    """The lines that set each of ours against each rival."""
    ours, rivals = ([entrant for entrant in side if entrant in races[0].entrants] for side in (OURS, RIVALS))
    yield "Geometric mean of the speed, on the workloads that both ran"
    yield row("", [rival.label for rival in rivals], width=18)
    for entrant in ours:
        yield row(f"  {entrant.label}", [mean_speed(races, entrant, rival) for rival in rivals], width=18)
