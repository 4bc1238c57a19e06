from collections.abc import Iterator
from contextlib import contextmanager, suppress
from itertools import pairwise
from typing import Any

import click

from mrctools.cli import options
from mrctools.errors import InputError
lazy from mrctools.cli import outputs
lazy from mrctools.scoring.conditions import nearest_settings
lazy from mrctools.scoring.gate import gate
lazy from mrctools.views import verdict as views
lazy from mrctools.views.table import render
lazy from mrctools.views.verdict import junit_error

_CONDITION = "[SLICE:]METRIC=X"


class GateCommand(click.Command):
    """However a gate ends undecided, its JUnit file says so. An earlier run's pass must not stay."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        words = [part for word in args for part in (word.split("=", 1) if word[:2] == "--" else [word])]
        ctx.meta[__name__] = words
        with _undecided_on_error(words):
            return super().parse_args(ctx, args)

    def invoke(self, ctx: click.Context) -> Any:
        with _undecided_on_error(ctx.meta[__name__]):
            return super().invoke(ctx)


@contextmanager
def _undecided_on_error(words: list[str]) -> Iterator[None]:
    try:
        yield
    except click.exceptions.Exit, BrokenPipeError:
        raise
    except BaseException:
        if "--junit" in words[:-1]:
            report = [(outputs.JUNIT, words[words.index("--junit") + 1])]
            others = [
                word for before, word in pairwise(["", *words]) if before not in ("--junit", "--summary")
            ]
            with suppress(InputError):
                outputs.check_destinations(report, others)
                outputs.write_reports(report, junit_error)
        raise


@click.command(cls=GateCommand)
@click.argument("pred", type=options.PATH)
@click.argument("gold", required=False, type=options.PATH)
@click.option("--min", metavar=_CONDITION, multiple=True, help="Fail below this score, from 0 to 100.")
@click.option("--max", metavar=_CONDITION, multiple=True, help="Fail above this false_answer_rate.")
@click.option(
    "--baseline", type=options.PATH, metavar="FILE", help="Saved `score --json` output, or predictions."
)
@click.option(
    "--max-drop", metavar=_CONDITION, multiple=True, help="Fail if this many points worse than the baseline."
)
@click.option("--significant", is_flag=True, help="Let a drop pass if noise can explain it.")
@click.option(
    "--allow-missing", type=int, metavar="N", help="Questions that may be missing or failed.  [default: 0]"
)
@click.option(
    "--config", type=options.PATH, metavar="FILE", help="Settings.  [default: the nearest pyproject.toml]"
)
@click.option("--junit", type=options.PATH, metavar="FILE", help="Write JUnit XML.")
@click.option("--summary", type=options.PATH, metavar="FILE", help="Add a Markdown summary to this file.")
@options.rules
@options.confidence
@options.run_layout
@options.reading
@options.printing
@click.pass_context
def command(
    context: click.Context,
    /,
    pred: str,
    gold: str | None,
    config: str | None,
    junit: str | None,
    summary: str | None,
    as_json: bool,
    style: str,
    **settings: Any,
) -> None:
    """Fail a CI job when scores miss their conditions.

    Exit 0: every condition is met. Exit 1: one is missed, or predictions are missing. Exit 2: it cannot
    be decided. Conditions may also stand in [tool.mrctools.gate] of pyproject.toml.

    \b
    Examples:
      mrctools gate pred.json gold.json --min joint_f1=40 --min domain=criminal:f1=70
      mrctools gate pred.json gold.json --baseline baseline.json --max-drop f1=0.5
    """
    # An option's default must not override what the settings file says.
    typed = {
        name: value
        for name, value in settings.items()
        if context.get_parameter_source(name) is click.core.ParameterSource.COMMANDLINE
    }
    config = config or nearest_settings()
    verdict = gate(pred, gold, config=config, **typed)
    tables = views.verdict_tables(verdict, config)
    reports = [(outputs.JUNIT, junit), (outputs.SUMMARY, summary)]
    outputs.check_destinations(reports, [pred, *verdict.score.gold.corpus.paths, verdict.baseline, config])
    outputs.write_reports(
        reports, lambda: views.junit(verdict), lambda: b"\n" + render(tables, "markdown").encode()
    )
    options.report(verdict, lambda: tables[:1] if style == "csv" else tables, as_json, style)
    context.exit(0 if verdict.passed else 1)
