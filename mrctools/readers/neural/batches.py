"""Padded tensors. B is the batch, L its tokens and n its sentences."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from mrctools.readers.decoding import Array

# A label that is not known, and so stays out of the loss.
IGNORE = -100


class QuestionOverlap(NamedTuple):
    """How the context agrees with the question. Q is the stretch that holds the questions."""

    runs: Tensor  # [B,L,Q]
    similarity: Tensor | None  # [B,L,Q]
    features: Tensor  # [B,L,features]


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
    relevance: Tensor | None = None  # [B,L], the `ranked` extractor's log odds for each token's sentence
    overlap: QuestionOverlap | None = None


def padded(
    rows: Sequence[Sequence[float] | Array], fill: float, device: torch.device, width: int = 1
) -> Tensor:
    """Of the type of `fill`. At least `width` columns wide, so that nothing is reduced over no elements."""
    shape = (len(rows), max(width, *map(len, rows)))
    table = np.full(shape, fill, np.int64 if isinstance(fill, int) else np.float32)
    for line, row in zip(table, rows, strict=True):
        line[: len(row)] = row
    return torch.from_numpy(table).to(device)


def rounded_up(size: int, step: int) -> int:
    return -(-size // step) * step
