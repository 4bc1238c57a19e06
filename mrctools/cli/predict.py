from typing import Any

import click

from mrctools.cli import names, options


@click.command("predict")
@click.argument("model", metavar="MODEL_DIR", type=options.PATH)
@click.argument("data", metavar="INPUT", type=options.PATH)
@click.option("-o", "--output", metavar="PRED", required=True, type=options.PATH, help="The file to write.")
@click.option(
    "--to",
    metavar="FORMAT",
    shell_complete=names.formats,
    default="mrc",
    help="Write a submission layout: boolq, cail2020, cail2021, cjrc, dureader, hotpotqa, qangaroo or squad."
    "  [default: ours, with evidence]",
)
@click.option(
    "--set", "settings", metavar="KEY=VALUE", multiple=True, help="Change a setting, such as windows."
)
@options.reading
@options.printing
def command(as_json: bool, style: str, **arguments: Any) -> None:
    """Answer questions with a trained model.

    A model of several seeds writes one file a seed: pred.seed-0.json, pred.seed-1.json and so on.

    \b
    Examples:
      mrctools predict model/ splits/test.jsonl -o pred.json
      mrctools predict model/ test.json -o result.json --to cail2020
    """
    from mrctools.readers.predicting import predict
    from mrctools.views.progress import progress_bar
    from mrctools.views.readers import predicted_table

    with progress_bar("Predicting") as progress:
        predicted = predict(**arguments, progress=progress)
    options.report(predicted, lambda: [predicted_table(predicted)], as_json, style)
