from typing import Any

import click

from mrctools.cli import options
lazy from mrctools.prepare.check import check
lazy from mrctools.views.findings import check_tables
lazy from mrctools.views.progress import progress_bar


@click.command()
@click.argument("inputs", nargs=-1, required=True, type=options.PATH)
@options.reading
@options.printing
@click.pass_context
def command(
    context: click.Context, /, inputs: tuple[str, ...], as_json: bool, style: str, **settings: Any
) -> None:
    """Find faults in files, and leaks between them.

    Exits 1 on an error or a leak. The known quirks of the official files are warnings.

    \b
    Examples:
      mrctools check cases.csv
      mrctools check train.json dev.json test.json
    """
    with progress_bar("Checking") as progress:
        result = check(inputs, progress=progress, **settings)
    options.report(result, lambda: check_tables(result), as_json, style)
    context.exit(0 if result.passed else 1)
