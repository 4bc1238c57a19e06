"""A record as the windows that an encoder reads, their labels, and batches of them."""

from collections.abc import Sequence
from typing import Protocol

import numpy as np
import torch
from msgspec import Struct
from torch import Tensor

from mrctools.errors import InputError
from mrctools.readers.decoding import SPAN, UNANSWERABLE, Array, kind_of
from mrctools.readers.neural.batches import IGNORE, Batch, padded
from mrctools.readers.neural.encoder.tokens import Tokenizer
from mrctools.schema import Record, Span
from mrctools.spans import sentence_ends

# The columns of a window. `text` and `token` say where in the window's `texts` a token comes from, and are -1
# for a special token. Outside a passage's text (question, title, special tokens), the last four are -1.
TOKEN = np.dtype(
    [
        *[("id", "i4"), ("mark", "i1"), ("type", "i1"), ("question", "?"), ("text", "i4"), ("token", "i4")],
        *[("passage", "i4"), ("sentence", "i4"), ("start", "i4"), ("end", "i4")],
    ]
)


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
    def __init__(self, tokenizer: Tokenizer, settings: WindowSettings) -> None:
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
        head = np.concatenate([_rows(tokenizer.before), question, _rows(tokenizer.between)])
        context = self._context(record, texts)
        room = settings.max_length - len(question) - self._specials
        parts = stretches(len(context), room, settings.overlap) if settings.windows else [range(room)]
        windows = []
        for part in parts:
            tokens = np.concatenate([head, context[part.start : part.stop], _rows(tokenizer.after)])
            tokens["type"][len(head) :] = tokenizer.context_type
            text = tokens["passage"] >= 0
            keys = tokens["passage"][text].astype(np.int64) << 32 | tokens["sentence"][text]
            places, tokens["sentence"][text] = np.unique(keys, return_inverse=True)
            windows.append(Window(tokens, [divmod(key, 2**32) for key in places.tolist()], texts))
        return windows

    def labelled(self, record: Record, with_evidence: bool) -> list[Window]:
        """The record's windows for training. One that lacks the answer is taught to say so."""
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
            if kind == SPAN and len(answer.spans) == 1:
                _place_span(window, answer.spans[0], record, alone=len(windows) == 1)
            elif facts and not any(cited) and len(windows) > 1:
                window.kind = UNANSWERABLE
        return windows

    def collate(self, windows: Sequence[Window], device: torch.device) -> Batch:
        def column(name: str, fill: int = 0) -> Tensor:
            return padded([window.tokens[name] for window in windows], fill, device)

        def each(values: list[int]) -> Tensor:
            return torch.tensor(values, device=device)

        def leading(counts: list[int]) -> Tensor:
            # Even a batch of empty contexts has a sentence slot.
            return torch.arange(max(1, *counts), device=device) < each(counts)[:, None]

        sentences = leading([len(window.places) for window in windows])
        return Batch(
            ids=column("id", self.tokenizer.pad_id),
            types=column("type"),
            marks=column("mark"),
            real=leading([len(window.tokens) for window in windows]),
            question=column("question").bool(),
            sentence=column("sentence", -1),
            real_sentences=sentences,
            kind=each([window.kind for window in windows]),
            first=each([window.first for window in windows]),
            last=each([window.last for window in windows]),
            evidence=padded(
                [window.evidence or [] for window in windows], IGNORE, device, sentences.shape[1]
            ),
        )

    def _text(self, text: str, chinese: bool, texts: list[Array]) -> Array:
        """The text's rows. It joins `texts`."""
        tokens = self.tokenizer.cut(text, chinese)
        rows = _rows(tokens.ids)
        rows["mark"], rows["text"], rows["token"] = tokens.marks, len(texts), np.arange(len(rows))
        texts.append(tokens.ids)
        return rows

    def _context(self, record: Record, texts: list[Array]) -> Array:
        parts = [_rows([])]
        for number, passage in enumerate(record.passages):
            if not (text := passage.text):
                continue
            tokens, rows = self.tokenizer.cut(text, record.chinese), self._text(text, record.chinese, texts)
            rows["passage"], rows["start"], rows["end"] = number, tokens.starts, tokens.ends
            # By its last character: some tokenizers start a token at the space before it.
            rows["sentence"] = np.searchsorted(sentence_ends(passage), np.maximum(tokens.ends, 1))
            # A title tells passages apart. A lone passage's is often only its first clause again.
            title = passage.title if len(record.passages) > 1 else ""
            parts += [self._text(title, record.chinese, texts), rows]
        return np.concatenate(parts)


def _rows(ids: Array | list[int]) -> Array:
    rows = np.zeros(len(ids), TOKEN)
    rows["id"] = ids
    rows[["text", "token", "passage", "sentence", "start", "end"]] = -1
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
