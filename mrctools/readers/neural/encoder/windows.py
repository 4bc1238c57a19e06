"""A record as the windows that an encoder reads, their labels, and batches of them."""

from collections.abc import Sequence
from typing import Protocol

import numpy as np
import torch
from msgspec import Struct
from torch import Tensor

from mrctools.errors import InputError
from mrctools.prepare.ranking.relevance import relevance
from mrctools.readers.decoding import SPAN, UNANSWERABLE, Array, kind_of
from mrctools.readers.neural.batches import IGNORE, Batch, padded, rounded_up
from mrctools.readers.neural.encoder.tokens import Tokenizer
from mrctools.schema import Record, Span
from mrctools.spans import sentence_ends

_SUREST = 10

# The columns of a window. `text` and `token` say where in the window's `texts` a token comes from, and are -1
# for a special token. Outside a passage's text (question, title, special tokens), the next four are -1.
TOKEN = np.dtype(
    [
        *[("id", "i4"), ("mark", "i1"), ("type", "i1"), ("question", "?"), ("text", "i4"), ("token", "i4")],
        *[("passage", "i4"), ("sentence", "i4"), ("start", "i4"), ("end", "i4")],
        # The `ranked` extractor's log odds that the token's sentence is evidence, or 0.
        ("relevance", "f4"),
        # The token's number in the whole context, the same in every window that has it, or -1.
        ("position", "i4"),
    ]
)
_PAIRED_TOKEN = np.dtype([(name, TOKEN[name]) for name in ("id", "type", "question")])


class Window(Struct):
    """`[CLS] question [SEP] a stretch of the context [SEP]`. Here `sentence` is an index into `places`."""

    tokens: Array
    # The (passage, sentence) of each sentence in the window.
    places: list[tuple[int, int]]
    # The token ids of the question, and of each title and passage, whole.
    texts: list[Array]
    kind: int = IGNORE
    # The answer's first and last tokens.
    first: int = IGNORE
    last: int = IGNORE
    evidence: list[bool] | None = None

    def size(self) -> int:
        return len(self.tokens)

    def span(self, first: int, last: int) -> Span:
        opening, closing = self.tokens[first], self.tokens[last]
        return Span(int(opening["passage"]), int(opening["start"]), int(closing["end"]))


def stretches(length: int, room: int, overlap: int) -> list[range]:
    """Ranges of at most `room` that cover `length` tokens. Neighbours share at least `overlap`."""
    starts = [*range(0, length - room, room - overlap), max(length - room, 0)]
    return [range(start, min(start + room, length)) for start in starts]


class WindowSettings(Protocol):
    max_length: int
    max_question: int
    windows: bool
    overlap: int


class Windower:
    def __init__(
        self, tokenizer: Tokenizer, settings: WindowSettings, *, ranked: bool = False, paired: bool = False
    ) -> None:
        """With `ranked`, tokens get their relevance. With `paired`, a window is its own only text."""
        self.ranked = ranked
        self.paired = paired
        self.tokenizer = tokenizer
        self.settings = settings
        self._specials = len(tokenizer.before + tokenizer.between + tokenizer.after)
        room = settings.max_length - settings.max_question - self._specials
        if room <= (settings.overlap if settings.windows else 0):
            raise InputError(
                f"max_length={settings.max_length} leaves {max(room, 0)} tokens for the context after "
                f"max_question={settings.max_question}, too few to move on with overlap={settings.overlap}. "
                "Raise max_length, or lower the other two."
            )

    def cut(self, record: Record) -> list[Window]:
        """At least one window, with no labels."""
        tokenizer, settings = self.tokenizer, self.settings
        texts: list[Array] = []
        question = self._text(record.question, record.chinese, texts)[: settings.max_question]
        question["question"] = True
        head = np.concatenate([token_rows(tokenizer.before), question, token_rows(tokenizer.between)])
        context = self._context(record, texts)
        context["position"] = np.arange(len(context))
        room = settings.max_length - len(question) - self._specials
        parts = stretches(len(context), room, settings.overlap) if settings.windows else [range(room)]
        windows = []
        for part in parts:
            tokens = np.concatenate([head, context[part.start : part.stop], token_rows(tokenizer.after)])
            tokens["type"][len(head) :] = tokenizer.context_type
            text = tokens["passage"] >= 0
            keys = tokens["passage"][text].astype(np.int64) << 32 | tokens["sentence"][text]
            places, tokens["sentence"][text] = np.unique(keys, return_inverse=True)
            if self.paired:
                tokens["text"], tokens["token"] = 0, np.arange(len(tokens))
                texts = [tokens[["id", "type", "question"]].astype(_PAIRED_TOKEN)]
            windows.append(Window(tokens, [divmod(key, 2**32) for key in places.tolist()], texts))
        return windows

    def labelled(self, record: Record, with_evidence: bool) -> list[Window]:
        """The record's windows for training. One that lacks the answer is taught to say so.

        Of an answer in several pieces, the longest is taught: a reader gives one span.
        """
        windows = self.cut(record)
        answer = record.answer
        assert answer is not None
        kind = kind_of(answer)
        facts = {(fact.passage, fact.sentence) for fact in record.evidence or ()}
        for window in windows:
            window.kind = kind
            cited = [place in facts for place in window.places]
            if with_evidence and record.evidence is not None:
                window.evidence = cited
            if kind == SPAN and answer.spans:
                longest = max(answer.spans, key=lambda span: span.end - span.start)
                _place_span(window, longest, record, alone=len(windows) == 1)
            elif facts and not any(cited) and len(windows) > 1:
                window.kind = UNANSWERABLE
        return windows

    def collate(self, windows: Sequence[Window], device: torch.device, few_shapes: bool = False) -> Batch:
        """With `few_shapes`, the sizes are rounded up: oneDNN compiles its kernels anew for each shape."""
        # Even a batch of empty contexts has a sentence slot.
        length, slots = max(map(Window.size, windows)), max(1, *(len(window.places) for window in windows))
        if few_shapes:
            length, slots = rounded_up(length, 32), min(rounded_up(slots, 8), self.settings.max_length)

        def column(name: str, fill: float = 0) -> Tensor:
            return padded([window.tokens[name] for window in windows], fill, device, length)

        def each(values: list[int]) -> Tensor:
            return torch.tensor(values, device=device)

        def leading(counts: list[int], size: int) -> Tensor:
            return torch.arange(size, device=device) < each(counts)[:, None]

        return Batch(
            ids=column("id", self.tokenizer.pad_id),
            types=column("type"),
            marks=column("mark"),
            real=leading([len(window.tokens) for window in windows], length),
            question=column("question").bool(),
            sentence=column("sentence", -1),
            real_sentences=leading([len(window.places) for window in windows], slots),
            kind=each([window.kind for window in windows]),
            first=each([window.first for window in windows]),
            last=each([window.last for window in windows]),
            evidence=padded([window.evidence or [] for window in windows], IGNORE, device, slots),
            relevance=column("relevance", 0.0) if self.ranked else None,
        )

    def _text(self, text: str, chinese: bool, texts: list[Array]) -> Array:
        """The text's rows. It joins `texts`."""
        tokens = self.tokenizer.cut(text, chinese)
        rows = token_rows(tokens.ids)
        rows["mark"], rows["text"], rows["token"] = tokens.marks, len(texts), np.arange(len(rows))
        texts.append(tokens.ids)
        return rows

    def _context(self, record: Record, texts: list[Array]) -> Array:
        parts = [token_rows([])]
        for number, passage in enumerate(record.passages):
            if not (text := passage.text):
                continue
            tokens, rows = self.tokenizer.cut(text, record.chinese), self._text(text, record.chinese, texts)
            rows["passage"], rows["start"], rows["end"] = number, tokens.starts, tokens.ends
            # By its last character: some tokenizers start a token at the space before it.
            rows["sentence"] = np.searchsorted(sentence_ends(passage), np.maximum(tokens.ends, 1))
            if self.ranked:
                logits = relevance(record.question, passage.sentences, record.chinese)
                rows["relevance"] = logits.clip(-_SUREST, _SUREST).take(rows["sentence"], mode="clip")
            # A title tells passages apart. A lone passage's is often only its first clause again.
            title = passage.title if len(record.passages) > 1 else ""
            parts += [self._text(title, record.chinese, texts), rows]
        return np.concatenate(parts)


def token_rows(ids: Array | list[int]) -> Array:
    rows = np.zeros(len(ids), TOKEN)
    rows["id"] = ids
    rows[["text", "token", "passage", "sentence", "start", "end", "position"]] = -1
    return rows


def _place_span(window: Window, span: Span, record: Record, alone: bool) -> None:
    tokens = window.tokens
    inside = np.flatnonzero(
        (tokens["passage"] == span.passage) & (tokens["end"] > span.start) & (tokens["start"] < span.end)
    )
    if not len(inside):
        # Under truncation the question keeps its kind, and only the span is ignored.
        window.kind = SPAN if alone else UNANSWERABLE
        return
    first, last = int(inside[0]), int(inside[-1])
    text, seen = record.passages[span.passage].text, window.span(first, last)
    if not (text[span.start : seen.start] + text[seen.end : span.end]).strip():
        window.first, window.last = first, last
