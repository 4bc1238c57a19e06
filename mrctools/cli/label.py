from typing import Any

import click

from mrctools.cli import names, options
lazy from mrctools.training.label import label
lazy from mrctools.views.label import tables
lazy from mrctools.views.progress import progress_bar


@click.command()
@click.argument("inputs", nargs=-1, required=True, type=options.PATH)
@click.option("-o", "--output", required=True, type=options.PATH, help="File to write.")
@click.option(
    "--method",
    metavar="NAME",
    shell_complete=names.labelling_methods,
    default="question",
    show_default=True,
    help="question, offset or self-training.",
)
@click.option(
    "--preset",
    metavar="NAME",
    shell_complete=names.presets,
    help="For self-training: cpu, gpu or paper.  [default: by the hardware]",
)
@options.settings("For self-training: one setting.", "self-training")
@click.option(
    "--seed", type=click.IntRange(0, 2**32 - 2), metavar="N", help="For self-training.  [default: 0]"
)
@click.option("--replace-annotated", is_flag=True, help="Discard evidence that people annotated, too.")
@click.option(
    "--to", metavar="FORMAT", shell_complete=names.formats, help="Format to write.  [default: ours]"
)
@options.reading
@options.printing
def command(inputs: tuple[str, ...], as_json: bool, style: str, **arguments: Any) -> None:
    """Derive evidence from the answers, for training.

    offset takes the sentences that an answer's span touches. question first moves a span that stands at
    the first of several mentions to the one that suits the question. self-training does the same, and
    trains a model to give evidence to yes/no questions, which have no span.

    \b
    Examples:
      mrctools label cjrc/train.json -o train.jsonl
      mrctools label cjrc/train.json -o train.jsonl --method self-training --set rounds=2
    """
    with progress_bar("Labelling") as progress:
        result = label(inputs, progress=progress, **arguments)
    options.report(result, lambda: tables(result), as_json, style)
