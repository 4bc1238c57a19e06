from typing import Any

import click

from mrctools.cli import names, options
lazy from mrctools.prepare.convert import convert
lazy from mrctools.views.data import conversion_tables
lazy from mrctools.views.progress import progress_bar


@click.command()
@click.argument("inputs", nargs=-1, required=True, type=options.PATH)
@click.option("-o", "--output", required=True, type=options.PATH, help="File to write.")
@click.option(
    "--to",
    metavar="FORMAT",
    shell_complete=names.formats,
    help="Format to write.  [default: mrc; for .csv, .xlsx and .parquet, theirs]",
)
@click.option(
    "--whole-article", is_flag=True, help="Give each question all the paragraphs that share its title."
)
@options.reading
@options.printing
def command(inputs: tuple[str, ...], output: str, as_json: bool, style: str, **settings: Any) -> None:
    """Convert data sets to one schema, or to one another.

    Several inputs are pooled. Formats: mrc, cjrc, cail2020, cail2021, lawbench, cmrc2018, hotpotqa, squad,
    dureader, msmarco, msmarco-nlg, triviaqa, boolq, qangaroo, table, parquet.

    \b
    Examples:
      mrctools convert dev.json -o dev.jsonl
      mrctools convert cjrc.json --to cail2020 -o more_training.json
    """
    with progress_bar("Converting") as progress:
        result = convert(inputs, output, progress=progress, **settings)
    options.report(result, lambda: conversion_tables(result), as_json, style)
