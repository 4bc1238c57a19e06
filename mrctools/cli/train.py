from typing import Any

import click

from mrctools.cli import names, options
lazy from mrctools.training.train import is_main_process, train
lazy from mrctools.views.progress import progress_bar
lazy from mrctools.views.readers import trained_table


@click.command("train")
@click.argument("data", metavar="TRAIN...", nargs=-1, required=True, type=options.PATH)
@click.option("--dev", metavar="DEV", required=True, type=options.PATH, help="Data to choose the model on.")
@click.option("-o", "--output", metavar="DIR", required=True, type=options.PATH, help="The folder to write.")
@click.option(
    "--reader",
    metavar="NAME",
    shell_complete=names.readers,
    default="fetsf",
    show_default=True,
    help="See `mrctools readers`.",
)
@click.option(
    "--preset",
    metavar="NAME",
    shell_complete=names.presets,
    help="cpu, gpu or paper.  [default: by the hardware]",
)
@click.option(
    "--encoder", metavar="NAME", help="A Hugging Face name or a folder.  [default: by the language]"
)
@click.option("--config", metavar="FILE", type=options.PATH, help="A TOML file of settings, over the preset.")
@options.settings("One setting, over the file.")
@click.option("--seed", metavar="N", default=0, show_default=True, help="The first seed.")
@click.option("--seeds", metavar="N", default=1, show_default=True, help="Train this many, into DIR/seed-N.")
@click.option("--resume", is_flag=True, help="Go on with a run that was stopped.")
@click.option("--overwrite", is_flag=True, help="Replace the model, or the stopped run, in DIR.")
@click.option("--allow-overlap", is_flag=True, help="Accept a DEV that shares contexts with TRAIN.")
@click.option(
    "--hold-out",
    metavar="FILE",
    multiple=True,
    type=options.PATH,
    help="Leave out the training questions that share a context with this file. Repeatable.",
)
@options.reading
@options.printing
def command(as_json: bool, style: str, hold_out: tuple[str, ...], **arguments: Any) -> None:
    """Train a reader on one or more files.

    `mrctools readers NAME` lists the settings that --set and --config take.

    \b
    Examples:
      mrctools train splits/train.jsonl --dev splits/dev.jsonl -o model/
      mrctools train train.json cjrc.json --dev dev.json -o runs/ --seeds 5 --set epochs=4
    """
    with progress_bar("Training") as progress:
        trained = train(**arguments, hold_out=hold_out or None, progress=progress)
    if is_main_process():
        options.report(trained, lambda: [trained_table(trained)], as_json, style)
