"""Train, dev and test parts that share no context."""

import os
import tempfile
from collections import Counter, defaultdict
from collections.abc import Hashable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from itertools import accumulate
from typing import IO, Any

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from mrctools import __version__
from mrctools.errors import InputError, counted, suggest
from mrctools.files import Path, atomic, pretty_json, read_bytes, refuse_overwrite, sha256_of
from mrctools.formats.base import Format
from mrctools.formats.corpus import Corpus, Data
from mrctools.formats.mrc import MRC
from mrctools.formats.output import output_format, write_records
from mrctools.prepare.convert import Kind, MakeUp, kind_of
from mrctools.prepare.split.grouping import Grouping
from mrctools.prepare.split.stratify import deal, weights_of
from mrctools.progress import Progress
from mrctools.schema import Record

MANIFEST = "manifest.json"
_MANIFEST_VERSION = 1
_TOLERATED_POINTS = 2


class Part(Struct):
    """`records` is empty if they went to a file."""

    make_up: MakeUp
    groups: int = 0
    file: str | None = None
    sha256: str | None = None
    records: list[Record] = []


class Split(Struct):
    parts: dict[str, Part]
    settings: dict[str, Any]
    inputs: list[dict[str, str]]
    near_duplicates: int
    warnings: list[str]

    def manifest(self) -> dict[str, Any]:
        return {
            "kind": "split",
            "version": _MANIFEST_VERSION,
            "mrctools": __version__,
            "inputs": self.inputs,
            "settings": self.settings,
            "near_duplicates": self.near_duplicates,
            "parts": {
                name: {
                    "file": part.file,
                    "sha256": part.sha256,
                    "groups": part.groups,
                    **part.make_up.to_dict(),
                }
                for name, part in self.parts.items()
            },
        }

    def to_dict(self) -> dict[str, Any]:
        return self.manifest() | {"warnings": self.warnings}


class _Spool:
    """Encoded records wait on disk until their parts are known, so that the input is read once."""

    def __init__(self, file: IO[bytes]) -> None:
        self._file = file
        self._encode = msgspec.json.Encoder().encode
        self._sizes: list[int] = []
        self.groups: list[str] = []

    def add(self, record: Record) -> None:
        self._sizes.append(self._file.write(self._encode(record) + b"\n"))
        self.groups.append(record.group)

    def lines(self, names: dict[str, str], parts: dict[str, str], part: str) -> Iterator[bytes]:
        self._file.flush()
        # Unbuffered, or each part would read the others' records too.
        with open(self._file.fileno(), "rb", buffering=0, closefd=False) as file:
            for start, size, group in zip(
                accumulate(self._sizes, initial=0), self._sizes, self.groups, strict=False
            ):
                if parts[names[group]] == part:
                    file.seek(start)
                    line = file.read(size)
                    if names[group] != group:
                        line = self._encode(replace(_decode(line), group=names[group])) + b"\n"
                    yield line


_decode = msgspec.json.Decoder(Record).decode


def split(
    data: Data,
    output: Path | None = None,
    *,
    ratio: str | Sequence[float] = "6:2:2",
    seed: int = 0,
    group_by: str | Sequence[str] = (),
    to: str | None = None,
    format: str | None = None,
    encoding: str | None = None,
    progress: Progress | None = None,
) -> Split:
    """Divide the questions by context, into the folder `output` or in memory."""
    weights, target = weights_of(ratio), output_format(to)
    fields = [group_by] if isinstance(group_by, str) else list(group_by)
    corpus = Corpus(data, format=format, encoding=encoding, progress=progress)
    with tempfile.TemporaryFile(buffering=2**20) as file, ThreadPoolExecutor(1) as hasher:
        digests = [hasher.submit(source.sha256) for source in corpus.sources]
        spool, grouping = _Spool(file), Grouping()
        kinds = _read(corpus, fields, spool, grouping)
        near_duplicates = grouping.join_twins()
        names = grouping.names()
        strata: dict[str, list[Hashable]] = defaultdict(list)
        for group, kind in zip(spool.groups, kinds, strict=True):
            strata[names[group]].append(kind[:3])
        dealt = deal(strata, weights, seed)

        sizes = Counter(dealt.values())
        parts = {name: Part(MakeUp(), sizes[name]) for name in weights}
        for (name, kind), count in Counter(
            zip((dealt[names[g]] for g in spool.groups), kinds, strict=True)
        ).items():
            parts[name].make_up.add(kind, count)
        inputs = [
            {"file": os.path.basename(source.name), "format": format.name, "sha256": digest.result()}
            for source, format, digest in zip(corpus.sources, corpus.formats, digests, strict=True)
        ]
        settings = {"ratio": weights, "seed": seed, "group_by": fields, "to": target.name}
        result = Split(parts, settings, inputs, near_duplicates, corpus.warnings + _off_share(parts, weights))
        lines = {name: spool.lines(names, dealt, name) for name in parts}
        if output is None:
            for name, part in parts.items():
                part.records = list(map(_decode, lines[name]))
        else:
            _write(result, lines, os.fspath(output), target, corpus.paths)
    return result


def _read(corpus: Corpus, fields: list[str], spool: _Spool, grouping: Grouping) -> list[Kind]:
    kinds = []
    seen: set[str] = set()
    for record in corpus.records():
        values = _fields_of(record) if fields else {}
        seen.update(values)
        grouping.add(record, [f"{field}\0{values[field]}" for field in fields if field in values])
        spool.add(record)
        kinds.append(kind_of(record))
    for field in set(fields) - seen:
        raise InputError(f"{corpus.name}: has no field {field!r} to group by. {suggest(field, sorted(seen))}")
    return kinds


def _fields_of(record: Record) -> dict[str, str]:
    """What a user can group by: slices, the source's other fields, and the title of a single passage."""
    extra = msgspec.json.decode(record.extra)
    values = {"title": record.passages[0].title} if len(record.passages) == 1 else {}
    for level in ("document", "paragraph", "fields"):
        if isinstance(extra.get(level), dict):
            values |= {
                name: str(value)
                for name, value in extra[level].items()
                if isinstance(value, str | int | float)
            }
    values |= {piece.name: piece.value for piece in record.slices} | {"question": record.question}
    return {name: value.strip() for name, value in values.items() if value.strip()}


def _off_share(parts: dict[str, Part], weights: dict[str, int]) -> list[str]:
    total, whole = sum(part.make_up.questions for part in parts.values()), sum(weights.values())
    return [
        f"{name} has {counted(size, 'question')}, {size / total:.1%} and not {weights[name] / whole:.1%}, "
        "because groups stay whole."
        for name, part in parts.items()
        if abs((size := part.make_up.questions) - total * weights[name] / whole)
        > max(1, total * _TOLERATED_POINTS / 100)
    ]


def _write(
    result: Split, lines: dict[str, Iterator[bytes]], folder: str, target: Format, inputs: list[str]
) -> None:
    """No file takes its name until all are complete."""
    manifest = os.path.join(folder, MANIFEST)
    earlier = _earlier_parts(manifest)
    paths = {name: os.path.join(folder, name + target.suffix) for name in result.parts}
    stale = [path for path in earlier if path not in paths.values() and os.path.exists(path)]
    for path in (*paths.values(), manifest):
        refuse_overwrite(path, inputs)
        if path != manifest and path not in earlier and os.path.exists(path):
            raise InputError(
                f"{path}: is not from an earlier split, and would be lost. Move it, or use another folder."
            )
    for path in stale:
        refuse_overwrite(path, inputs)
        if sha256_of(path) != earlier[path]:
            raise InputError(
                f"{path}: is from an earlier split and was edited since. Move it, or use another folder."
            )
    with ExitStack() as stack, ThreadPoolExecutor(1) as hasher:
        manifest_file = stack.enter_context(atomic(manifest))
        digests = {}
        for name, path in paths.items():
            file = stack.enter_context(atomic(path))
            if target is MRC:
                file.writelines(lines[name])
            else:
                result.warnings += write_records(map(_decode, lines[name]), file, path, target).warnings
            file.flush()
            digests[name] = hasher.submit(sha256_of, file.name)
        for name, part in result.parts.items():
            part.file, part.sha256 = os.path.basename(paths[name]), digests[name].result()
        manifest_file.write(pretty_json(result.manifest()))
        manifest_file.flush()
    # A part of the earlier split would share contexts with the new ones.
    for path in stale:
        os.remove(path)


class _EarlierPart(Struct):
    file: str
    sha256: str


class _Earlier(Struct, tag_field="kind", tag="split"):
    parts: dict[str, _EarlierPart]


def _earlier_parts(manifest: str) -> dict[str, str]:
    """The paths and hashes that an earlier split into this folder wrote."""
    if not os.path.exists(manifest):
        return {}
    try:
        parts = msgspec.json.decode(read_bytes(manifest), type=_Earlier).parts.values()
    except msgspec.DecodeError:
        raise InputError(
            f"{manifest}: is not a split's manifest, and would be lost. Use another folder."
        ) from None
    return {
        os.path.join(os.path.dirname(manifest), os.path.basename(part.file)): part.sha256 for part in parts
    }
