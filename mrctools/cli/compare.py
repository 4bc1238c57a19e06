from typing import Any

import click

from mrctools.cli import options
lazy from mrctools.cli import outputs
lazy from mrctools.scoring.compare import compare
lazy from mrctools.views.comparison import comparison_tables
lazy from mrctools.views.rows import rows_bytes


@click.command()
@click.option(
    "-a", multiple=True, required=True, type=options.PATH, metavar="PRED", help="System a; repeat for seeds."
)
@click.option(
    "-b", multiple=True, required=True, type=options.PATH, metavar="PRED", help="System b; repeat for seeds."
)
@click.argument("gold", required=False, type=options.PATH)
@options.rules
@options.confidence
@options.only_predicted
@click.option(
    "--show", type=click.IntRange(0), default=5, show_default=True, help="Fixed and broken questions to list."
)
@click.option(
    "--by", metavar="SLICE", multiple=True, help="Rows for this slice.  [default: those that moved most]"
)
@options.html
@options.per_question
@options.run_layout
@options.reading
@options.printing
def command(
    a: tuple[str, ...],
    b: tuple[str, ...],
    gold: str | None,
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
    reports = [(outputs.HTML, html), (outputs.PER_QUESTION, per_question)]
    outputs.check_destinations(reports, [*a, *b, gold])
    result = compare(a, b, gold, **settings)
    # The gold may name further files.
    outputs.check_destinations(reports, result.a.gold.corpus.paths)
    outputs.write_reports(
        reports,
        lambda: options.page(result, no_passages),
        lambda: rows_bytes(result.per_question(), per_question or ""),
    )
    shown = 0 if style == "latex" else show
    options.report(result, lambda: comparison_tables(result, shown, one_table=style == "csv"), as_json, style)
