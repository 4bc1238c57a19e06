"""Readers, training and prediction as people see them."""

import json
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

import click

from mrctools.readers.contract import Watcher
from mrctools.readers.registry import DEFAULT, Entry, Listing
from mrctools.views.table import Cell, Table, printable

if TYPE_CHECKING:
    from rich.progress import Progress

    from mrctools.readers.predicting import Predicted
    from mrctools.readers.training import Trained


def readers_table(listing: Listing) -> Table:
    rows: list[list[Cell]] = [
        [each.name, each.package, each.status, each.description] for each in listing.readers
    ]
    note = f"The default is {DEFAULT}. `mrctools readers NAME` shows a reader's settings."
    return Table("", ["reader", "package", "status", "description"], rows, [note])


def settings_table(entry: Entry) -> Table:
    columns = {name: entry.settings | values for name, values in entry.presets.items()} or {
        "default": entry.settings
    }
    rows: list[list[Cell]] = [
        [key, *(_as_typed(values[key]) for values in columns.values())] for key in entry.settings
    ]
    return Table(f"{entry.name}: {entry.description}", ["setting", *columns], rows)


def _as_typed(value: object) -> str:
    """As `--set` takes it."""
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)


def trained_table(trained: "Trained") -> Table:
    first = trained.models[0].manifest
    names = [
        name
        for name, value in first.dev_scores.items()
        if value is not None and not name.endswith(("prec", "recall"))
    ]
    rows: list[list[Cell]] = [
        [model.folder, *(model.manifest.dev_scores[name] for name in names)] for model in trained.models
    ]
    minutes, seconds = divmod(round(trained.seconds), 60)
    note = f"Took {minutes} min {seconds} s. These questions chose the model: report scores on others."
    return Table(
        f"{first.reader} on dev ({first.dev.questions:,} questions)", ["model", *names], rows, [note]
    )


def predicted_table(predicted: "Predicted") -> Table:
    rows: list[list[Cell]] = [[each.model, len(each.predictions), each.file] for each in predicted.outputs]
    return Table("", ["model", "questions", "written to"], rows)


class _Lines(Watcher):
    """For a log file, which has no use for a bar."""

    def say(self, message: str) -> None:
        click.echo(printable(message), err=True)


class _Bar(Watcher):
    def __init__(self, progress: "Progress", title: str) -> None:
        self.progress = progress
        self.task = progress.add_task(title, total=None, loss="")
        self.loss: float | None = None

    def say(self, message: str) -> None:
        self.progress.console.print(
            printable(message), markup=False, highlight=False, emoji=False, soft_wrap=True
        )

    def advance(self, done: int, total: int, loss: float | None = None) -> None:
        task = self.progress.tasks[0]
        if task.total != total or done < task.completed:
            # A new phase or seed, or a resumed run: the steps before this one say nothing about the speed.
            self.progress.reset(self.task, total=total, completed=done, loss="")
            self.loss = None
        if loss is not None:
            self.loss = loss if self.loss is None else 0.95 * self.loss + 0.05 * loss
        self.progress.update(
            self.task, completed=done, loss="" if self.loss is None else f"loss {self.loss:.3f}"
        )


@contextmanager
def watching(title: str, shown: bool = True) -> Iterator[Watcher]:
    """Tells standard error how a run goes; on a terminal, under a bar with the loss and the time left."""
    if not (shown and sys.stderr.isatty()):
        yield _Lines()
        return
    from rich import progress
    from rich.console import Console

    columns = [
        *(progress.TextColumn(title), progress.BarColumn(), progress.MofNCompleteColumn()),
        *(progress.TextColumn("{task.fields[loss]}"), progress.TimeRemainingColumn()),
    ]
    with progress.Progress(
        *columns,
        console=Console(stderr=True),
        transient=True,
        speed_estimate_period=600,
        refresh_per_second=2,
    ) as bar:
        yield _Bar(bar, title)
