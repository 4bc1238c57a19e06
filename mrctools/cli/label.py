from typing import Any

import click

from mrctools.cli import options


@click.command()
@click.argument("inputs", nargs=-1, required=True, type=options.PATH)
@click.option("-o", "--output", required=True, type=options.PATH, help="File to write.")
@click.option("--method", metavar="NAME", default="question", show_default=True, help="question or offset.")
@click.option("--replace-annotated", is_flag=True, help="Discard evidence that people annotated, too.")
@click.option("--to", metavar="FORMAT", help="Format to write.  [default: ours]")
@options.reading
@options.printing
def command(inputs: tuple[str, ...], output: str, as_json: bool, style: str, **settings: Any) -> None:
    """Derive evidence from the answers, for training.

    offset takes the sentences that an answer's span touches. question first moves a span that stands at
    the first of several mentions to the one that suits the question.

    \b
    Example:
      mrctools label cjrc/train.json -o train.jsonl
    """
    from mrctools.prepare.label import label
    from mrctools.views.label import tables
    from mrctools.views.progress import progress_bar

    with progress_bar("Labelling") as progress:
        result = label(inputs, output, progress=progress, **settings)
    options.report(result, lambda: tables(result), as_json, style)
