"""A folder that Hugging Face's `save_to_disk` wrote."""

import os
from typing import Any

lazy import datasets

from mrctools.errors import InputError
from mrctools.files import Path, name_of


def is_saved_dataset(path: Path) -> bool:
    return any(os.path.isfile(os.path.join(path, name)) for name in ("state.json", "dataset_dict.json"))


def load_saved_dataset(path: Path) -> Any:
    name = name_of(path)
    try:
        # An absolute path, so that no name is taken for an address.
        loaded = datasets.load_from_disk(os.path.abspath(path))
    except (OSError, ValueError, LookupError, TypeError) as error:
        raise InputError(f"{name}: is not a whole saved Dataset ({error}). Save it again.") from None
    if isinstance(loaded, datasets.DatasetDict):
        parts = ", ".join(os.path.join(name, part) for part in loaded)
        raise InputError(f"{name}: holds a data set in parts. Name the folder of one: {parts}.")
    return loaded
