from typing import Any

import click

from mrctools.cli import options


@click.command()
@click.option(
    "-a", multiple=True, required=True, type=options.PATH, metavar="PRED", help="System a; repeat for seeds."
)
@click.option(
    "-b", multiple=True, required=True, type=options.PATH, metavar="PRED", help="System b; repeat for seeds."
)
@click.argument("gold", type=options.PATH)
@options.rules
@options.confidence
@options.only_predicted
@click.option(
    "--show", type=click.IntRange(0), default=5, show_default=True, help="Fixed and broken questions to list."
)
@options.html
@options.per_question
@options.cleaning
@options.reading
@options.printing
def command(
    a: tuple[str, ...],
    b: tuple[str, ...],
    gold: str,
    show: int,
    html: str | None,
    no_passages: bool,
    per_question: str | None,
    as_json: bool,
    style: str,
    **settings: Any,
) -> None:
    """Test whether system b differs from system a.

    Gives each metric's difference, b minus a, with an interval and a p-value, paired and clustered.

    \b
    Examples:
      mrctools compare -a old.json -b new.json gold.json
      mrctools compare -a old1.json -a old2.json -b new1.json -b new2.json gold.json
    """
    from mrctools.scoring.compare import compare
    from mrctools.views.comparison import comparison_tables
    from mrctools.views.rows import rows_bytes

    result = compare(a, b, gold, **settings)
    options.write_all(
        {
            html: lambda: options.page(result, no_passages),
            per_question: lambda: rows_bytes(result.per_question(), per_question or ""),
        },
        [*a, *b, gold],
    )
    shown = 0 if style == "latex" else show
    options.report(result, lambda: comparison_tables(result, shown, one_table=style == "csv"), as_json, style)
