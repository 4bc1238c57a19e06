"""Windows as padded tensors. B is the batch, L its tokens and n its sentences."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from mrctools.readers.neural.windows import IGNORE, Window


class Batch(NamedTuple):
    ids: Tensor  # [B,L]
    types: Tensor  # [B,L]
    marks: Tensor  # [B,L]
    real: Tensor  # [B,L], false for padding
    question: Tensor  # [B,L], true for the question's tokens
    sentence: Tensor  # [B,L], -1 outside the passages' text
    real_sentences: Tensor  # [B,n]
    kind: Tensor  # [B]; this and the labels below are IGNORE where not known
    first: Tensor  # [B]
    last: Tensor  # [B]
    evidence: Tensor  # [B,n]
    frozen: Tensor | None = None  # [B,L,d], a frozen encoder's states; 0 for special tokens and padding


def collate(windows: Sequence[Window], pad_id: int, device: torch.device) -> Batch:
    length = max(len(window.tokens) for window in windows)
    # Even a batch of empty contexts has a sentence slot, so that nothing is reduced over no elements.
    sentences = max(1, *(len(window.places) for window in windows))

    def padded(rows: Sequence[Sequence[int] | np.ndarray], width: int, fill: int) -> Tensor:
        table = np.full((len(rows), width), fill, np.int64)
        for line, row in zip(table, rows, strict=True):
            line[: len(row)] = row
        return torch.from_numpy(table).to(device)

    def column(name: str, fill: int = 0) -> Tensor:
        return padded([window.tokens[name] for window in windows], length, fill)

    def each(values: list[int]) -> Tensor:
        return torch.tensor(values, device=device)

    def leading(counts: list[int], width: int) -> Tensor:
        return torch.arange(width, device=device) < each(counts)[:, None]

    return Batch(
        ids=column("id", pad_id),
        types=column("type"),
        marks=column("mark"),
        real=leading([len(window.tokens) for window in windows], length),
        question=column("question").bool(),
        sentence=column("sentence", -1),
        real_sentences=leading([len(window.places) for window in windows], sentences),
        kind=each([window.kind for window in windows]),
        first=each([window.first for window in windows]),
        last=each([window.last for window in windows]),
        evidence=padded([window.evidence or [] for window in windows], sentences, IGNORE),
    )
