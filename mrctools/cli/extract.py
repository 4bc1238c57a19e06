from typing import Any

import click

from mrctools.cli import names, options
lazy from mrctools.prepare.extract import extract
lazy from mrctools.views.extract import tables
lazy from mrctools.views.progress import progress_bar


@click.command()
@click.argument("inputs", nargs=-1, required=True, type=options.PATH)
@click.option("-o", "--output", type=options.PATH, help="File to write. Optional with --compare.")
@click.option(
    "--method",
    metavar="NAME",
    shell_complete=names.extractors,
    default="ranked",
    show_default=True,
    help="ranked, bleu4, tfidf or lead.",
)
@click.option(
    "--max-length",
    type=int,
    metavar="N",
    help="Most that one passage keeps.  [default: what a 512-token reader has left beside the question, "
    "or 500 words]",
)
@click.option("--unit", metavar="word|char", help="Unit of length.  [default: char for judgments, else word]")
@click.option(
    "--max-passages", type=int, metavar="N", help="Most passages kept.  [default: all; 8 for tfidf]"
)
@click.option("--compare", is_flag=True, help="Also measure every method at several budgets.")
@click.option(
    "--jobs", type=int, metavar="N", help="Processes to use.  [default: the cores, for large files]"
)
@click.option(
    "--to", metavar="FORMAT", shell_complete=names.formats, help="Format to write.  [default: ours]"
)
@options.reading
@options.printing
def command(inputs: tuple[str, ...], output: str | None, as_json: bool, style: str, **settings: Any) -> None:
    """Shorten passages to what a reader needs.

    Sentence numbers do not move, so predictions made on the result score against the original gold.
    On judgments, ranked keeps the most; bleu4 is the published method.

    \b
    Examples:
      mrctools extract train.jsonl -o short.jsonl --max-length 256
      mrctools extract dev.jsonl --compare
    """
    if output is None and not settings["compare"]:
        raise click.UsageError("Name the file to write with -o, or only measure with --compare.")
    with progress_bar("Extracting") as progress:
        result = extract(inputs, output, progress=progress, **settings)
    options.report(result, lambda: tables(result), as_json, style)
