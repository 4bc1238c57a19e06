"""Progress on standard error: its lines always, and a bar on a terminal."""

import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager

import click
lazy import rich.progress
lazy from rich import progress
lazy from rich.console import Console

from mrctools.progress import Progress
from mrctools.views.table import printable

# Quick work never shows the bar, nor imports it.
_PATIENCE_SECONDS = 0.7
_SECONDS_BETWEEN_FRAMES = 0.25


class _Display(Progress):
    def __init__(self, title: str) -> None:
        self.title = title
        self.due = time.monotonic() + _PATIENCE_SECONDS if sys.stderr.isatty() else float("inf")
        self.bar: rich.progress.Progress | None = None
        self.loss: float | None = None

    def say(self, message: str) -> None:
        if self.bar is None:
            click.echo(printable(message), err=True)
        else:
            self.bar.console.out(printable(message), highlight=False)

    def advance(self, done: int, total: int, loss: float | None = None) -> None:
        is_due = time.monotonic() >= self.due
        if self.bar is None:
            if not is_due:
                return
            self.bar = _started_bar(self.title)
        [task] = self.bar.tasks
        if task.total != total or done < task.completed:
            # A new phase or seed, or a resumed run: the steps before this one say nothing about the speed.
            self.bar.reset(task.id, total=total, completed=done, loss="")
            self.loss = None
        if loss is not None:
            self.loss = loss if self.loss is None else 0.95 * self.loss + 0.05 * loss
        self.bar.update(task.id, completed=done, loss="" if self.loss is None else f"loss {self.loss:.3f}")
        if is_due:
            self.bar.refresh()
            self.due = time.monotonic() + _SECONDS_BETWEEN_FRAMES


def _started_bar(title: str) -> rich.progress.Progress:
    bar = progress.Progress(
        *(progress.TextColumn(title, markup=False), progress.BarColumn(), progress.TaskProgressColumn()),
        *(progress.TextColumn("{task.fields[loss]}"), progress.TimeRemainingColumn()),
        console=Console(stderr=True),
        transient=True,
        speed_estimate_period=600,
        # rich would draw from a thread, and a process that has threads is not forked.
        auto_refresh=False,
    )
    bar.add_task(title, total=None, loss="")
    bar.start()
    return bar


@contextmanager
def progress_bar(title: str) -> Iterator[Progress]:
    display = _Display(title)
    try:
        yield display
    finally:
        if display.bar is not None:
            display.bar.stop()
