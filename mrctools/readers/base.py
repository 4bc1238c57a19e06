"""What a reader is, and what it is given to work with."""

from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Protocol, TypeGuard

from mrctools.progress import Progress
from mrctools.schema import Prediction, Record

Metrics = dict[str, float | None]

# The answer types of a reader that points into the text. A free answer is met with the closest span.
EXTRACTIVE = ("span", "free", "yes", "no", "unanswerable")


@dataclass(frozen=True, kw_only=True)
class TrainingRun:
    """One training run, as a reader sees it. A simple reader needs only `seed`."""

    seed: int
    # For checkpoints. It is empty unless the run is resumed, and is deleted when the run ends.
    scratch: Path
    # The same, but for work that does not depend on the seed: it lasts until the last seed is done.
    shared: Path
    # Scores predictions for the dev records, by their own rules.
    score: Callable[[list[Prediction]], Metrics]
    # The metric to make as large as possible.
    objective: str
    # Adds a line to the metrics log.
    log: Callable[[dict[str, Any]], None]
    watcher: Progress


@dataclass(frozen=True, kw_only=True)
class PredictionRun:
    """One call of `predict` or `ask`, as a reader with `predict_all` sees it."""

    # The file that the predictions will go to, if any. Work that should outlive a crash goes beside it.
    output: Path | None = None
    progress: Progress = field(default_factory=Progress)
    # What is added here is shown with the result.
    warnings: list[str] = field(default_factory=list)


class Reader(Protocol):
    """Answers questions. The first line of its docstring describes it in `mrctools readers`.

    Its class has `Settings`, a dataclass or msgspec Struct with a default for every field. It may have:

    - `fit`, `save` and `load`, as in `Trainable`;
    - `predict_all(records, run)`, which is called in place of `predict`, once, with a `PredictionRun`;
    - `presets`: named groups of settings, and a static method `default_preset()` that names one;
    - `adjustable`: the settings that may be changed after training;
    - `retired_settings`: those that earlier versions saved, and that are ignored when a model is loaded;
    - `answer_types`: the types of answer that it can give, so that other data is refused;
    - `seeded = False`, if the seed changes nothing;
    - `requires`: the modules that it imports late, and `extra`, what to install to get them.
    """

    # Saved after `fit`, which may fill in what was left open.
    settings: Any

    def __init__(self, settings: Any) -> None: ...

    def predict(self, records: list[Record]) -> list[Prediction]:
        """One prediction a record, in order. The records carry no labels."""


class Trainable(Reader, Protocol):
    """A reader that learns. If all that it learns is in its settings, it needs no `save` and `load`."""

    def fit(self, train: list[Record], dev: list[Record], run: TrainingRun) -> None:
        """Learn from `train`, and choose checkpoints and thresholds on `dev`. All are labelled."""

    def save(self, folder: Path) -> None:
        """Write what was learned into an existing folder, as data and never as a pickle."""

    def load(self, folder: Path) -> None:
        """Read it back, into a reader made with the saved settings."""


def is_trainable(reader_class: type[Reader]) -> TypeGuard[type[Trainable]]:
    return hasattr(reader_class, "fit")
