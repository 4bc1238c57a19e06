from typing import Any

import click

from mrctools.cli import names, options
lazy from mrctools.training.predict import predict
lazy from mrctools.views.progress import progress_bar
lazy from mrctools.views.readers import predicted_table


@click.command("predict")
@click.argument("paths", metavar="[MODEL_DIR] INPUT", nargs=-1, required=True, type=options.PATH)
@click.option("-o", "--output", metavar="PRED", required=True, type=options.PATH, help="The file to write.")
@click.option(
    "--to",
    metavar="FORMAT",
    shell_complete=names.formats,
    default="mrc",
    help="Write a data set's submission layout, such as cjrc, cail2020, hotpotqa, squad or msmarco."
    "  [default: ours, with evidence]",
)
@options.untrained_reader
@click.option("--sample", type=int, metavar="N", help="Answer only N questions, drawn by whole contexts.")
@click.option("--seed", metavar="N", default=0, show_default=True, help="The seed that draws the sample.")
@options.reading
@options.printing
def command(paths: tuple[str, ...], as_json: bool, style: str, **arguments: Any) -> None:
    """Answer questions with a trained model, or with a reader that needs no training.

    A model of several seeds writes one file a seed: pred.seed-0.json, pred.seed-1.json and so on.

    \b
    Examples:
      mrctools predict model/ splits/test.jsonl -o pred.json
      mrctools predict model/ test.json -o result.json --to cail2020
    """
    model, data = options.model_and_one(paths, arguments["reader"], "INPUT")
    with progress_bar("Predicting") as progress:
        predicted = predict(model, data, **arguments, progress=progress)
    options.report(predicted, lambda: [predicted_table(predicted)], as_json, style)
