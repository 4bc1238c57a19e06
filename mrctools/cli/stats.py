from typing import Any

import click

from mrctools.cli import options
lazy from mrctools.prepare.stats import stats
lazy from mrctools.views.progress import progress_bar
lazy from mrctools.views.statistics import stats_tables


@click.command()
@click.argument("inputs", nargs=-1, required=True, type=options.PATH)
@click.option(
    "--words/--no-words", "count_words", default=True, help="Count words, which takes most of the time."
)
@options.reading
@options.printing
def command(inputs: tuple[str, ...], as_json: bool, style: str, **settings: Any) -> None:
    """Count documents, questions and lengths.

    Each input gets a column.

    \b
    Example:
      mrctools stats splits/train.jsonl splits/dev.jsonl splits/test.jsonl --format latex
    """
    with progress_bar("Counting") as progress:
        result = stats(inputs, progress=progress, **settings)
    options.report(result, lambda: stats_tables(result, histograms=style == "table"), as_json, style)
