"""Options and output that commands share."""

from collections.abc import Callable, Iterable
from typing import Any, Protocol

import click

from mrctools.cli import names
lazy from mrctools.files import is_standard_output, pretty_json
lazy from mrctools.views.report import report_html
lazy from mrctools.views.table import Table, printable, render

PATH = click.Path(readable=False)
_OUTPUTS = ("output", "html", "per_question", "disagreements", "junit", "summary")


class Result(Protocol):
    @property
    def warnings(self) -> list[str]: ...

    def to_dict(self) -> dict[str, Any]: ...


def reading[Command: Callable[..., Any]](command: Command) -> Command:
    """Adds `format` and `encoding`, which every function that takes data accepts."""
    command = click.option(
        "--encoding", metavar="NAME", help="Encoding of the inputs that are not Unicode, such as gb18030."
    )(command)
    return click.option(
        "--from",
        "format",
        metavar="FORMAT",
        shell_complete=names.formats,
        help="Format of the data.  [default: told from the content]",
    )(command)


def printing[Command: Callable[..., Any]](command: Command) -> Command:
    """Adds `as_json` and `style`, for `report`."""
    command = click.option("--json", "as_json", is_flag=True, help="Print one JSON document instead.")(
        command
    )
    styles = click.Choice(["table", "markdown", "latex", "csv"])
    return click.option("--format", "style", type=styles, default="table", help="How to print tables.")(
        command
    )


confidence = click.option(
    "--confidence", type=float, default=95.0, show_default=True, help="Level of the intervals, as 99 or 0.99."
)
rules = click.option(
    "--rules",
    metavar="NAME",
    shell_complete=names.rules,
    help="Score by this rule set.  [default: the gold's own]",
)
only_predicted = click.option(
    "--only-predicted", is_flag=True, help="Score only the questions that have a prediction."
)
per_question = click.option(
    "--per-question", type=PATH, metavar="FILE", help="Write each question's scores: .csv, or JSON Lines."
)


def html[Command: Callable[..., Any]](command: Command) -> Command:
    """Adds `html` and `no_passages`, for `page`."""
    command = click.option("--no-passages", is_flag=True, help="Leave the passages out of the report.")(
        command
    )
    return click.option("--html", type=PATH, metavar="FILE", help="Write a report to browse the answers in.")(
        command
    )


def page(result: Any, no_passages: bool = False) -> bytes:
    return report_html(result, passages=not no_passages).encode()


_FIELDS = {
    "gold": "Field that holds the gold, in runs that have their own. Then there is no GOLD.",
    "id": "Field that holds the question's id.",
    "evidence": "Field that holds the predicted evidence: facts, sentence numbers or quotes.",
    "answer": "Field that holds the predicted answer, such as output.pred.",
}


def run_layout[Command: Callable[..., Any]](command: Command) -> Command:
    """Adds the options that say where a run has its answers, and how to clean them."""
    for field, text in _FIELDS.items():
        command = click.option(f"--{field}-field", metavar="PATH", help=text)(command)
    command = click.option(
        "--answer-pattern", metavar="REGEX", help="Clean, and take this pattern's last match as the answer."
    )(command)
    return click.option(
        "--clean", is_flag=True, default=False, help="Find the final answer in a language model's reply."
    )(command)


def runs_and_gold(files: tuple[str, ...], gold_field: str | None) -> tuple[tuple[str, ...], str | None]:
    """With --gold-field, every file is a run."""
    if gold_field is None and len(files) < 2:
        raise click.UsageError("Give PRED and then GOLD; or --gold-field, for a run that holds its own gold.")
    return (files, None) if gold_field else (files[:-1], files[-1])


def settings[Command: Callable[..., Any]](
    text: str, usual_reader: str | None = None
) -> Callable[[Command], Command]:
    keys = names.settings(usual_reader)
    return click.option(
        "--set", "settings", metavar="KEY=VALUE", multiple=True, shell_complete=keys, help=text
    )


def untrained_reader[Command: Callable[..., Any]](command: Command) -> Command:
    """Adds `reader` and `settings`, to a command whose first argument is an optional MODEL_DIR."""
    command = settings("Change one of the reader's settings.")(command)
    return click.option(
        "--reader",
        metavar="NAME",
        shell_complete=names.readers,
        help="A reader that needs no training, in place of MODEL_DIR.",
    )(command)


def model_and_one(arguments: tuple[str, ...], reader: str | None, name: str) -> tuple[str | None, str]:
    """`[MODEL_DIR] NAME` as its two parts."""
    if len(arguments) != (2 if reader is None else 1):
        raise click.UsageError(f"Give MODEL_DIR and one {name}, or --reader and one {name}.")
    return arguments[0] if reader is None else None, arguments[-1]


def warn(messages: Iterable[str]) -> None:
    for message in messages:
        click.echo(click.style("Warning: ", fg="yellow") + printable(message), err=True)


def report(result: Result, tables: Callable[[], Iterable[Table]], as_json: bool, style: str) -> None:
    """The result to standard output, unless an output went there; and its warnings to standard error."""
    context = click.get_current_context()
    is_taken = any(is_standard_output(path) for path in map(context.params.get, _OUTPUTS) if path)
    text = pretty_json(result.to_dict()).decode() if as_json else render(tables(), style)
    click.echo(text, nl=False, err=is_taken)
    warn(result.warnings)
    # Held to the end, since a process that exits need not free it piece by piece.
    context.meta[__name__] = result
