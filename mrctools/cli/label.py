from typing import Any

import click

from mrctools.cli import names, options


@click.command()
@click.argument("inputs", nargs=-1, required=True, type=options.PATH)
@click.option("-o", "--output", required=True, type=options.PATH, help="File to write.")
@click.option(
    "--method",
    metavar="NAME",
    shell_complete=names.among(["question", "offset", "self-training"]),
    default="question",
    show_default=True,
    help="question, offset or self-training.",
)
@click.option(
    "--preset",
    metavar="NAME",
    shell_complete=names.presets,
    help="For self-training: cpu, gpu or paper.  [default: by the hardware]",
)
@click.option("--set", "settings", metavar="KEY=VALUE", multiple=True, help="For self-training: one setting.")
@click.option(
    "--seed", type=click.IntRange(0, 2**32 - 2), metavar="N", help="For self-training.  [default: 0]"
)
@click.option("--replace-annotated", is_flag=True, help="Discard evidence that people annotated, too.")
@click.option(
    "--to", metavar="FORMAT", shell_complete=names.formats, help="Format to write.  [default: ours]"
)
@options.reading
@options.printing
def command(
    method: str,
    preset: str | None,
    settings: tuple[str, ...],
    seed: int | None,
    inputs: tuple[str, ...],
    as_json: bool,
    style: str,
    **arguments: Any,
) -> None:
    """Derive evidence from the answers, for training.

    offset takes the sentences that an answer's span touches. question first moves a span that stands at
    the first of several mentions to the one that suits the question. self-training does the same, and
    trains a model to give evidence to yes/no questions, which have no span.

    \b
    Examples:
      mrctools label cjrc/train.json -o train.jsonl
      mrctools label cjrc/train.json -o train.jsonl --method self-training --set rounds=2
    """
    from mrctools.errors import InputError, choose
    from mrctools.prepare.label import METHODS, label
    from mrctools.views.label import tables
    from mrctools.views.progress import progress_bar

    if ruled := choose("labelling method", method, {**METHODS, "self-training": None}):
        if preset or settings or seed is not None:
            raise InputError(f"--method {method} trains nothing. Leave out --preset, --set and --seed.")
        with progress_bar("Labelling") as progress:
            result = label(inputs, method=ruled, progress=progress, **arguments)
    else:
        from mrctools.readers.self_training.labelling import self_training
        from mrctools.views.progress import progress_bar

        with progress_bar("Training") as progress:
            taught = self_training(preset=preset, settings=settings, seed=seed or 0, progress=progress)
            result = label(inputs, method=taught, **arguments)
    options.report(result, lambda: tables(result), as_json, style)
