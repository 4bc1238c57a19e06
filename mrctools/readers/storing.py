"""The small typed JSON files of a model folder."""

from pathlib import Path
from typing import TypeVar

import msgspec

from mrctools.errors import InputError
from mrctools.files import pretty_json, read_text, write_bytes

T = TypeVar("T")


def write_json(path: Path, value: object) -> None:
    write_bytes(path, pretty_json(value))


def read_json(path: Path, kind: type[T]) -> T:
    try:
        return msgspec.json.decode(read_text(path), type=kind)
    except msgspec.DecodeError as error:
        raise InputError(f"{path}: is damaged ({error}). Copy the whole model again.") from None
