from typing import Any

import click

from mrctools.cli import names, options
lazy from mrctools.cli import outputs
lazy from mrctools.scoring.leaderboard import leaderboard
lazy from mrctools.views.leaderboard import leaderboard_table


@click.command()
@click.argument("files", nargs=-1, type=options.PATH, metavar="[NAME=]PRED... [GOLD]")
@click.option("--config", type=options.PATH, metavar="FILE", help="A TOML file of systems and data sets.")
@click.option(
    "--metric",
    "metrics",
    metavar="NAME",
    multiple=True,
    shell_complete=names.metrics,
    help="A column; the first ranks.  [default: the data set's main metrics]",
)
@click.option("--baseline", metavar="NAME", help="Test each system against this one, not against the best.")
@click.option(
    "--allow-missing",
    type=click.IntRange(0),
    metavar="N",
    help="Questions that a system may lack, though others answered them.  [default: 5%]",
)
@options.rules
@options.confidence
@options.only_predicted
@click.option("--html", type=options.PATH, metavar="FILE", help="Write a report that draws the intervals.")
@options.run_layout
@options.reading
@options.printing
def command(files: tuple[str, ...], html: str | None, as_json: bool, style: str, **settings: Any) -> None:
    """Rank several systems, for a paper's main table.

    Marks the best, and those that cannot be told from it. A system's name is the part of its path that
    differs, or NAME. One name on several files makes them its seeds.

    \b
    Examples:
      mrctools leaderboard runs/*.json gold.json
      mrctools leaderboard ours=s0.json ours=s1.json bert=bert.json gold.json --baseline bert
      mrctools leaderboard --config table.toml --format latex
    """
    given = (files, None) if settings["config"] else options.runs_and_gold(files, settings["gold_field"])
    reports = [(outputs.HTML, html)]
    outputs.check_destinations(reports, [*files, settings["config"]])
    result = leaderboard(*given, **settings)
    # NAME=FILE and a config name further inputs.
    scores = [system.score for board in result.boards for system in board.systems]
    read = [path for score in scores for path in (*score.gold.corpus.paths, *(r.name for r in score.runs))]
    outputs.check_destinations(reports, read)
    outputs.write_reports(reports, lambda: options.page(result))
    options.report(result, lambda: [leaderboard_table(result, style)], as_json, style)
