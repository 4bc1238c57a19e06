"""The command line: one thin module a command, imported only when it is needed."""

import gc
import io
import os
import signal
import sys
from importlib import import_module
from typing import Any

import click

from mrctools import __version__
from mrctools.errors import InputError
from mrctools.text import english
lazy from mrctools.views.table import printable

_SCORING = ("score", "compare", "leaderboard", "gate")
_READING = ("train", "predict", "ask", "prompt", "readers")
COMMANDS = [
    *("convert", "label", "split", "extract", "check", "stats"),
    *_SCORING,
    *_READING,
]


class Refusal(click.ClickException):
    exit_code = 2

    def format_message(self) -> str:
        return printable(self.message)


class Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return COMMANDS

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        return import_module(f"mrctools.cli.{cmd_name}").command if cmd_name in COMMANDS else None

    def invoke(self, ctx: click.Context) -> Any:
        # Exit 1 means a missed gate or a found fault, so nothing else may end that way.
        try:
            return super().invoke(ctx)
        except BrokenPipeError:
            sys.stdout = io.StringIO()
            ctx.exit(141)
        except (InputError, OSError) as error:
            raise Refusal(str(error)) from None
        except MemoryError:
            raise Refusal("Out of memory. Give the data as several smaller files.") from None
        except KeyboardInterrupt:
            click.echo("Interrupted.", err=True)
            ctx.exit(130)


@click.group(cls=Commands, context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100})
@click.version_option(__version__, prog_name="mrctools")
def main() -> None:
    """Data, scores and readers for judicial machine reading comprehension.

    \b
    Example:
      mrctools score pred.json gold.json
    """


def run() -> None:
    """The entry point: process-wide settings, then the command."""
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="backslashreplace")
    # Our arrays are too small for numpy's threads, and a process that has threads is not forked.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    english.hide_torch = set(sys.argv[1:2]).isdisjoint(_READING)
    # Unwinding removes half-written files.
    signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
    # Records hold no cycles, and at the default threshold the collector spends its time looking for some.
    # Scoring makes none at all, and ends soon.
    gc.set_threshold(0 if set(sys.argv[1:2]) <= set(_SCORING) else 500_000, 10, 10)
    try:
        main(prog_name="mrctools")
    except Exception:
        # Python would exit with 1, which a CI job takes for a missed gate.
        sys.excepthook(*sys.exc_info())
        sys.exit(2)
    finally:
        gc.freeze()
