"""TH-Net (IJCNN 2020). N is all segments, S those kept, L tokens, M candidates and d the width."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional
from torch.nn.utils.rnn import pad_sequence

from mrctools.readers.decoding import SPAN, UNANSWERABLE
from mrctools.readers.neural.attention import Attention, AttentionPool
from mrctools.readers.neural.batches import IGNORE, Batch
from mrctools.readers.neural.encoder import Encoder
from mrctools.readers.neural.encoder.windows import Window
from mrctools.readers.neural.layers import masked, max_pool, pool_sentences
from mrctools.readers.neural.network import ExtractiveNetwork, Logits, cross_entropy, mean_over
from mrctools.readers.th_net.candidates import Ends, propose_spans, training_segments, with_gold
from mrctools.readers.th_net.early_exit import EarlyExit
from mrctools.readers.th_net.settings import ThNetSettings


class SegmentBatch(NamedTuple):
    """Several questions' segments, one question after another."""

    batch: Batch
    windows: list[Window]
    counts: list[int]


class DynamicReader(nn.Module):
    """The content branch of the token-level dynamic reader."""

    def __init__(self, width: int, top_words: int) -> None:
        super().__init__()
        self.top_words = top_words
        self.gate = nn.Sequential(nn.Linear(3 * width, width), nn.ReLU(), nn.Linear(width, 1), nn.Sigmoid())
        self.attention = Attention(width)
        self.content = nn.Linear(width, 1)

    def forward(self, states: Tensor, start: Tensor, end: Tensor, context: Tensor) -> Tensor:
        """The logits of b [S,L]."""
        boundary = ((start.softmax(-1) + end.softmax(-1)) / 2)[:, None] @ states  # m [S,1,d]
        gate = self.gate(torch.cat([states, boundary.expand_as(states), states * boundary], -1))  # g [S,L,1]
        gated = gate * states  # h̃
        count = min(self.top_words, states.shape[1])
        top = masked(gate[..., 0].float(), context).topk(count).indices  # I [S,K]
        real, slots = context.gather(1, top), top[..., None].expand(-1, -1, states.shape[-1])
        words = gated.gather(1, slots)
        attended = self.attention(words, words, real) * real[..., None]  # G̃ [S,K,d]
        content: Tensor = self.content(gated.scatter_add(1, slots, attended.to(gated.dtype)))
        return content[..., 0].float()


class HybridVerifier(nn.Module):
    """It has no sign of a candidate's slot, since in training the last is often the gold span."""

    def __init__(self, width: int, length: int) -> None:
        super().__init__()
        self.pool = AttentionPool(width)
        self.positions = nn.Parameter(torch.randn(length, width) * 0.02)
        self.among_answers, self.against_text = Attention(width), Attention(width)
        self.score = nn.Sequential(nn.Linear(2 * width, width), nn.Tanh(), nn.Linear(width, 1))

    def forward(self, states: Tensor, real: Tensor, inside: Tensor) -> Tensor:
        """v [S,M], from the tokens `inside` each candidate [S,M,L]."""
        answers = self.pool(states, inside)  # a [S,M,d]
        related = answers + self.among_answers(answers, answers, inside.any(-1))
        entailed = answers + self.against_text(answers, states + self.positions[: states.shape[1]], real)
        score: Tensor = self.score(torch.cat([related, entailed], -1))
        return score[..., 0].float()


class ThNet(ExtractiveNetwork):
    settings: ThNetSettings

    def __init__(self, encoder: Encoder, settings: ThNetSettings) -> None:
        super().__init__(encoder, settings)
        width = encoder.width
        self.early_exit = EarlyExit(encoder, settings.selector_layers)
        self.selector_pool = AttentionPool(width)
        self.selector = nn.Sequential(
            nn.Linear(width, width), nn.Tanh(), nn.Dropout(settings.dropout), nn.Linear(width, 2)
        )
        self.dynamic_reader = DynamicReader(width, settings.top_words)
        self.verifier = HybridVerifier(width, settings.max_length)

    def select(self, batch: Batch) -> tuple[Tensor, Tensor]:
        """The states after L′ layers, and the logits [N,2] of holding the answer. p is the second."""
        early = self.early_exit.lower(batch)
        return early, self.selector(self.selector_pool(early, batch.real)).float()

    def resume(self, early: Tensor, batch: Batch) -> tuple[Tensor, Logits, Tensor]:
        """h [S,L,d]; r^s and r^e, with the kind and the evidence; and the logits of b."""
        states = self.early_exit.upper(early, batch.real)
        context = batch.sentence >= 0
        allowed = context.clone()
        allowed[:, 0] = True
        start, end = masked(self.span_head(states).float(), allowed[..., None]).unbind(-1)
        sentences = pool_sentences(states, batch.sentence, batch.real_sentences.shape[1])
        kinds, evidence = self.type_head(max_pool(states, batch.real)), self.evidence_head(sentences)[..., 0]
        return states, Logits(kinds, start, end, evidence), self.dynamic_reader(states, start, end, context)

    def propose(self, windows: Sequence[Window], logits: Logits) -> list[list[Ends]]:
        starts, ends = (each.detach().cpu().double().numpy() for each in (logits.start, logits.end))
        return [
            propose_spans(window, start, end, self.settings.candidates, self.settings.max_answer)
            for window, start, end in zip(windows, starts, ends, strict=True)
        ]

    def forward(self, questions: Any, stage: int, carried: Any) -> tuple[Tensor, Any]:
        """L_PS + L_PR + L_AV, and the losses of the kind and the evidence."""
        batch, windows, counts = questions
        early, selection = self.select(batch)
        # A segment with only a part of the answer is neither right nor wrong.
        unclear = (batch.kind == SPAN) & (batch.first == IGNORE)
        positive = (batch.kind != UNANSWERABLE) & ~unclear
        loss = cross_entropy(selection, positive.long().masked_fill(unclear, IGNORE))

        kept: list[int] = []
        for rows in torch.split(torch.arange(len(windows)), counts):
            scores, holds = selection[rows, 1].tolist(), positive[rows].tolist()
            kept += rows[training_segments(scores, holds, self.settings.train_segments)].tolist()
        batch = Batch._make(each if each is None else each[kept] for each in batch)
        windows, clear = [windows[row] for row in kept], ~unclear[kept]
        states, logits, content = self.resume(early[kept], batch)
        loss = loss + reading_loss(logits, content, batch, clear)

        slots = [
            with_gold(window, spans, self.settings.candidates)
            for window, spans in zip(windows, self.propose(windows, logits), strict=True)
        ]
        inside = tokens_inside([[slot.span for slot in row] for row in slots], batch.real)
        scores = self.verifier(states, batch.real, inside)
        labels = [scores.new_tensor([(slot.right, slot.f1) for slot in row]) for row in slots]
        right, f1 = pad_sequence(labels, batch_first=True).unbind(-1)
        loss = loss + verifying_loss(scores, inside.any(-1) & clear[:, None], right, f1)
        return loss + self.scanning_loss(logits.kinds, logits.evidence, batch), None


def tokens_inside(spans: Sequence[Sequence[Ends]], real: Tensor) -> Tensor:
    """[S,M,L]. A padded candidate holds no token."""
    ends = pad_sequence([torch.tensor(row) for row in spans], batch_first=True, padding_value=-1)
    first, last = torch.split(ends.to(real.device), 1, -1)
    places = torch.arange(real.shape[1], device=real.device)
    inside: Tensor = (first <= places) & (places <= last)
    return inside


def reading_loss(logits: Logits, content: Tensor, batch: Batch, clear: Tensor) -> Tensor:
    """L_PR = L_bound + L_content. A segment without a span points at [CLS]."""
    first, last = (each.clamp(min=0).masked_fill(~clear, IGNORE) for each in (batch.first, batch.last))
    bound = (cross_entropy(logits.start, first) + cross_entropy(logits.end, last)) / 2
    places = torch.arange(content.shape[1], device=content.device)
    gold = (batch.first[:, None] <= places) & (places <= batch.last[:, None])
    losses = functional.binary_cross_entropy_with_logits(content, gold.float(), reduction="none")
    return bound + mean_over(losses, (batch.sentence >= 0) & clear[:, None])


def verifying_loss(scores: Tensor, real: Tensor, right: Tensor, f1: Tensor) -> Tensor:
    """L_AV: −log softmax(v) over the right candidates, plus the squared error of v against F1."""
    surprise = -masked(scores, real).log_softmax(-1)
    by_segment = (surprise * right).sum(-1) / right.sum(-1)
    return mean_over(by_segment, real.any(-1)) + mean_over((scores - f1) ** 2, real)
