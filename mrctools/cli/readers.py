import click

from mrctools.cli import names, options
lazy from mrctools.readers.registry import list_readers
lazy from mrctools.views.readers import readers_table, settings_table


@click.command("readers")
@click.argument("name", required=False, shell_complete=names.readers)
@options.printing
def command(name: str | None, as_json: bool, style: str) -> None:
    """List the installed readers, or one reader's settings.

    \b
    Examples:
      mrctools readers
      mrctools readers fetsf
    """
    listing = list_readers(name)
    table = readers_table(listing) if name is None else settings_table(listing.readers[0])
    options.report(listing, lambda: [table], as_json, style)
