from typing import Any

import click

from mrctools.cli import options
lazy from mrctools.cli import outputs
lazy from mrctools.scoring import agreement
lazy from mrctools.scoring.score import Score, score
lazy from mrctools.views.rows import rows_bytes
lazy from mrctools.views.scores import score_tables


@click.command()
@click.argument("files", nargs=-1, required=True, type=options.PATH, metavar="PRED... [GOLD]")
@options.rules
@options.confidence
@options.only_predicted
@click.option(
    "--by", metavar="SLICE", multiple=True, help="Rows for this slice.  [default: those with few values]"
)
@click.option("--human", is_flag=True, help="Score the gold's references against each other. Takes no PRED.")
@click.option(
    "--disagreements",
    type=options.PATH,
    metavar="FILE",
    help="With --human, write a sheet to settle: .xlsx or .csv.",
)
@options.html
@options.per_question
@options.run_layout
@options.reading
@options.printing
def command(
    files: tuple[str, ...],
    by: tuple[str, ...],
    human: bool,
    disagreements: str | None,
    html: str | None,
    no_passages: bool,
    per_question: str | None,
    as_json: bool,
    style: str,
    **settings: Any,
) -> None:
    """Score predictions by the gold's official rules.

    Several prediction files are taken as seeds of one system. For several systems, use leaderboard.

    \b
    Examples:
      mrctools score pred.json gold.json
      mrctools score seed1.json seed2.json seed3.json gold.json --format latex
      mrctools score llm.jsonl gold.json --clean --html report.html
      mrctools score run.jsonl --gold-field answers --rules squad
      mrctools score --human wang.xlsx li.xlsx --disagreements settle.xlsx
    """
    reports = [
        (outputs.HTML, html),
        (outputs.PER_QUESTION, per_question),
        (outputs.DISAGREEMENTS, disagreements),
    ]
    outputs.check_destinations(reports, files)
    if disagreements and not human:
        raise click.UsageError("--disagreements needs --human.")
    result: Score
    if human:
        result = agreed = agreement.human(
            files, **{name: settings[name] for name in ("rules", "confidence", "format", "encoding")}
        )
    else:
        result = score(*options.runs_and_gold(files, settings["gold_field"]), **settings)
    # The gold may name further files.
    outputs.check_destinations(reports, result.gold.corpus.paths)
    for name in by:
        result.slice(name)
    tables = [] if as_json else score_tables(result, by, one_table=style == "csv")

    def rows() -> bytes:
        return rows_bytes(result.per_question(), per_question or "")

    outputs.write_reports(
        reports,
        lambda: options.page(result, no_passages),
        rows,
        lambda: agreed.disagreement_sheet(disagreements or ""),
    )
    options.report(result, lambda: tables, as_json, style)
