"""The base model of Niu et al. (ACL 2020).

A row is a question, or one option of it, with the whole document: its W windows are pooled together. R is the
batch's rows and n a row's sentences.
"""

from typing import Any, NamedTuple

import torch
from torch import Tensor, nn
from torch.nn.utils.rnn import pad_sequence

from mrctools.readers.neural.attention import pool_segments, weighted_mean
from mrctools.readers.neural.batches import Batch
from mrctools.readers.neural.encoder import Encoder
from mrctools.readers.neural.layers import MASKED, masked
from mrctools.readers.neural.network import EncoderNetwork, cross_entropy, mean_over
from mrctools.readers.self_training.settings import SelfTrainingSettings


class RowBatch(NamedTuple):
    batch: Batch
    row: Tensor  # [W]
    sentence: Tensor  # [W,L], numbered through the row; -1 outside the text, or if an earlier window has it
    real: Tensor  # [R,n]
    prior: Tensor  # [R,n]
    # For each question, its number of options; 0 if it is answered by yes or no, and so has one row.
    options: list[int]


class AttentionScore(nn.Module):
    """f(x,y) = Σ_c D_c · ReLU(Wx)_c · ReLU(Wy)_c."""

    def __init__(self, width: int, settings: SelfTrainingSettings, initial: float = 1.0) -> None:
        super().__init__()
        self.project = nn.Sequential(
            nn.Dropout(settings.dropout), nn.Linear(width, settings.attention_size, bias=False), nn.ReLU()
        )
        self.diagonal = nn.Parameter(torch.full([settings.attention_size], initial))

    def forward(self, question: Tensor, states: Tensor) -> Tensor:
        """[B,d] and [B,T,d] to [B,T]."""
        scores: Tensor = (self.project(states) * (self.diagonal * self.project(question))[:, None]).sum(-1)
        return scores.float()


def question_means(rows: RowBatch) -> Tensor:
    """[R,d]: the mean of the frozen encoder's states over each row's question."""
    assert rows.batch.frozen is not None
    asked = rows.batch.question
    states, owner = rows.batch.frozen[asked], rows.row[:, None].expand_as(asked)[asked]
    return pool_segments(torch.zeros_like(states[:, :1]), states, owner, len(rows.real))


class Shortcut(nn.Module):
    """Ours: an encoder that reads pairs has compared the texts itself, and the matcher would lose that."""

    centre: Tensor
    spread: Tensor

    def __init__(self, width: int) -> None:
        super().__init__()
        self.weight = nn.Parameter(torch.zeros(width, 4))
        self.register_buffer("centre", torch.zeros(width))
        self.register_buffer("spread", torch.ones(width))

    def standardise(self, sample: Tensor) -> None:
        """What all questions share is far larger than what tells them apart."""
        self.centre, self.spread = sample.mean(0), sample.std(0, correction=0).clamp(min=1e-2)

    def forward(self, means: Tensor) -> Tensor:
        return (means - self.centre) / self.spread @ self.weight


class SoftEvidenceNetwork(EncoderNetwork):
    settings: SelfTrainingSettings

    def __init__(self, encoder: Encoder, settings: SelfTrainingSettings) -> None:
        super().__init__(encoder, settings)
        width = encoder.width
        self.question_score, self.key_score = (nn.Linear(width, 1, bias=False) for _ in range(2))
        self.token_score = AttentionScore(width, settings)  # f_tok
        # Beside a prior it starts silent, or its random scores would drown that.
        self.sentence_score = AttentionScore(
            width, settings, initial=float(not settings.prior_weight)
        )  # f_sent
        # None, yes and no; and last, an option's logit.
        self.type_head = nn.Linear(2 * width, 4)
        paired = settings.frozen and settings.as_fine_tuned
        self.shortcut = Shortcut(encoder.pretrained.config.hidden_size) if paired else None

    def attend(self, rows: RowBatch) -> tuple[Tensor, Tensor]:
        """The answers' logits [question, choice], and z [R,n]."""
        states = self.encoder(rows.batch)  # [W,L,d]
        count, width = rows.real.shape
        asked, text = rows.batch.question, rows.sentence >= 0
        owner = rows.row[:, None].expand_as(asked)
        question = pool_segments(self.question_score(states[asked]), states[asked], owner[asked], count)  # q

        tokens, slots = states[text], (owner * width + rows.sentence)[text]
        by_question = self.token_score(question.index_select(0, rows.row), states)[text][:, None]
        values, keys = (
            pool_segments(scores, tokens, slots, count * width).view(count, width, -1)
            for scores in (by_question, self.key_score(tokens))
        )  # u and k [R,n,d]
        scores = masked(
            self.sentence_score(question, keys) + self.settings.prior_weight * rows.prior, rows.real
        )
        logits = self.type_head(torch.cat([weighted_mean(scores, values, rows.real), question], -1)).float()
        if self.shortcut is not None:
            logits = logits + self.shortcut(question_means(rows))
        parts = torch.split(logits, [max(options, 1) for options in rows.options])
        answers = [
            part[:, 3] if options else part[0, :3] for part, options in zip(parts, rows.options, strict=True)
        ]
        return pad_sequence(answers, batch_first=True, padding_value=MASKED), scores

    def forward(self, batch: Any, stage: int, carried: Any) -> tuple[Tensor, Any]:
        """L_ans + η·L_evid."""
        rows, right, evidence = batch
        answers, scores = self.attend(rows)
        return cross_entropy(answers, right) + self.settings.evidence_weight * stepwise_loss(
            scores, evidence
        ), None


def stepwise_loss(scores: Tensor, evidence: Tensor) -> Tensor:
    """L_evid: the members of E are picked from the likeliest down, and each then leaves the softmax.

    `scores` is z [R,n], MASKED for padding. A row with no evidence is unlabelled.
    """
    sizes = evidence.sum(1)
    members, picked = masked(scores, evidence).topk(max(int(sizes.max()), 1))  # [R,m]
    chosen = nn.functional.one_hot(picked, scores.shape[1])
    remaining = chosen.cumsum(1) == chosen  # [R,m,n]
    steps = masked(scores[:, None], remaining).logsumexp(-1) - members
    taken = torch.arange(steps.shape[1], device=steps.device) < sizes[:, None]
    return mean_over(torch.where(taken, steps, 0).sum(1) / sizes.clamp(min=1), sizes > 0)
