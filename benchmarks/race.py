"""Frameworks taking turns at one workload, in short bursts, so that a noisy machine slows all alike."""

import contextlib
import math
import statistics
import sys
from typing import NamedTuple

from .contestant import Contestant

LOSS_TOLERANCE = 5e-3


class Entrant(NamedTuple):
    label: str
    spelling: str
    colour: str
    numba: bool = True


OURS = [
    Entrant("minitorch", "minitorch", "#1f5fa8"),
    Entrant("minitorch, no Numba", "minitorch", "#8fb8e0", numba=False),
    Entrant("captured", "minitorch.capture", "#17806d"),
    Entrant("captured, no Numba", "minitorch.capture", "#8fd0c3", numba=False),
]
PYTORCH = Entrant("PyTorch", "torch", "#d95f2b")
RIVALS = [PYTORCH, Entrant("torch.compile", "torch.compile", "#f0ad8c"), Entrant("JAX jit", "jax", "#c9a227")]


class Race:
    """`finishers` has the contestant of each entrant that ran, and `failures` the reason of each that did not."""

    def __init__(self, workload, entrants, rounds, device="cpu", our_python=sys.executable):
        self.workload, self.entrants, self.device = workload, entrants, device
        with contextlib.ExitStack() as stack:
            field = {entrant: stack.enter_context(self.start(entrant, our_python)) for entrant in entrants}
            for contestant in [*field.values()] * rounds:
                if not contestant.failure:
                    contestant.burst()
        self.finishers = {entrant: each for entrant, each in field.items() if not each.failure}
        self.failures = {entrant: each.failure for entrant, each in field.items() if each.failure}

    def start(self, entrant, our_python):
        """Numba loads at once. Left to wait until it is worth it, it would run or not with the number of rounds."""
        environment = {"MINITORCH_FAST": "1" if entrant.numba else "0", "JAX_PLATFORMS": self.device.partition(":")[0]}
        python = our_python if entrant in OURS else sys.executable
        return Contestant(entrant.spelling, self.workload, self.device, environment, python)

    def figure(self, entrant, name):
        return self.finishers[entrant].figures[name] if entrant in self.finishers else None

    def milliseconds(self, entrant):
        return 1e3 * statistics.median(self.finishers[entrant].bursts)

    def speed(self, entrant, rival=PYTORCH):
        """The median over the rounds of the rival's time over the entrant's, or None unless both ran."""
        if not {entrant, rival} <= self.finishers.keys():
            return None
        pairs = zip(self.finishers[entrant].bursts, self.finishers[rival].bursts)
        return statistics.median(theirs / own for own, theirs in pairs)

    def faults(self):
        """A message for each of ours that failed, or whose loss is not PyTorch's. A GPU draws other random numbers."""
        expected = self.figure(PYTORCH, "loss") if self.device == "cpu" else None
        for entrant in OURS:
            loss = self.figure(entrant, "loss")
            if entrant in self.failures:
                yield f"{self.workload}, {entrant.label}: {self.failures[entrant]}"
            elif None not in (loss, expected) and not math.isclose(loss, expected, rel_tol=LOSS_TOLERANCE):
                yield f"{self.workload}, {entrant.label}: the loss is {loss:.5g}, and PyTorch's is {expected:.5g}"
