"""What the loop asks of a network, and the three outputs and losses that extractive readers share."""

from typing import Any, NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional

from mrctools.readers.neural.batches import IGNORE, Batch
from mrctools.readers.neural.encoder import Encoder
from mrctools.readers.neural.layers import masked, pool_sentences
from mrctools.readers.neural.settings import EncoderSettings, SpanSettings


class Network(nn.Module):
    """The loop takes `stages` optimiser steps on each batch. What a stage's loss ignores does not move."""

    stages = 1

    def forward(self, batch: Any, stage: int, carried: Any) -> tuple[Tensor, Any]:
        """The stage's loss, and anything, detached, that the next stage needs from this one."""
        raise NotImplementedError

    def pretrained_parameters(self) -> list[nn.Parameter]:
        """Those that learn at `learning_rate`; the others learn at `head_learning_rate`."""
        return []


class Logits(NamedTuple):
    kinds: Tensor  # [B,4]
    start: Tensor  # [B,L], MASKED outside the passages' text
    end: Tensor  # [B,L]
    evidence: Tensor  # [B,n]
    # The evidence if the answer is in another window, from a network to which that makes a difference.
    aside: Tensor | None = None


class EncoderNetwork(Network):
    def __init__(self, encoder: Encoder, settings: EncoderSettings) -> None:
        super().__init__()
        self.encoder = encoder
        self.settings = settings

    def pretrained_parameters(self) -> list[nn.Parameter]:
        parts = [self.encoder.pretrained, self.encoder.answer_head]
        return [each for part in parts if part is not None for each in part.parameters()]


class ExtractiveNetwork(EncoderNetwork):
    """Gives the kind of answer, its span and its evidence."""

    settings: SpanSettings

    def __init__(self, encoder: Encoder, settings: SpanSettings) -> None:
        super().__init__(encoder, settings)
        self.type_head = nn.Linear(encoder.width, 4)
        self.span_head = nn.Linear(encoder.width, 2)
        self.evidence_head = nn.Linear(encoder.width, 1)
        if encoder.answer_head is not None:
            # So training starts from the checkpoint's own answers.
            nn.init.zeros_(self.span_head.weight)

    def read(self, batch: Batch) -> Logits:
        raise NotImplementedError

    def forward(self, batch: Batch, stage: int, carried: Any) -> tuple[Tensor, Any]:
        return self.joint_loss(self.read(batch), batch), None

    def span_logits(self, states: Tensor, batch: Batch) -> tuple[Tensor, Tensor]:
        logits = self.span_head(states).float()
        if self.encoder.answer_logits is not None:
            logits = logits + self.encoder.answer_logits
        start, end = masked(logits, (batch.sentence >= 0)[..., None]).unbind(-1)
        return start, end

    def evidence_logits(self, sentences: Tensor, batch: Batch) -> Tensor:
        """z [B,n]. Given the `ranked` extractor's log odds, the head learns only what to add to them."""
        logits: Tensor = self.evidence_head(sentences)[..., 0]
        if batch.relevance is None:
            return logits
        return logits + pool_sentences(batch.relevance[..., None], batch.sentence, logits.shape[1])[..., 0]

    def joint_loss(self, logits: Logits, batch: Batch) -> Tensor:
        """L_span + λ_type·L_type + λ_evid·L_evid."""
        span = cross_entropy(logits.start, batch.first) + cross_entropy(logits.end, batch.last)
        return span + self.scanning_loss(logits.kinds, logits.evidence, batch)

    def scanning_loss(self, kinds: Tensor, evidence: Tensor, batch: Batch) -> Tensor:
        """λ_type·L_type + λ_evid·L_evid."""
        type_loss = self.settings.type_weight * cross_entropy(kinds, batch.kind)
        return type_loss + self.settings.evidence_weight * evidence_loss(evidence, batch.evidence)


def mean_over(values: Tensor, known: Tensor) -> Tensor:
    """The mean of the known values, and 0 rather than NaN if there are none."""
    return torch.where(known, values, 0).sum() / known.sum().clamp(min=1)


def cross_entropy(logits: Tensor, targets: Tensor) -> Tensor:
    losses = functional.cross_entropy(logits.float(), targets, ignore_index=IGNORE, reduction="none")
    return mean_over(losses, targets != IGNORE)


def evidence_loss(logits: Tensor, targets: Tensor) -> Tensor:
    losses = functional.binary_cross_entropy_with_logits(
        logits.float(), (targets == 1).float(), reduction="none"
    )
    return mean_over(losses, targets != IGNORE)
