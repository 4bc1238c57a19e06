"""Predictions from a saved model, from each of several seeds, or from a reader that needs no training."""

import glob
from pathlib import Path

from mrctools import files
from mrctools.errors import InputError
from mrctools.formats.corpus import Corpus, Data
from mrctools.formats.replacing import refuse_other_content
from mrctools.formats.submissions import check_destination, prediction_format, write_predictions
from mrctools.progress import Progress
from mrctools.readers.base import PredictionRun
from mrctools.readers.settings import Changes
from mrctools.training.manifest import read_manifest, seed_name
from mrctools.training.model import ModelOutput, Predicted, load_model, trained_models
from mrctools.training.sampling import sample_by_group


def predict(
    model: files.Path | None = None,
    data: Data | None = None,
    output: files.Path | None = None,
    *,
    reader: str | None = None,
    to: str = "mrc",
    settings: Changes = (),
    sample: int | None = None,
    seed: int = 0,
    format: str | None = None,
    encoding: str | None = None,
    progress: Progress | None = None,
) -> Predicted:
    """Answer every question, or a `sample` that `seed` draws, with the folder `model` or with `reader`.

    With several seeds, `pred.json` becomes `pred.seed-0.json` and so on.
    """
    if data is None:
        raise InputError("There are no questions to answer. With `reader`, give them as `data=`.")
    prediction_format(to)
    warnings: list[str] = []
    targets = _targets(model, output, warnings)
    corpus = Corpus(data, format=format, encoding=encoding)
    records = list(corpus.records())
    warnings += corpus.warnings
    if sample is not None:
        records = sample_by_group(records, sample, seed)
    inputs = [*corpus.paths, *(part for folder in targets if folder for part in folder.rglob("*"))]
    for file in filter(None, targets.values()):
        check_destination(file, to)
        files.refuse_overwrite(file, inputs)
        refuse_other_content(file)
    outputs = []
    for folder, path in targets.items():
        loaded = load_model(folder, reader=reader, settings=settings)
        run = PredictionRun(output=path, progress=progress or Progress(), warnings=warnings)
        predictions = loaded.answer(records, corpus.name, run)
        outputs.append(ModelOutput(loaded.name, None if path is None else str(path), predictions))
    for each in outputs:
        if each.file:
            warnings += write_predictions(each.predictions, records, each.file, to)
    return Predicted(outputs, list(dict.fromkeys(warnings)))


def _targets(
    model: files.Path | None, output: files.Path | None, warnings: list[str]
) -> dict[Path | None, Path | None]:
    """The folder of each model, with the file for its predictions."""
    path = None if output is None else Path(output)
    if path and path.is_dir():
        raise InputError(f"{path}: is a folder. Name a file, such as {path / 'pred.json'}.")
    if model is None:
        return {None: path}
    folder = Path(model)
    models = trained_models(folder)
    if models == [folder]:
        return {folder: path}
    if path == Path("-"):
        raise InputError(
            f"{folder}: has a model for each seed, and each needs a file. Give -o a name, or one seed."
        )
    absent = [name for name in map(seed_name, read_manifest(models[0]).seeds) if folder / name not in models]
    warnings += [f"{folder}: {name} was trained too, and is missing." for name in absent]
    paths = [path and _seed_file(path, each.name) for each in models]
    if path:
        _refuse_stale_seeds(path, paths)
    return dict(zip(models, paths, strict=True))


def _refuse_stale_seeds(output: Path, paths: list[Path | None]) -> None:
    """`score pred.seed-*.json` would take another model's file for a seed of this one."""
    pattern = _seed_file(Path(glob.escape(output.name)), "seed-[0-9]*").name
    if stale := sorted(set(output.parent.glob(pattern)) - set(paths)):
        raise InputError(
            f"{stale[0]}: is left from other seeds than this model's. Remove it, or choose another name."
        )


def _seed_file(output: Path, seed: str) -> Path:
    ending = "".join(output.suffixes[-2:]) if output.suffix == ".gz" else output.suffix
    return output.with_name(f"{output.name.removesuffix(ending)}.{seed}{ending}")
