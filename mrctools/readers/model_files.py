"""The small typed JSON files of a model folder."""

import os
from pathlib import Path
from typing import Any

import msgspec

from mrctools.errors import InputError
from mrctools.files import pretty_json, read_text, write_bytes


def encode(value: object) -> bytes:
    """JSON of what a reader hands us, which may hold numpy's or torch's numbers."""
    return msgspec.json.encode(value, enc_hook=plain)


def plain(value: Any) -> Any:
    """numpy's and torch's numbers, and paths, as JSON has them."""
    if isinstance(value, os.PathLike):
        return os.fspath(value)
    if not hasattr(value, "tolist"):
        raise TypeError(f"a {type(value).__name__} cannot be written as JSON")
    return value.tolist()


def write_json(path: Path, value: object) -> None:
    write_bytes(path, pretty_json(value))


def read_json[T](path: Path, kind: type[T]) -> T:
    try:
        return msgspec.json.decode(read_text(path), type=kind)
    except msgspec.DecodeError as error:
        raise InputError(f"{path}: is damaged ({error}). Copy the whole model again.") from None
