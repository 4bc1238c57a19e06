from typing import Any

import click

from mrctools.cli import options


@click.command()
@click.argument("files", nargs=-1, required=True, type=options.PATH, metavar="PRED... GOLD")
@options.rules
@options.confidence
@options.only_predicted
@click.option(
    "--by", metavar="SLICE", multiple=True, help="Rows for this slice.  [default: those with few values]"
)
@click.option("--human", is_flag=True, help="Score the gold's references against each other. Takes no PRED.")
@click.option("--html", type=options.PATH, metavar="FILE", help="Write a report to browse the errors in.")
@options.per_question
@options.cleaning
@options.reading
@options.printing
def command(
    files: tuple[str, ...],
    by: tuple[str, ...],
    human: bool,
    html: str | None,
    per_question: str | None,
    as_json: bool,
    style: str,
    **settings: Any,
) -> None:
    """Score predictions by the gold's official rules.

    Several prediction files are taken as seeds of one system.

    \b
    Examples:
      mrctools score pred.json gold.json
      mrctools score seed1.json seed2.json seed3.json gold.json --format latex
      mrctools score llm.jsonl gold.json --clean --html report.html
    """
    from mrctools.scoring.score import score
    from mrctools.views.scores import score_tables

    *predictions, gold = files
    if human == bool(predictions):
        raise click.UsageError("Give PRED and then GOLD; or with --human, GOLD alone.")
    if human:
        from mrctools.scoring import agreement

        result = agreement.human(
            gold, **{name: settings[name] for name in ("rules", "confidence", "format", "encoding")}
        )
    else:
        result = score(predictions, gold, **settings)
    tables = [] if as_json else score_tables(result, by, one_table=style == "csv")

    def page() -> bytes:
        from mrctools.views.report import report_html

        return report_html(result).encode()

    def rows() -> bytes:
        from mrctools.views.rows import rows_bytes

        return rows_bytes(result.per_question(), per_question or "")

    options.write_all({html: page, per_question: rows}, files)
    options.report(result, lambda: tables, as_json, style)
