from typing import Any

import click

from mrctools.cli import names, options
lazy from mrctools.prepare.split.run import split
lazy from mrctools.views.data import split_tables
lazy from mrctools.views.progress import progress_bar


@click.command()
@click.argument("inputs", nargs=-1, required=True, type=options.PATH)
@click.option(
    "-o", "--output", required=True, type=options.PATH, help="Folder for the parts and manifest.json."
)
@click.option("--ratio", help="train:dev:test, or train:test.  [default: 6:2:2, or that of --keep]")
@click.option("--seed", type=int, default=0, show_default=True, help="Another seed gives other members.")
@click.option(
    "--group-by", metavar="FIELD", multiple=True, help="Also keep equal values of this field together."
)
@click.option(
    "--keep", metavar="DIR", type=options.PATH, help="An earlier split, whose questions stay in their parts."
)
@click.option(
    "--to", metavar="FORMAT", shell_complete=names.formats, help="Format of the parts.  [default: mrc]"
)
@options.reading
@options.printing
def command(inputs: tuple[str, ...], output: str, as_json: bool, style: str, **settings: Any) -> None:
    """Split into train, dev and test without leaks.

    Questions that share a context, or most of one, stay in one part. The parts are balanced by data set,
    domain and answer type.

    \b
    Examples:
      mrctools split train.json -o splits/
      mrctools split cases.csv --ratio 8:1:1 --group-by court -o splits/
      mrctools split train.json more.json --keep splits/ -o splits_2/
    """
    with progress_bar("Splitting") as progress:
        result = split(inputs, output, progress=progress, **settings)
    options.report(result, lambda: split_tables(result), as_json, style)
