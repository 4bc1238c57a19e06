from typing import Any

import click

from mrctools.cli import options
lazy from mrctools.training.prompt import prompt
lazy from mrctools.views.batch import batch_table


@click.command("prompt")
@click.argument("data", metavar="INPUT", type=options.PATH)
@click.option("-o", "--output", metavar="BATCH", required=True, type=options.PATH, help="The file to write.")
@click.option("--model", metavar="NAME", required=True, help="The model, as the service names it.")
@click.option("--shots", type=int, metavar="N", help="Put N worked examples before each question.")
@click.option("--shots-from", metavar="TRAIN", type=options.PATH, help="The labelled file of the examples.")
@click.option("--template", metavar="FILE", type=options.PATH, help="Your own wording of the prompt.")
@options.settings("Change a setting of llm.", "llm")
@click.option("--sample", type=int, metavar="N", help="Write only N questions, drawn by whole contexts.")
@click.option("--seed", metavar="N", default=0, show_default=True, help="The seed that draws the sample.")
@options.reading
@options.printing
def command(as_json: bool, style: str, **arguments: Any) -> None:
    """Write a language model's requests as a batch file.

    They are the requests that `predict --reader llm` sends. Nothing is sent, and `score` reads the
    batch's output.

    \b
    Examples:
      mrctools prompt splits/test.jsonl -o batch.jsonl --model NAME
      mrctools prompt test.jsonl -o batch.jsonl --model NAME --shots 3 --shots-from train.jsonl
    """
    batch = prompt(**arguments)
    options.report(batch, lambda: [batch_table(batch)], as_json, style)
