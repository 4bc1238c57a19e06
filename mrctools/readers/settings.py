"""A reader's typed settings, from its preset, then a TOML file, then `key=value` pairs."""

import os
import re
import tomllib
from collections.abc import Iterable, Mapping
from contextlib import suppress
from typing import Any, get_type_hints

import msgspec

from mrctools.errors import InputError, choose, suggest
from mrctools.files import Path, read_text
from mrctools.readers.model_files import plain

# From Python, a mapping. From the command line, `key=value` strings.
Changes = Mapping[str, Any] | Iterable[str]

# These belong to the command, and not to a reader.
_OPTIONS = ("reader", "preset", "seed", "seeds")
_SECRET_NAME = re.compile(r"api_?key|secret|passw(or)?d|(^|access_|auth_|api_|hf_)token$", re.IGNORECASE)
_PASSWORD_IN_URL = re.compile(r"://[^/@\s]*:[^/@\s]*@")


def defaults(reader: Any) -> dict[str, Any]:
    return as_dict(reader.Settings())


def as_dict(settings: object) -> dict[str, Any]:
    return dict(msgspec.to_builtins(settings))


def preset_of(reader: Any, name: str | None) -> tuple[str | None, dict[str, Any]]:
    """The named preset, or else the reader's choice for this machine."""
    presets = getattr(reader, "presets", {})
    if name is None and hasattr(reader, "default_preset"):
        name = reader.default_preset()
    if name is not None and not presets:
        raise InputError("This reader has no presets. Leave out --preset, or choose another --reader.")
    return name, {} if name is None else dict(choose("preset", name, presets))


def from_toml(reader: Any, path: Path) -> dict[str, Any]:
    try:
        values = tomllib.loads(read_text(path))
    except tomllib.TOMLDecodeError as error:
        raise InputError(
            f"{os.fspath(path)}: is not TOML ({error}). Write one `key = value` a line."
        ) from None
    return checked(reader, values, os.fspath(path))


def from_changes(reader: Any, changes: Changes) -> dict[str, Any]:
    if isinstance(changes, Mapping):
        return checked(reader, changes, "settings")
    values: dict[str, Any] = {}
    for change in changes:
        key, equals, text = (part.strip() for part in change.partition("="))
        if _SECRET_NAME.search(key) and key not in defaults(reader):
            # Not the usual message, which repeats the value.
            raise InputError(f"--set {key}: this reader has no such setting. Put a key in the environment.")
        if not equals:
            raise InputError(f"--set {_shown(change)}: has no value. Write it as key=value.")
        # Read as TOML if that suits the setting's type, and otherwise as text, which needs no quotes.
        with suppress(tomllib.TOMLDecodeError, InputError):
            value = None if text == "null" else tomllib.loads(f"value = {text}")["value"]
            values |= checked(reader, {key: value}, "")
            continue
        values |= checked(reader, {key: text}, f"--set {key}={_shown(text)}", strict=False)
    return values


def _shown(text: str) -> str:
    """A value for a message. A long run of letters and digits may be a key that was pasted by mistake."""
    return re.sub(r"(?=[\w-]*\d)[A-Za-z0-9_-]{20,}|sk-[\w-]+", "…", text[:200])


def checked(reader: Any, values: Mapping[str, Any], source: str, strict: bool = True) -> dict[str, Any]:
    """The values as their settings' types, or an error that names `source`."""
    known = getattr(msgspec.inspect.type_info(reader.Settings), "fields", ())
    fields = {field.encode_name: field for field in known}
    hints = get_type_hints(reader.Settings, include_extras=True)
    typed = {}
    for key, value in values.items():
        if key not in fields:
            remedy = suggest(key, fields) if fields else "It has none."
            if key in _OPTIONS:
                remedy = f"Give it as --{key}."
            raise InputError(f"{source}: this reader has no setting {key!r}. {remedy}")
        try:
            typed[key] = msgspec.convert(
                msgspec.to_builtins(value, enc_hook=plain), hints[fields[key].name], strict=strict
            )
        except (TypeError, msgspec.ValidationError) as error:
            choices = getattr(fields[key].type, "values", None)
            remedy = (
                suggest(str(value), map(str, choices))
                if choices
                else f"The default is {defaults(reader)[key]}."
            )
            raise InputError(f"{source}: {key} cannot be {_shown(repr(value))} ({error}). {remedy}") from None
    return typed


def build_settings(reader: Any, values: Mapping[str, Any]) -> Any:
    try:
        return msgspec.convert(msgspec.to_builtins(values), reader.Settings)
    except msgspec.ValidationError as error:
        raise InputError(f"The settings do not go together: {error}") from None


def refuse_secrets(values: Mapping[str, Any]) -> None:
    """A model's settings are saved in its folder, and people share those."""
    for key, value in values.items():
        if isinstance(value, Mapping):
            refuse_secrets(value)
        elif (
            isinstance(value, str)
            and value
            and (_SECRET_NAME.search(str(key)) or _PASSWORD_IN_URL.search(value))
        ):
            raise InputError(
                f"The setting {key} looks like a secret, and would be saved with the model. "
                "Have the reader take it from an environment variable."
            )
