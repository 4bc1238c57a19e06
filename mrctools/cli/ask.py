from typing import Any

import click

from mrctools.cli import options
lazy from mrctools.files import pretty_json
lazy from mrctools.training.model import ask
lazy from mrctools.training.question import read_context
lazy from mrctools.views.answer import answer_text
lazy from mrctools.views.progress import progress_bar


@click.command("ask")
@click.argument("given", metavar="[MODEL_DIR] QUESTION", nargs=-1, required=True)
@click.option(
    "--context",
    "paths",
    metavar="FILE",
    required=True,
    multiple=True,
    type=options.PATH,
    help="A text file to read, or - for standard input. Repeat it for several passages.",
)
@click.option("--candidate", "candidates", metavar="TEXT", multiple=True, help="An option to choose among.")
@options.untrained_reader
@click.option("--encoding", metavar="NAME", help="Encoding of a context that is neither Unicode nor GBK.")
@click.option("--json", "as_json", is_flag=True, help="Print one JSON document instead.")
def command(
    given: tuple[str, ...], paths: tuple[str, ...], encoding: str | None, as_json: bool, **arguments: Any
) -> None:
    """Answer one question on a text, and mark the evidence.

    \b
    Examples:
      mrctools ask model/ "张某借了多少钱？" --context judgment.txt
      mrctools ask "Who lent it?" --context case.txt --reader pretrained --set model=NAME
    """
    model, question = options.model_and_one(given, arguments["reader"], "QUESTION")
    context = [read_context(path, encoding) for path in paths]
    with progress_bar("Reading") as progress:
        asked = ask(model, question, context, progress=progress, **arguments)
    click.echo(pretty_json(asked.to_dict()).decode() if as_json else answer_text(asked), nl=False)
    options.warn(asked.warnings)
    if asked.answer is None:
        raise click.exceptions.Exit(2)
