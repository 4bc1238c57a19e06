"""A progress bar for long work, on a terminal only."""

import sys
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager

_PATIENCE_SECONDS = 0.7


@contextmanager
def progress_bar(title: str) -> Iterator[Callable[[int, int], None]]:
    """Yields a function to call with (done, total). Quick work never shows the bar, nor imports it."""
    started = time.monotonic()
    watched = sys.stderr.isatty()
    update: Callable[[int, int], None] | None = None

    def advance(done: int, total: int) -> None:
        nonlocal update
        if update:
            update(done, total)
        elif watched and time.monotonic() - started > _PATIENCE_SECONDS:
            from rich.console import Console
            from rich.progress import Progress

            bar = stack.enter_context(Progress(console=Console(stderr=True), transient=True))
            task = bar.add_task(title, total=total, completed=done)
            update = lambda done, total: bar.update(task, completed=done, total=total)  # noqa: E731

    with ExitStack() as stack:
        yield advance
