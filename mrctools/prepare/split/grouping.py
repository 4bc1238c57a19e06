"""Which questions must stay together: the one rule behind `split`, `check` and the training guard."""

import re
import unicodedata
from array import array
from collections import defaultdict
from collections.abc import Hashable, Iterable, Iterator
from functools import lru_cache
from itertools import compress

from msgspec import Struct
from xxhash import xxh3_64_intdigest as _hash

from mrctools.formats.registry import source_format
from mrctools.formats.squad_writer import article_title
from mrctools.schema import Record, group_of
lazy from mrctools.prepare.split.near_duplicates import candidates, overlap

# The share of the shorter text that makes it a near-duplicate; and that, unbroken, under one question.
CONTAINED = 0.8
OVERLAPPING = 0.4
# A text with fewer letters and digits says too little to tell a copy from a coincidence.
SHORTEST = 30
# A text with this many is a case of its own, however many unrelated texts quote it.
_WHOLE_CASE = 300
_FAILURES_ALLOWED = 12
_ONLY_DOCUMENT = '"only_document":true'

_NOT_LETTERS = re.compile(r"[\W_]+")
_NOT_ASCII_LETTERS = bytes(code for code in range(256) if not bytes([code]).isalnum())
_ASCII_LOWER = bytes(range(256)).lower()


class _Unions:
    """Disjoint sets. Each is known by its least member, whatever the order of the joins."""

    def __init__(self) -> None:
        self._parents: dict[int, int] = {}

    def root(self, key: int) -> int:
        parents = self._parents
        while (parent := parents.get(key, key)) != key:
            parents[key] = parents.get(parent, parent)
            key = parents[key]
        return key

    def join(self, keys: Iterable[int]) -> None:
        roots = set(map(self.root, keys))
        self._parents.update(dict.fromkeys(roots, min(roots)))


def letter_bytes(text: str) -> bytes:
    """The letters and digits alone, in lower case. Split positions and stored hashes hang on these bytes."""
    plain = text.encode("utf-8", "ignore").translate(_ASCII_LOWER, _NOT_ASCII_LETTERS)
    # A long English text is known well enough without its few accented letters.
    # The pattern below would make a split of HotpotQA take twice as long.
    if text.isascii() or len(plain) > max(100, len(text) * 2 // 3):
        return plain
    return unicodedata.normalize("NFKC", _NOT_LETTERS.sub("", text)).lower().encode()


def _is_long(text: bytes) -> bool:
    return len(text) >= 4 * SHORTEST or len(text.decode()) >= SHORTEST


class ContextHashes(Struct, array_like=True, gc=False):
    hash: int
    # Of its long passages. None if it has no text.
    passage_hashes: list[int] | None = None
    # Its letters, if it can have a near-duplicate.
    text: str = ""


class Ties(Struct, array_like=True, gc=False):
    """All that can tie a record to another. It is worked out from the record alone, so on any core."""

    context: ContextHashes
    # The hash of a question that is not blank.
    question: int | None
    group: str
    source_contexts: list[str]
    # The title of the document that the context is a paragraph of.
    document: str = ""
    # A hash of the question, the answer and the cited titles; and whether retrieval missed one of those.
    cited: int | None = None
    is_missed: bool = False


def ties_of(record: Record) -> Ties:
    # After `extract`, a record's group still names the whole context.
    group, question = record.group or group_of(record), _hash(letter_bytes(record.question))
    passages = record.passages
    own = _single_context(passages[0].text) if len(passages) == 1 else _context([p.text for p in passages])
    context = own or ContextHashes(_hash(group.encode()))
    ties = Ties(context, question if record.question.strip() else None, group, record.source_contexts)
    if source_format(record).titles_name_documents and _ONLY_DOCUMENT not in record.extra:
        ties.document = article_title(record).strip()
    if len(record.passages) != 1 and record.evidence and record.answers:
        # Retrieval can miss every passage that another copy of the question has.
        titles = frozenset([fact.title for fact in record.evidence])
        ties.cited = hash((question, record.answers[0].text, titles))
        ties.is_missed = None in [fact.passage for fact in record.evidence]
    return ties


def context_key(passage: str) -> int | None:
    """The hash of the context that is this passage alone. None if it has no letters."""
    own = _single_context(passage)
    return own.hash if own else None


@lru_cache(maxsize=1)
def _single_context(passage: str) -> ContextHashes | None:
    """The questions on one passage follow each other."""
    return _context([passage])


def _context(passages: Iterable[str]) -> ContextHashes | None:
    texts = list(filter(None, map(letter_bytes, passages)))
    if not texts:
        return None
    hashes = list(map(_hash, texts))
    long = hashes if min(map(len, texts)) >= 4 * SHORTEST else list(compress(hashes, map(_is_long, texts)))
    # Questions that share only some of their passages, as HotpotQA's do, are not near-duplicates.
    text = texts[0].decode() if len(texts) == 1 and long else ""
    # A sum, so that the passages can come in any order.
    return ContextHashes(sum(hashes) % 2**64, long, text)


class Grouping:
    """Add the records of each file, call `end_file` after each, then `join`, and ask for `group`s."""

    def __init__(self) -> None:
        self.near_duplicates: set[int] = set()
        # The title that each context has as a paragraph of a document.
        self.documents: dict[int, str] = {}
        self._unions = _Unions()
        self._texts: dict[int, str] = {}
        self._passages: dict[int, array[int]] = {}
        self._asked: dict[int, list[int]] = defaultdict(list)
        self._keys: dict[Hashable, int] = {}
        self._titles: dict[str, set[int]] = defaultdict(set)
        self._file_titles: dict[str, set[int]] = defaultdict(set)
        self._retrieved: set[int] = set()
        self._cited: dict[int, list[int]] = defaultdict(list)

    def add(self, record: Record) -> int:
        """Returns a hash of the context."""
        return self.add_ties(ties_of(record))

    def add_ties(self, ties: Ties, keys: Iterable[Hashable] = ()) -> int:
        """Records that have one of the `keys` in common stay together too."""
        context = ties.context.hash
        if ties.context.passage_hashes is not None and context not in self._passages:
            self._passages[context] = array("Q", ties.context.passage_hashes)
            if ties.context.text:
                self._texts[context] = ties.context.text
        if ties.question is not None:
            self._asked[ties.question].append(context)
        for key in (ties.group, *keys):
            if (first := self._keys.setdefault(key, context)) != context:
                self._unions.join((first, context))
        if ties.source_contexts:
            self._unions.join((context, *(int(original, 16) for original in ties.source_contexts)))
        if ties.document:
            self._file_titles[ties.document].add(context)
        if ties.cited is not None:
            self._cited[ties.cited].append(context)
            if ties.is_missed:
                self._retrieved.add(ties.cited)
        return context

    def end_file(self) -> None:
        """A file's only document is the file itself under another name, and joins nothing."""
        if len(self._file_titles) > 1:
            for title, contexts in self._file_titles.items():
                self._titles[title] |= contexts
        self._file_titles.clear()

    def join(self, *, cautious: bool = False) -> None:
        for _ in self.join_in_steps(cautious=cautious):
            pass

    def join_in_steps(self, *, cautious: bool = False) -> Iterator[str]:
        """Applies one kind of tie at a time, the closest first, and then yields its code in `check`.

        A phrase is stock when many texts hold it, and a part of the data has fewer texts than the whole.
        So `split` is `cautious` and asks for more holders: a check of two parts then finds no new tie.
        """
        count = len(self._passages)
        margin = 3 if cautious and count >= 1000 else 1
        most_holders = max(min(max(count // 2, 10), 50), margin * count // 100)
        repeated = {q: set(contexts) for q, contexts in self._asked.items() if len(set(contexts)) > 1}
        overlapping = self._join_texts(repeated, most_holders, most_groups=4 * margin)
        yield "near-duplicate"
        for title, contexts in sorted(self._titles.items()):
            self._unions.join(contexts)
            self.documents |= dict.fromkeys(contexts, title)
        yield "same-document"
        for contexts in repeated.values():
            overlapping += (each for each in self._sharing_a_passage(contexts) if len(each) <= most_holders)
        for tied in (*overlapping, *(self._cited[cited] for cited in self._retrieved)):
            self._unions.join(tied)
        yield "same-question"

    def _join_texts(
        self, repeated: dict[int, set[int]], most_holders: int, most_groups: int
    ) -> list[tuple[int, ...]]:
        """Joins near-duplicates, and returns the contexts that overlap less but have a question in common."""
        if len(self._texts) < 2:
            return []
        questions = defaultdict(set)
        for question, asked in repeated.items():
            for context in asked:
                questions[context].add(question)
        contexts, texts = list(self._texts), list(self._texts.values())
        overlapping = []
        for number, others in candidates(texts, most_holders):
            context, failures = contexts[number], 0
            # One text from each group that holds this one.
            containing: dict[int, int] = {}
            touching: dict[int, int] = {}
            for other in others:
                if (group := self.group(contexts[other])) in containing:
                    continue
                shared = overlap(texts[number], texts[other])
                if shared.total >= CONTAINED:
                    containing[group] = contexts[other]
                    continue
                if shared.unbroken >= OVERLAPPING and questions[context] & questions[contexts[other]]:
                    touching[group] = contexts[other]
                if (failures := failures + 1) == _FAILURES_ALLOWED:
                    break
            # What is short, and stands in many unrelated texts, is a stock passage.
            if containing and (len(containing) <= most_groups or len(texts[number]) >= _WHOLE_CASE):
                self._unions.join((context, *containing.values()))
                self.near_duplicates.update((context, *containing.values()))
            if 0 < len(touching) <= most_groups:
                overlapping.append((context, *touching.values()))
        return overlapping

    def _sharing_a_passage(self, contexts: set[int]) -> set[tuple[int, ...]]:
        holders = defaultdict(list)
        for context in contexts:
            for passage in self._passages.get(context, ()):
                holders[passage].append(context)
        return {tuple(each) for each in holders.values() if len(each) > 1}

    def group(self, context: int) -> int:
        return self._unions.root(context)


def groups_of(*files: Iterable[Record]) -> list[list[int]]:
    """For each file, the group of each record. Records of one group must not be on both sides of a test."""
    grouping, contexts = Grouping(), []
    for records in files:
        contexts.append([grouping.add(record) for record in records])
        grouping.end_file()
    grouping.join()
    return [list(map(grouping.group, each)) for each in contexts]


def leaked(dev: Iterable[Record], train: Iterable[Record]) -> list[bool]:
    """Whether each dev question is in a group with a training question."""
    dev_groups, train_groups = groups_of(dev, train)
    seen = set(train_groups)
    return [group in seen for group in dev_groups]
