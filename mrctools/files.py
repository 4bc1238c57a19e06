"""Files in as UTF-8 bytes, and files out whole or not at all."""

import io
import json
import mmap
import os
import re
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from typing import IO, cast

import msgspec

from mrctools.errors import InputError

Path = str | os.PathLike[str]
Buffer = bytes | mmap.mmap

MAX_UNPACKED = 2 * 2**30
_BLOCK = 2**24


def read_bytes(path: Path) -> Buffer:
    """A file's content, unpacked if it is gzip. A plain file is mapped, so what is skipped is not copied."""
    try:
        with open(path, "rb") as file:
            mappable = os.path.isfile(path) and os.path.getsize(path)
            content = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) if mappable else file.read()
    except OSError as error:
        raise InputError(f"{os.fspath(path)}: cannot read it: {error.strerror}. Check the path.") from None
    return _unpack(content, os.fspath(path)) if content[:2] == b"\x1f\x8b" else content


def _unpack(packed: Buffer, name: str) -> bytes:
    import gzip
    import zlib

    try:
        with gzip.GzipFile(fileobj=io.BytesIO(packed)) as file:
            # Measure before keeping anything, so that a refusal costs no memory.
            while file.read(_BLOCK):
                if file.tell() > MAX_UNPACKED:
                    raise InputError(f"{name}: unpacks to more than 2 GiB, the limit. Unpack it first.")
            size = file.tell()
            file.seek(0)
            return file.read(size)
    except (OSError, EOFError, zlib.error) as error:
        raise InputError(f"{name}: the gzip data is damaged ({error}). Get the file again.") from None


def as_utf8(content: Buffer, name: str, encoding: str | None = None) -> Buffer:
    """The content as UTF-8 with no byte-order mark. `encoding` names that of files that are not Unicode."""
    codec = json.detect_encoding(content[:4])
    if codec == "utf-8" and encoding is None:
        return content
    # A GBK gold file is scored against UTF-8 predictions, which GBK would decode to nonsense in silence.
    with suppress(UnicodeError):
        return str(content, codec).encode()
    if encoding is None:
        raise not_utf8(name)
    try:
        return str(content, encoding).removeprefix("\ufeff").encode()
    except (LookupError, UnicodeError) as error:
        raise InputError(f"{name}: cannot read it as {encoding} ({error}). Check --encoding.") from None


def decoded(content: Buffer, name: str, encoding: str | None = None) -> str:
    """A CSV or a text file, which Excel and Notepad on Chinese Windows save as GBK."""
    content = as_utf8(content, name, encoding)
    with suppress(UnicodeDecodeError):
        return str(content, "utf-8")
    from charset_normalizer import from_bytes

    # By default a judgment full of ×× counts as noise. Without a Chinese word, noise means Latin-1.
    noise = 1.0 if re.search(rb"[\x80-\xff]{6}", content) else 0.2
    if match := from_bytes(content[:], threshold=noise, cp_isolation=["utf_8", "utf_16", "gb18030"]).best():
        return str(match)
    raise InputError(f"{name}: is not UTF-8, UTF-16 or GBK text. Name its encoding with --encoding.")


def not_utf8(name: str) -> InputError:
    return InputError(f"{name}: is not UTF-8 text. If it was saved as GBK, add --encoding gb18030.")


def read_text(path: Path) -> str:
    """A small text file, such as settings."""
    try:
        return str(as_utf8(read_bytes(path), os.fspath(path)), "utf-8")
    except UnicodeDecodeError:
        raise InputError(f"{os.fspath(path)}: is not UTF-8 text. Save it as UTF-8.") from None


def sha256_of(path: Path) -> str:
    import hashlib

    with open(path, "rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def pretty_json(value: object) -> bytes:
    return msgspec.json.format(msgspec.json.encode(value), indent=2) + b"\n"


def refuse_overwrite(output: Path, inputs: Iterable[object]) -> None:
    """Raise if `output` is one of the inputs, by whatever name."""
    for given in inputs:
        with suppress(OSError):
            if isinstance(given, str | os.PathLike) and os.path.samefile(output, given):
                raise InputError(f"{os.fspath(output)}: is also an input. Write to another name.")


@contextmanager
def atomic(path: Path) -> Iterator[IO[bytes]]:
    """A file that takes its name only once it is complete. A name that ends in .gz is compressed."""
    name = os.fspath(path)
    # A device or a pipe cannot be replaced, only written to.
    direct = os.path.exists(name) and not os.path.isfile(name)
    target = name if direct else os.path.realpath(name)
    folder = os.path.dirname(target)
    partial = target if direct else os.path.join(folder, f".mrctools-{os.urandom(6).hex()}.part")
    new_folder = not direct and not os.path.exists(folder)
    try:
        with ExitStack() as stack:
            if new_folder:
                os.makedirs(folder, exist_ok=True)
            file: IO[bytes] = stack.enter_context(open(partial, "wb", buffering=2**20))
            if os.path.isfile(target):
                os.chmod(partial, os.stat(target).st_mode)
            if name.endswith(".gz"):
                import gzip

                file = cast(IO[bytes], stack.enter_context(gzip.GzipFile("", "wb", 6, file, mtime=0)))
            yield file
        if not direct:
            os.replace(partial, target)
    except BrokenPipeError:
        raise
    except OSError as error:
        raise InputError(f"{name}: cannot write it: {error.strerror}. Choose another place.") from None
    finally:
        if not direct:
            with suppress(OSError):
                os.remove(partial)
                if new_folder:
                    os.rmdir(folder)


def write_bytes(path: Path, content: bytes) -> None:
    with atomic(path) as file:
        file.write(content)
