"""The `split` command as a function."""

import hashlib
import os
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack, closing
from itertools import islice, repeat
from typing import IO, Any

import msgspec
from msgspec import Struct
from xxhash import xxh3_64_intdigest

from mrctools import __version__
from mrctools.errors import InputError, counted, suggest, whole_number
from mrctools.files import Path, atomic, pretty_json, sha256_of
from mrctools.formats.base import Format
from mrctools.formats.corpus import Corpus, Data
from mrctools.formats.mrc import MRC
from mrctools.formats.output import output_format, write_records
from mrctools.parallel import Background
from mrctools.prepare.convert import Composition, Kind, Lines, lines_of
from mrctools.prepare.split.folder import MANIFEST, replacing, require_folder
from mrctools.prepare.split.grouping import Grouping, Ties, ties_of
from mrctools.prepare.split.keep import EarlierSplit, Kept, keys_of
from mrctools.prepare.split.spool import Spool
from mrctools.prepare.split.stratify import DEFAULT_RATIO, Group, assign, weights_of
from mrctools.progress import Progress
from mrctools.schema import Record

_MANIFEST_VERSION = 1
_TOLERATED_POINTS = 2
_LINES_AT_ONCE = 256
_BYTES_WORTH_A_CORE = 2**23


class Part(Struct):
    """`records` is empty if they went to a file."""

    make_up: Composition
    groups: int = 0
    file: str | None = None
    sha256: str | None = None
    records: list[Record] = []


class Split(Struct):
    parts: dict[str, Part]
    settings: dict[str, Any]
    inputs: list[dict[str, str]]
    near_duplicates: int
    # The number of questions in the largest group.
    largest_group: int
    warnings: list[str]
    kept: Kept | None = None

    def manifest(self) -> dict[str, Any]:
        return {
            "kind": "split",
            "version": _MANIFEST_VERSION,
            "mrctools": __version__,
            "inputs": self.inputs,
            "settings": self.settings,
            "near_duplicates": self.near_duplicates,
            "largest_group": self.largest_group,
            "kept": msgspec.to_builtins(self.kept),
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


_decode = msgspec.json.Decoder(Record).decode


def split(
    data: Data,
    output: Path | None = None,
    *,
    ratio: str | Sequence[float] | None = None,
    seed: int = 0,
    group_by: str | Sequence[str] = (),
    keep: Path | None = None,
    to: str | None = None,
    format: str | None = None,
    encoding: str | None = None,
    progress: Progress | None = None,
) -> Split:
    """Divide the questions by context, into the folder `output` or in memory.

    `keep` is the folder of an earlier split, whose questions stay in their parts. It also gives the ratio
    and the fields to group by, unless they are given here. Without it, the ratio is 6:2:2.
    """
    if output is not None:
        require_folder(os.fspath(output))
    seed = whole_number(seed, "seed")
    weights, target = weights_of(DEFAULT_RATIO if ratio is None else ratio), output_format(to)
    fields = [group_by] if isinstance(group_by, str) else list(group_by)
    corpus = Corpus(data, format=format, encoding=encoding, progress=progress)
    earlier = None if keep is None else EarlierSplit(os.fspath(keep), encoding)
    if earlier:
        weights = earlier.weights(None if ratio is None else weights)
        fields = fields or earlier.group_by
    with closing(Spool()) as spool:
        is_large = sum(len(source.content) for source in corpus.sources) > _BYTES_WORTH_A_CORE
        digests = Background(corpus.digests, list[str], is_large)
        groups, near_duplicates = _read(corpus, fields, spool, earlier, seed)
        if earlier:
            earlier.pin(groups, lambda: (_decode(line) for _, line in spool.lines(groups)))
        distinct = list({id(group): group for group in groups}.values())
        assign(distinct, weights)

        sizes = Counter(group.part for group in distinct)
        parts = {name: Part(Composition(), sizes[name]) for name in weights}
        for (name, kind), count in Counter(zip((g.part for g in groups), spool.kinds, strict=True)).items():
            parts[str(name)].make_up.add(kind, count)
        inputs = [
            {"file": os.path.basename(source.name), "format": format.name, "sha256": digest}
            for source, format, digest in zip(corpus.sources, corpus.formats, digests.result, strict=True)
        ]
        settings = {"ratio": weights, "seed": seed, "group_by": fields, "to": target.name}
        warnings = corpus.warnings + _off_share(parts, weights, earlier is not None)
        result = Split(parts, settings, inputs, near_duplicates, max(g.size for g in distinct), warnings)
        if earlier:
            result.kept = earlier.outcome(groups)
            result.warnings += earlier.warnings(result.kept)
        if output is None:
            for name, line in spool.lines(groups, last_time=True):
                parts[name].records.append(_decode(line))
        else:
            _write(result, spool, groups, os.fspath(output), target, corpus.paths)
    return result


class _ReadBatch(Struct):
    lines: Lines
    ties: list[Ties]
    # Each record's fields to group by, and its id and keys for `--keep`. Empty where they are not needed.
    fields: list[dict[str, str]]
    keys: list[tuple[str, list[int]]]


def _read(
    corpus: Corpus, fields: list[str], spool: Spool, earlier: EarlierSplit | None, seed: int
) -> tuple[list[Group], int]:
    """The group of each question, and the number of contexts that have a near-duplicate."""

    def batch_of(records: list[Record]) -> _ReadBatch:
        values = list(map(_fields_of, records)) if fields else []
        keys = [(record.id, keys_of(record)) for record in records] if earlier else []
        return _ReadBatch(lines_of(records), list(map(ties_of, records)), values, keys)

    grouping, contexts = Grouping(), list[int]()
    seen: set[str] = set()
    for batches in corpus.map_batches(batch_of, _ReadBatch):
        for batch in batches:
            seen.update(*batch.fields)
            shared = ([(name, own[name]) for name in fields if name in own] for own in batch.fields)
            contexts += map(grouping.add_ties, batch.ties, shared if fields else repeat(()), strict=False)
            spool.add(batch.lines, [ties.group for ties in batch.ties])
            if earlier:
                for id, keys in batch.keys:
                    earlier.note(id, keys)
        grouping.end_file()
    for field in set(fields) - seen:
        raise InputError(f"{corpus.name}: has no field {field!r} to group by. {suggest(field, sorted(seen))}")
    grouping.join(cautious=True)
    return _groups(grouping, contexts, spool, seed), len(grouping.near_duplicates)


def _groups(grouping: Grouping, contexts: list[int], spool: Spool, seed: int) -> list[Group]:
    """A group stands where its first context does, so one that grows can move only towards train."""
    kinds: dict[int, list[Kind]] = defaultdict(list)
    for context, kind in zip(contexts, spool.kinds, strict=True):
        kinds[context].append(kind)
    by_root: dict[int, Group] = {}
    by_context: dict[int, Group] = {}
    for context, own in kinds.items():
        position = xxh3_64_intdigest(f"{seed}:{grouping.documents.get(context, context)}".encode())
        stratum = _stratum(own, is_paragraph=context in grouping.documents)
        group = by_context[context] = by_root.setdefault(grouping.group(context), Group(position, stratum))
        group.position, group.stratum = min((group.position, group.stratum), (position, stratum))
        group.size += len(own)
    groups = [by_context[context] for context in contexts]
    for group, name in zip(groups, spool.names, strict=True):
        group.name = min(group.name or name, name)
    return groups


def _stratum(kinds: list[Kind], is_paragraph: bool) -> tuple[str, ...]:
    """The data set, the domain and the commonest type of answer. Finer strata would move more questions."""
    if len(kinds) == 1 and not is_paragraph:
        return kinds[0][:3]
    dataset, domain, *_ = min(kinds)
    types = sorted(kind[2] for kind in kinds)
    # One paragraph says little of its document's types.
    return dataset, domain, "" if is_paragraph else max(dict.fromkeys(types), key=types.count)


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


def _off_share(parts: dict[str, Part], weights: dict[str, int], kept: bool) -> list[str]:
    total, whole = sum(part.make_up.questions for part in parts.values()), sum(weights.values())
    return [
        f"{name} has {counted(size, 'question')}, {size / total:.1%} and not {weights[name] / whole:.1%}, "
        f"because groups stay whole{' and earlier questions stay in their parts' * kept}."
        for name, part in parts.items()
        if abs((size := part.make_up.questions) - total * weights[name] / whole)
        > max(1, total * _TOLERATED_POINTS / 100)
    ]


def _write(
    result: Split, spool: Spool, groups: list[Group], folder: str, target: Format, inputs: list[str]
) -> None:
    """No file takes its name until all are complete."""
    paths = {name: os.path.join(folder, name + target.suffix) for name in result.parts}
    with replacing(folder, list(paths.values()), inputs), ExitStack() as stack:
        manifest_file = stack.enter_context(atomic(os.path.join(folder, MANIFEST)))
        files = {name: stack.enter_context(atomic(path)) for name, path in paths.items()}
        digests = _copy(spool.lines(groups, last_time=True), files) if target is MRC else {}
        for name, file in files.items():
            if target is not MRC:
                records = (_decode(line) for part, line in spool.lines(groups) if part == name)
                result.warnings += write_records(records, file, paths[name], target).warnings
            file.flush()
            part = result.parts[name]
            part.file, part.sha256 = os.path.basename(paths[name]), digests.get(name) or sha256_of(file.name)
        manifest_file.write(pretty_json(result.manifest()))
        manifest_file.flush()


def _copy(lines: Iterator[tuple[str, bytes]], files: Mapping[str, IO[bytes]]) -> dict[str, str]:
    """Writes each line to its part, and returns the parts' hashes, which another thread works out."""
    digests = {name: hashlib.sha256() for name in files}
    hashing: list[Future[None]] = []
    with ThreadPoolExecutor(1) as hasher:
        while batch := list(islice(lines, _LINES_AT_ONCE)):
            contents = {name: b"".join([line for part, line in batch if part == name]) for name in files}
            for earlier in hashing:
                earlier.result()
            hashing = [hasher.submit(digests[name].update, content) for name, content in contents.items()]
            for name, content in contents.items():
                files[name].write(content)
    return {name: digest.hexdigest() for name, digest in digests.items()}
