"""Shell completion of names. A registry is imported only when its names are asked for."""

from collections.abc import Callable, Iterable
from contextlib import suppress

import click

from mrctools.errors import InputError

Completer = Callable[[click.Context, click.Parameter, str], list[str]]


def among(names: Iterable[str]) -> Completer:
    return lambda context, parameter, typed: [name for name in names if name.startswith(typed)]


def _keys_of(registry: str) -> Completer:
    def complete(context: click.Context, parameter: click.Parameter, typed: str) -> list[str]:
        from pkgutil import resolve_name

        return among(resolve_name(registry))(context, parameter, typed)

    return complete


formats = _keys_of("mrctools.formats.registry:FORMATS")
metrics = _keys_of("mrctools.scoring.metrics:METRICS")
rules = _keys_of("mrctools.scoring.rules:RULES")
extractors = _keys_of("mrctools.prepare.extract.registry:EXTRACTORS")
labelling_methods = _keys_of("mrctools.training.label:METHODS")
presets = among(["cpu", "gpu", "paper"])


def readers(context: click.Context, parameter: click.Parameter, typed: str) -> list[str]:
    from mrctools.readers.registry import list_readers

    return among(entry.name for entry in list_readers().readers)(context, parameter, typed)


def settings(usual_reader: str | None = None) -> Completer:
    """The keys of `--set`: those of the reader named, or those that the model named lets change."""

    def complete(context: click.Context, parameter: click.Parameter, typed: str) -> list[str]:
        from pathlib import Path

        from mrctools.readers.registry import find_reader
        from mrctools.readers.settings import defaults
        from mrctools.training.manifest import models_in, read_manifest

        keys: Iterable[str] = ()
        with suppress(InputError, OSError):
            if reader := context.params.get("reader") or usual_reader:
                keys = defaults(find_reader(reader))
            # While an option still lacks its value, click leaves the arguments unparsed.
            elif models := [model for path in context.args[:1] for model in models_in(Path(path))]:
                keys = getattr(find_reader(read_manifest(models[0]).reader), "adjustable", ())
        return among(f"{key}=" for key in keys)(context, parameter, typed)

    return complete
