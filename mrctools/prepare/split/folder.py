"""A split's folder: what an earlier split left there, and replacing it safely."""

import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress

import msgspec
from msgspec import Struct
lazy from filelock import FileLock, Timeout

from mrctools.errors import InputError
from mrctools.files import read_bytes, refuse_overwrite, sha256_of

MANIFEST = "manifest.json"


class _StoredPart(Struct):
    file: str
    sha256: str


class StoredSettings(Struct):
    ratio: dict[str, int] = {}
    group_by: list[str] = []


class Stored(Struct, tag_field="kind", tag="split"):
    """As much of a manifest as a later split needs."""

    parts: dict[str, _StoredPart] = {}
    settings: StoredSettings = msgspec.field(default_factory=StoredSettings)

    def paths(self, folder: str) -> dict[str, str]:
        return {name: os.path.join(folder, os.path.basename(part.file)) for name, part in self.parts.items()}


def read_manifest(folder: str) -> Stored | None:
    """Empty if the folder has no manifest. None if it has something else under that name."""
    path = os.path.join(folder, MANIFEST)
    try:
        return msgspec.json.decode(read_bytes(path), type=Stored) if os.path.exists(path) else Stored()
    except msgspec.DecodeError:
        return None


def require_folder(name: str) -> None:
    """`-` is standard output, as in every other command."""
    if name == "-" or (os.path.exists(name) and not os.path.isdir(name)):
        raise InputError(f"{name}: is not a folder, and a split is several files. Give -o a folder's name.")


@contextmanager
def replacing(folder: str, paths: Sequence[str], inputs: Sequence[str]) -> Iterator[None]:
    """Holds the folder while the new parts are written, and then removes the earlier split's other parts."""
    with _locked(folder):
        manifest, stored = os.path.join(folder, MANIFEST), read_manifest(folder)
        if stored is None:
            raise InputError(f"{manifest}: is not a split's manifest, and would be lost. Use another folder.")
        hashes = {path: stored.parts[name].sha256 for name, path in stored.paths(folder).items()}
        refuse_overwrite(manifest, inputs)
        for path in filter(os.path.exists, dict.fromkeys([*paths, *hashes])):
            refuse_overwrite(path, inputs)
            if path not in hashes:
                raise InputError(
                    f"{path}: is not from an earlier split, and would be lost. Move it, or write elsewhere."
                )
            if not os.path.isfile(path) or sha256_of(path) != hashes[path]:
                raise InputError(
                    f"{path}: is from an earlier split and was edited since. Move it, or use another folder."
                )
        yield
        # A part of the earlier split would share contexts with the new ones.
        for path in filter(os.path.exists, hashes.keys() - paths):
            os.remove(path)


@contextmanager
def _locked(folder: str) -> Iterator[None]:
    """The system frees the lock of a split that is killed."""
    path, is_new = os.path.join(folder, ".mrctools.lock"), not os.path.exists(folder)
    try:
        os.makedirs(folder, exist_ok=True)
        held = FileLock(path).acquire(blocking=False)
    except Timeout:
        raise InputError(
            f"{folder}: another split is writing into it. Wait, or use another folder."
        ) from None
    except OSError as error:
        raise InputError(f"{folder}: cannot write it: {error.strerror}. Choose another place.") from None
    with held:
        try:
            yield
        finally:
            with suppress(OSError):
                os.remove(path)
                if is_new:
                    os.rmdir(folder)
