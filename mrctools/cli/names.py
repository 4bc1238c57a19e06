"""Shell completion of names. A registry is imported only when its names are asked for."""

from collections.abc import Callable, Iterable

import click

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
