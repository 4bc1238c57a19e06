"""`split --keep`: which part each question had in an earlier split."""

import os
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator

from msgspec import Struct
from xxhash import xxh3_64_intdigest

from mrctools.errors import InputError, counted
from mrctools.formats.corpus import Corpus, stem_of
from mrctools.prepare.split.folder import MANIFEST, StoredSettings, read_manifest
from mrctools.prepare.split.grouping import groups_of, letter_bytes
from mrctools.prepare.split.stratify import PARTS, Group, weights_of
from mrctools.schema import Record


class Move(Struct, rename={"source": "from", "target": "to"}):
    """A question of the earlier split that went to another part, because its group spans parts."""

    id: str
    source: str
    target: str


class Kept(Struct):
    """How many questions stayed, how many are new, and how many of the earlier ones the input lacks."""

    stayed: int = 0
    new: int = 0
    missing: int = 0
    moves: list[Move] = []


def keys_of(record: Record) -> list[int]:
    """Ways to know a question again: its passages can be reordered, written as one text, or shortened."""
    texts, question = [letter_bytes(p.text) for p in record.passages], letter_bytes(record.question)
    contexts = [b"".join(texts), b"".join(sorted(texts))] if any(texts) else []
    return [xxh3_64_intdigest(context + b"\0" + question) for context in (*contexts, record.group.encode())]


class EarlierSplit:
    """`note` each question of the input, then `pin` their groups."""

    def __init__(self, folder: str, encoding: str | None) -> None:
        stored = read_manifest(folder)
        settings = stored.settings if stored else StoredSettings()
        self.group_by, self._ratio = settings.group_by, settings.ratio
        self.paths = stored.paths(folder) if stored and stored.parts else _parts_by_name(folder)
        self._folder, self._encoding = folder, encoding
        if unknown := self.paths.keys() - PARTS:
            raise InputError(f"{folder}: its {MANIFEST} names the part {min(unknown)!r}, which no split has.")
        self._parts: list[str] = []
        self._numbers: dict[int, list[int]] = defaultdict(list)
        for number, (part, record) in enumerate(self._records()):
            self._parts.append(part)
            for key in set(keys_of(record)):
                self._numbers[key].append(number)
        self._found: set[int] = set()
        # For each question of the input: its id, and the parts that it was in.
        self._asked: list[tuple[str, list[str]]] = []

    def _records(self) -> Iterator[tuple[str, Record]]:
        for part in filter(self.paths.__contains__, PARTS):
            corpus = Corpus(self.paths[part], encoding=self._encoding, allow_duplicates=True)
            yield from ((part, record) for record in corpus.records(deep=False))

    def note(self, id: str, keys: list[int]) -> None:
        numbers = next((self._numbers[key] for key in keys if key in self._numbers), [])
        # A question that was in two parts comes twice, and each copy stands for one of them.
        own = next((number for number in numbers if number not in self._found), None)
        self._asked.append((id, [self._parts[n] for n in ([] if own is None else [own]) + numbers]))
        self._found.update(numbers[:1] if own is None else [own])

    def pin(self, groups: list[Group], records: Callable[[], Iterable[Record]]) -> None:
        """`groups` has the group of each question. One that spans parts goes to the nearest to train."""
        for group, (_, parts) in zip(groups, self._asked, strict=True):
            for part in parts:
                _draw(group, part)
        if len(self._found) < len(self._parts) and any(group.part is None for group in groups):
            self._pin_to_missing(groups, records())

    def _pin_to_missing(self, groups: list[Group], records: Iterable[Record]) -> None:
        """A judgment that was corrected, or whose question was reworded, is not new to a trained model."""
        missing = [number for number in range(len(self._parts)) if number not in self._found]
        # Every earlier question takes part, so that stock phrases are known as such.
        earlier, now = groups_of((record for _, record in self._records()), records)
        parts = {earlier[number]: self._parts[number] for number in reversed(missing)}
        for group, tie in [(g, tie) for g, tie in zip(groups, now, strict=True) if g.part is None]:
            if tie in parts:
                _draw(group, parts[tie])

    def outcome(self, groups: list[Group]) -> Kept:
        kept = Kept(missing=len(self._parts) - len(self._found))
        for group, (id, parts) in zip(groups, self._asked, strict=True):
            if not parts:
                kept.new += 1
            elif parts[0] == group.part:
                kept.stayed += 1
            else:
                kept.moves.append(Move(id, parts[0], str(group.part)))
        return kept

    def warnings(self, kept: Kept) -> list[str]:
        lacking = f"The input lacks {counted(kept.missing, 'question')} of {self._folder}."
        return [f"{lacking} To carry them over, give the earlier parts as inputs too."] * bool(kept.missing)

    def weights(self, given: dict[str, int] | None) -> dict[str, int]:
        """Those given, or the earlier split's. One that has no manifest keeps its proportions."""
        ratio = given or self._ratio or Counter(self._parts)
        weights = weights_of([ratio.get(part, 0) for part in PARTS])
        for part in self.paths.keys() - weights:
            raise InputError(f"{self._folder}: has a {part} part, and --ratio has none. Give it a share.")
        return weights


def _draw(group: Group, part: str) -> None:
    group.part = min(part, group.part or part, key=PARTS.index)


def _parts_by_name(folder: str) -> dict[str, str]:
    """The parts of a split that was made some other way."""
    paths: dict[str, str] = {}
    for name in sorted(os.listdir(folder)) if os.path.isdir(folder) else ():
        path = os.path.join(folder, name)
        if stem_of(name) in PARTS and paths.setdefault(stem_of(name), path) != path:
            raise InputError(f"{folder}: has two {stem_of(name)} files. Move one of them away.")
    if len(paths) < 2:
        raise InputError(
            f"{folder}: holds no split. Give --keep a folder that `split` wrote, "
            "or one with files named train, dev and test."
        )
    return paths
