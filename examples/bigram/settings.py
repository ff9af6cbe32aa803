"""What can be chosen about training, and the defaults."""

from __future__ import annotations

import dataclasses
import math
from collections.abc import Mapping
from typing import Any, TypeVar

from .inputs import plain

_Settings = TypeVar("_Settings")


def setting(default: object, help: str, least: float = 0, below: float = math.inf) -> Any:
    """A field with its explanation and its range, which `check` enforces."""
    return dataclasses.field(default=default, metadata={"help": help, "range": (least, below)})


def check(settings: Any) -> None:
    for field in dataclasses.fields(settings):
        value, (least, below) = plain(getattr(settings, field.name)), field.metadata["range"]
        object.__setattr__(settings, field.name, value)  # a sweep's NumPy scalars could not be saved
        whole = str(field.type).startswith("int")
        if value is not None and not (isinstance(value, int if whole else int | float) and least <= value < below):
            wanted = f"a {'whole ' * whole}number of at least {least}" + f" and below {below}" * (below < math.inf)
            raise ValueError(f"{field.name} must be {wanted}, but got {value!r}.")


def settings_from(kind: type[_Settings], values: Mapping[str, object]) -> _Settings:
    """The dataclass `kind`, with those of the `values` that it has fields for."""
    return kind(**{name: value for name, value in values.items() if name in kind.__annotations__})


@dataclasses.dataclass(frozen=True)
class Training:
    """How large a model to train, for how long and how hard. What is left None is chosen to suit the data."""

    seed: int = setting(0, "the same seed and examples give the same model", below=2**63)
    dimensions: int = setting(64, "the length of each token's vector", 1, 4097)
    epochs: int | None = setting(None, "passes over the examples", 1)
    batch_size: int | None = setting(None, "examples in a step", 1)
    lr: float | None = setting(None, "Adagrad's first learning rate, which falls in a straight line to zero")
    token_dropout: float | None = setting(None, "the share of the tokens left out of each step", below=1)
    label_smoothing: float = setting(0.1, "the share of each target that is spread over all labels", below=1)
    holdout: float = setting(0.0, "the share of the examples to validate on, if no others are given", below=1)
    patience: int = setting(3, "stop after this many epochs with no gain on the validation examples", 1)
    multi_label: bool = setting(False, "let a text have several labels, or none")
    balanced: bool = setting(False, "weigh the examples so that rare labels count as much as common ones")

    def __post_init__(self) -> None:
        check(self)

    def schedule(self, examples: int, char_ngrams: bool) -> Schedule:
        """A small corpus gets small batches and more epochs, so that it has enough steps. A large one gets few."""
        # Character n-grams say each thing many times over, so more of a sentence can be dropped.
        epochs, lr, token_dropout = (12, 0.3, 0.6) if char_ngrams else (15, 0.12, 0.25)
        epochs = 2 * epochs if examples < 2000 else min(epochs, max(20_000 * epochs // examples, 3))
        return Schedule(
            self.epochs or epochs,
            self.batch_size or min(max(examples // 50, 8), 256),
            lr if self.lr is None else self.lr,
            token_dropout if self.token_dropout is None else self.token_dropout,
            self.label_smoothing,
        )


@dataclasses.dataclass(frozen=True)
class Schedule:
    """The settings of the training loop, all decided."""

    epochs: int
    batch_size: int
    lr: float
    token_dropout: float
    label_smoothing: float

    @property
    def withheld_epochs(self) -> int:
        """For how many epochs the examples to calibrate on sit out. After that the scores' scale changes little."""
        return max(int(0.7 * self.epochs), 1)
