"""FETSF-MRC (Lin et al., 2023): scan for evidence, read in detail, and feed the reading back to the scanner.

docs/fetsf.md says which parts follow the paper and which are our reading.
"""

from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional

from mrctools.readers.decoding import SPAN, UNANSWERABLE
from mrctools.readers.fetsf.settings import FetsfSettings
from mrctools.readers.neural.batches import IGNORE, Batch
from mrctools.readers.neural.encoder import Encoder
from mrctools.readers.neural.layers import (
    BiLSTM,
    SentenceTransformer,
    masked,
    max_pool,
    pool_sentences,
    spread,
    transformer,
)
from mrctools.readers.neural.network import ExtractiveNetwork, Logits, mean_over


class Scan(NamedTuple):
    kinds: Tensor  # [B,4]
    evidence: Tensor  # z [B,n]
    sentences: Tensor  # S′ [B,n,d]
    attention: Tensor  # Att [B,heads,n,n]


class Carried(NamedTuple):
    """From the first step to the second."""

    answer_scores: Tensor  # r [B,n]
    states: Tensor | None  # H, if the encoder is not to run again


class FetsfNetwork(ExtractiveNetwork):
    settings: FetsfSettings

    def __init__(self, encoder: Encoder, settings: FetsfSettings) -> None:
        super().__init__(encoder, settings)
        self.stages = 1 if settings.second_step == "none" else 2
        self.sentence_transformer = SentenceTransformer(encoder.width, encoder.heads, settings)
        self.reading_layers = transformer(settings.token_layers, encoder.width, encoder.heads, settings)
        self.review = Review(encoder.width, settings.dropout) if settings.review else None

    def scan(self, states: Tensor, batch: Batch) -> Scan:
        """The scanning module, from H [B,L,d]."""
        sentences = pool_sentences(states, batch.sentence, batch.real_sentences.shape[1])  # S [B,n,d]
        sentences, attention = self.sentence_transformer(sentences, batch.real_sentences)
        kinds = self.type_head(max_pool(states, batch.real))
        return Scan(kinds, self.evidence_logits(sentences, batch), sentences, attention)

    def read_in_detail(self, states: Tensor, scan: Scan, batch: Batch) -> Tensor:
        """The detailed-reading module: a token weighs as its sentence's score, and as 1 if it has none."""
        log_weights = spread(functional.logsigmoid(scan.evidence)[..., None], batch.sentence)[..., 0]
        for layer in self.reading_layers:
            states = layer(states, batch.real, log_weights if self.settings.evidence_attention else None)
        return states

    def read(self, batch: Batch) -> Logits:
        states = self.encoder(batch)
        scan = self.scan(states, batch)
        detail = self.read_in_detail(states, scan, batch)
        logits = Logits(scan.kinds, *self.span_logits(detail, batch), scan.evidence)
        return logits if self.review is None else self.review(logits, scan, detail, batch)

    def forward(self, batch: Batch, stage: int, carried: Carried | None) -> tuple[Tensor, Carried | None]:
        if carried is None:
            return self._first_step(batch)
        scan = self.scan(self.encoder(batch) if carried.states is None else carried.states, batch)
        loss = self.scanning_loss(scan.kinds, scan.evidence, batch)
        return loss + self._feedback(carried.answer_scores, scan, batch), None

    def _first_step(self, batch: Batch) -> tuple[Tensor, Carried]:
        states = self.encoder(batch)
        scan = self.scan(states, batch)
        detail = self.read_in_detail(states, scan, batch)
        logits = Logits(scan.kinds, *self.span_logits(detail, batch), scan.evidence)
        loss = self.joint_loss(logits, batch)
        scores = answer_scores(logits.start, logits.end, batch)
        if self.review is not None:
            reviewed = self.review(logits, scan, detail, batch)
            loss = loss + self.scanning_loss(reviewed.kinds, reviewed.evidence, batch)
        if self.stages == 1:
            loss = loss + self._feedback(scores, scan, batch)
        return loss, Carried(scores, states.detach() if self.settings.second_step == "light" else None)

    def _feedback(self, scores: Tensor, scan: Scan, batch: Batch) -> Tensor:
        settings = self.settings
        received = attention_received(scan.attention, batch.real_sentences)
        if settings.log_attention:
            received = received.clamp(min=1e-9).log()
        divergence = feedback_divergence(scores, received, batch.real_sentences, settings.temperature)
        return settings.feedback_weight * mean_over(divergence, batch.first != IGNORE)


@torch.no_grad()
def answer_scores(start: Tensor, end: Tensor, batch: Batch) -> Tensor:
    """r_j [B,n]: the best s_a + e_b with a ≤ b, both in sentence j."""
    numbers = torch.arange(batch.real_sentences.shape[1], device=start.device)
    member = batch.sentence[:, None] == numbers[:, None]  # [B,n,L]
    best_start = masked(start[:, None], member).cummax(-1).values
    return masked(best_start + end[:, None], member).amax(-1)


def attention_received(attention: Tensor, real: Tensor) -> Tensor:
    """ā_j [B,n]: the mean over heads and real query rows. Over keys, it would be the constant 1/n."""
    return (attention.float().mean(1) * real[..., None]).sum(1) / real.sum(1, keepdim=True).clamp(min=1)


def feedback_divergence(scores: Tensor, received: Tensor, real: Tensor, temperature: float) -> Tensor:
    """KL(p ‖ q) [B], where the reader's p = softmax(r/T) leads and the scanner's q = softmax(ā/T) follows."""
    log_p = masked(scores.detach() / temperature, real).log_softmax(-1)
    log_q = masked(received / temperature, real).log_softmax(-1)
    return (log_p.exp() * (log_p - log_q) * real).sum(-1)


class Review(nn.Module):
    """Ours, not the paper's: decide the kind and the evidence again, knowing where the answer is."""

    def __init__(self, width: int, dropout: float) -> None:
        super().__init__()
        self.type_head = nn.Sequential(nn.Linear(3 * width, width), nn.GELU(), nn.Linear(width, 4))
        self.holds_answer = nn.Embedding(2, width)
        self.sentence_reader = BiLSTM(width, width, dropout)
        self.evidence_head = nn.Linear(width, 1)

    def forward(self, logits: Logits, scan: Scan, detail: Tensor, batch: Batch) -> Logits:
        focus = masked(scan.evidence.float(), batch.real_sentences).softmax(1)[..., None]  # [B,n,1]
        in_detail = pool_sentences(detail, batch.sentence, focus.shape[1])  # [B,n,d]
        summary = [
            max_pool(detail, batch.question),
            max_pool(in_detail, batch.real_sentences),
            (focus * in_detail).sum(1),
        ]
        kinds = logits.kinds + self.type_head(torch.cat(summary, -1))
        if self.training:
            # Evidence earns a joint score only beside a right answer, so it is learned given the right one.
            is_span = batch.first != IGNORE
            home = batch.sentence.gather(1, batch.first.clamp(min=0)[:, None])[:, 0]
        else:
            is_span = kinds[:, :UNANSWERABLE].argmax(1) == SPAN
            home = answer_scores(logits.start, logits.end, batch).argmax(1)
        holds = functional.one_hot(home.clamp(min=0), scan.evidence.shape[1]) * is_span[:, None]  # [B,n]

        def evidence_given(marks: Tensor) -> Tensor:
            sentences = self.sentence_reader(
                scan.sentences + in_detail + self.holds_answer(marks), batch.real_sentences
            )
            change: Tensor = self.evidence_head(sentences)[..., 0]
            return scan.evidence + change

        aside = None if self.training else evidence_given(torch.zeros_like(holds))
        return logits._replace(kinds=kinds, evidence=evidence_given(holds), aside=aside)
