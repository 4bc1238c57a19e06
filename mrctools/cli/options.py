"""Options and output that commands share."""

from collections.abc import Callable, Iterable, Mapping
from typing import TYPE_CHECKING, Any, Protocol, TypeVar

import click

from mrctools.cli import names

if TYPE_CHECKING:
    from mrctools.views.table import Table

Command = TypeVar("Command", bound=Callable[..., Any])

PATH = click.Path(readable=False)


class Result(Protocol):
    @property
    def warnings(self) -> list[str]: ...

    def to_dict(self) -> dict[str, Any]: ...


def reading(command: Command) -> Command:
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


def printing(command: Command) -> Command:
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


def html(command: Command) -> Command:
    """Adds `html` and `no_passages`, for `page`."""
    command = click.option("--no-passages", is_flag=True, help="Leave the passages out of the report.")(
        command
    )
    return click.option("--html", type=PATH, metavar="FILE", help="Write a report to browse the answers in.")(
        command
    )


def page(result: Any, no_passages: bool = False) -> bytes:
    from mrctools.views.report import report_html

    return report_html(result, passages=not no_passages).encode()


def cleaning(command: Command) -> Command:
    """Adds `clean`, `id_field` and `answer_field`, for a language model's output."""
    for field in ("answer", "id"):
        command = click.option(
            f"--{field}-field", metavar="NAME", help=f"Field of a prediction line that holds its {field}."
        )(command)
    return click.option(
        "--clean", is_flag=True, default=False, help="Tidy a language model's answers first."
    )(command)


def untrained_reader(command: Command) -> Command:
    """Adds `reader` and `settings`, to a command whose first argument is an optional MODEL_DIR."""
    command = click.option(
        "--set", "settings", metavar="KEY=VALUE", multiple=True, help="Change one of the reader's settings."
    )(command)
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
    from mrctools.views.table import printable

    for message in messages:
        click.echo(click.style("Warning: ", fg="yellow") + printable(message), err=True)


def report(result: Result, tables: "Callable[[], Iterable[Table]]", as_json: bool, style: str) -> None:
    """The result to standard output, and its warnings to standard error."""
    from mrctools.files import pretty_json
    from mrctools.views.table import render

    click.echo(pretty_json(result.to_dict()).decode() if as_json else render(tables(), style), nl=False)
    warn(result.warnings)
    # Held to the end, since a process that exits need not free it piece by piece.
    click.get_current_context().meta[__name__] = result


def write_all(contents: "Mapping[str | None, Callable[[], bytes]]", inputs: Iterable[object]) -> None:
    """Side outputs by path, for those that were asked for: all of them, or none."""
    from contextlib import ExitStack

    from mrctools.files import atomic, refuse_overwrite

    inputs = list(inputs)
    with ExitStack() as stack:
        for path, content in contents.items():
            if path is not None:
                refuse_overwrite(path, inputs)
                file = stack.enter_context(atomic(path))
                file.write(content())
                file.flush()
