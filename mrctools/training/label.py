"""The command `label`, with the methods that train a reader beside those that follow a rule."""

from mrctools.errors import InputError, choose
from mrctools.files import Path
from mrctools.formats.corpus import Data
from mrctools.prepare import label as by_rule
from mrctools.prepare.label import Labelling, Method
from mrctools.progress import Progress
from mrctools.readers.self_training.labelling import NAME, self_training
from mrctools.readers.settings import Changes

# Each makes a `Method` from a preset, settings and a seed.
_TRAINED = {NAME: self_training}
METHODS = dict.fromkeys([*by_rule.METHODS, *_TRAINED])


def label(
    data: Data,
    output: Path | None = None,
    *,
    method: str | Method = by_rule.QUESTION,
    preset: str | None = None,
    settings: Changes = (),
    seed: int | None = None,
    replace_annotated: bool = False,
    to: str | None = None,
    format: str | None = None,
    encoding: str | None = None,
    progress: Progress | None = None,
) -> Labelling:
    """Give records evidence, marked with the method. With no `output`, the result holds them.

    `preset`, `settings` and `seed` are for a method that trains.
    """
    if isinstance(method, str):
        choose("labelling method", method, METHODS)
    if isinstance(method, str) and method in _TRAINED:
        method = _TRAINED[method](preset=preset, settings=settings, seed=seed or 0, progress=progress)
    elif preset or settings or seed is not None:
        name = method if isinstance(method, str) else method.name
        raise InputError(f"--method {name} trains nothing. Leave out --preset, --set and --seed.")
    return by_rule.label(
        data,
        output,
        method=method,
        replace_annotated=replace_annotated,
        to=to,
        format=format,
        encoding=encoding,
        progress=progress,
    )
