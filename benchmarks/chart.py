"""The results of races as bars, with a panel for each workload's time and one for its memory."""

import math

from matplotlib.figure import Figure

COLUMNS = 5


def time_bar(race, entrant):
    milliseconds, speed = race.milliseconds(entrant), race.speed(entrant)
    return milliseconds, f"{milliseconds:.3g}" + (f"  ({speed:.2f}×)" if speed else "")


def memory_bar(race, entrant):
    megabytes = race.figure(entrant, "peak")
    return megabytes, f"{megabytes:.0f}"


SECTIONS = {
    "Milliseconds a step, each panel to its own scale\nIn brackets, speed as a multiple of PyTorch's": time_bar,
    "Peak memory in MB": memory_bar,
}


def draw_panel(axes, race, bar_of):
    """An entrant that did not run gets no bar, and the gist of its reason."""
    blanks = {entrant: (0, reason.partition(":")[0]) for entrant, reason in race.failures.items()}
    lengths, labels = zip(*(blanks.get(entrant) or bar_of(race, entrant) for entrant in race.entrants))
    names, colours = zip(*((entrant.label, entrant.colour) for entrant in race.entrants))
    axes.bar_label(axes.barh(names, lengths, color=colours), labels, padding=3, fontsize=9)
    axes.set(xlim=(0, 1.7 * max(lengths) or 1), xticks=[], ylim=(len(names) - 0.5, -0.5))
    axes.set_title(race.workload, loc="left", fontsize=11)
    axes.tick_params(left=False)
    axes.spines[["top", "right", "bottom"]].set_visible(False)


def draw(races, path):
    rows, columns = math.ceil(len(races) / COLUMNS), min(len(races), COLUMNS)
    section_height = 0.7 + rows * (0.6 + 0.22 * len(races[0].entrants))
    figure = Figure(figsize=(2.5 + 2.7 * columns, section_height * len(SECTIONS)), layout="constrained")
    figure.get_layout_engine().set(w_pad=0.1, h_pad=0.08)
    for section, (title, bar_of) in zip(figure.subfigures(len(SECTIONS)), SECTIONS.items()):
        section.suptitle(title, fontweight="bold")
        for number, race in enumerate(races):
            axes = section.add_subplot(rows, columns, number + 1)
            draw_panel(axes, race, bar_of)
            axes.tick_params(labelleft=number % columns == 0)
    figure.savefig(path, dpi=100)
