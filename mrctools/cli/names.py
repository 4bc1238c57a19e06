"""Shell completion of names. A registry is imported only when its names are asked for."""

from collections.abc import Callable, Iterable
from contextlib import suppress
lazy from pathlib import Path

import click

from mrctools.errors import InputError
lazy from mrctools.formats.registry import FORMATS
lazy from mrctools.prepare.extract.registry import EXTRACTORS
lazy from mrctools.readers.registry import find_reader, list_readers
lazy from mrctools.readers.settings import defaults
lazy from mrctools.scoring.metrics import METRICS
lazy from mrctools.scoring.rules import RULES
lazy from mrctools.training.label import METHODS
lazy from mrctools.training.manifest import models_in, read_manifest

Completer = Callable[[click.Context, click.Parameter, str], list[str]]


def among(names: Callable[[], Iterable[str]]) -> Completer:
    return lambda context, parameter, typed: [name for name in names() if name.startswith(typed)]


formats = among(lambda: FORMATS)
metrics = among(lambda: METRICS)
rules = among(lambda: RULES)
extractors = among(lambda: EXTRACTORS)
labelling_methods = among(lambda: METHODS)
presets = among(lambda: ["cpu", "gpu", "paper"])
readers = among(lambda: [entry.name for entry in list_readers().readers])


def settings(usual_reader: str | None = None) -> Completer:
    """The keys of `--set`: those of the reader named, or those that the model named lets change."""

    def complete(context: click.Context, parameter: click.Parameter, typed: str) -> list[str]:
        keys: Iterable[str] = ()
        with suppress(InputError, OSError):
            if reader := context.params.get("reader") or usual_reader:
                keys = defaults(find_reader(reader))
            # While an option still lacks its value, click leaves the arguments unparsed.
            elif models := [model for path in context.args[:1] for model in models_in(Path(path))]:
                keys = getattr(find_reader(read_manifest(models[0]).reader), "adjustable", ())
        return among(lambda: [f"{key}=" for key in keys])(context, parameter, typed)

    return complete
