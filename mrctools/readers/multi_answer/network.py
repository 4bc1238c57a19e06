"""The network of Liu et al. 2018 (D18-1235).

R is the batch's passages, P a passage's words, J a question's, and T all the words of a question's passages.
"""

from typing import Any, NamedTuple

import torch
from torch import Tensor, nn

from mrctools.readers.multi_answer.losses import answer_loss, risk_loss
from mrctools.readers.multi_answer.settings import MultiAnswerSettings
from mrctools.readers.multi_answer.tags import TAGS
from mrctools.readers.neural.attention import AttentionPool, weighted_mean
from mrctools.readers.neural.layers import BiLSTM, masked, max_pool
from mrctools.readers.neural.network import cross_entropy, evidence_loss
from mrctools.readers.neural.words.network import Vocabulary, WordNetwork


class TaggedWords(NamedTuple):
    words: Tensor
    tags: Tensor
    real: Tensor


class MultiAnswerInputs(NamedTuple):
    questions: TaggedWords  # [B,J]
    passages: TaggedWords  # [R,P]
    in_question: Tensor  # [R,P]
    owner: Tensor  # [R], the passage's question
    joined: Tensor  # [B,T], where each word stands among the R·P
    answerable: Tensor  # [B,T]


class Targets(NamedTuple):
    kind: Tensor  # [B]
    first: Tensor  # [B,A]
    last: Tensor  # [B,A]
    match: Tensor  # [B,A]
    selected: Tensor  # [R], IGNORE where there is nothing to select
    rouge: Tensor | None  # [B,T,W], once risk training has begun


class MultiAnswerOutputs(NamedTuple):
    kinds: Tensor  # [B,4]
    start: Tensor  # log p^s [B,T]
    end: Tensor  # log p^e [B,T]
    selection: Tensor  # the logits of g [R]


def bidaf(context: Tensor, question: Tensor, real: Tensor, asked: Tensor) -> Tensor:
    """G = [C; Ũ; C⊙Ũ; C⊙c̃], [R,P,8h]."""
    likeness = (context @ question.mT).float()  # M [R,P,J]
    facing = weighted_mean(likeness, question, asked[:, None])  # Ũ
    gist = weighted_mean(masked(likeness, asked[:, None]).amax(2), context, real)[:, None]  # c̃
    return torch.cat([context, facing, context * facing, context * gist], -1)


class PointerStep(nn.Module):
    """log softmax_t(v·tanh(W V_t + W′ state))."""

    def __init__(self, hidden: int) -> None:
        super().__init__()
        self.of_word, self.of_state = nn.Linear(2 * hidden, hidden), nn.Linear(hidden, hidden, bias=False)
        self.score = nn.Linear(hidden, 1, bias=False)

    def forward(self, words: Tensor, state: Tensor, keep: Tensor) -> Tensor:
        logits = self.score(torch.tanh(self.of_word(words) + self.of_state(state)[:, None]))[..., 0]
        return masked(logits.float(), keep).log_softmax(-1)


class Pointer(nn.Module):
    def __init__(self, hidden: int) -> None:
        super().__init__()
        self.begin, self.cell = nn.Linear(2 * hidden, hidden), nn.LSTMCell(2 * hidden, hidden)
        # With shared weights and little data, both steps point at the same word.
        self.to_start, self.to_end = PointerStep(hidden), PointerStep(hidden)

    def forward(self, words: Tensor, question: Tensor, keep: Tensor) -> tuple[Tensor, Tensor]:
        """log p^s and log p^e, each one distribution over all the passages."""
        state = self.begin(question)
        start = self.to_start(words, state, keep)
        state, _ = self.cell(weighted_mean(start, words, keep), (state, state))
        return start, self.to_end(words, state, keep)


class MultiAnswerNetwork(WordNetwork):
    def __init__(self, vocabulary: Vocabulary, settings: MultiAnswerSettings) -> None:
        super().__init__(vocabulary, settings)
        self.settings = settings
        hidden, features = settings.hidden, settings.word_size + settings.tag_size
        self.tags = nn.Embedding(TAGS, settings.tag_size)
        nn.init.normal_(self.tags.weight, std=0.3)
        self.read_question = BiLSTM(features, 2 * hidden, settings.dropout)
        self.read_passage = BiLSTM(features + 1, 2 * hidden, settings.dropout)
        self.reread = BiLSTM(8 * hidden, 2 * hidden, settings.dropout)
        self.pool_question, self.pool_passage = (AttentionPool(2 * hidden, hidden) for _ in range(2))
        self.pointer = Pointer(hidden)
        self.select = nn.Linear(2 * hidden, 1)
        self.type_head = nn.Linear(4 * hidden, 4)

    def embed(self, texts: TaggedWords, *more: Tensor) -> Tensor:
        return torch.cat([self.words(texts.words), self.tags(texts.tags), *more], -1)

    def read(self, inputs: MultiAnswerInputs) -> MultiAnswerOutputs:
        questions, passages, owner = inputs.questions, inputs.passages, inputs.owner
        question = self.read_question(self.embed(questions), questions.real)  # U [B,J,2h]
        context = self.read_passage(self.embed(passages, inputs.in_question[..., None]), passages.real)  # C
        fused = bidaf(context, question.index_select(0, owner), passages.real, questions.real[owner])
        states = self.reread(fused, passages.real)  # V [R,P,2h]
        joined = (
            states.flatten(0, 1).index_select(0, inputs.joined.flatten()).unflatten(0, inputs.joined.shape)
        )
        asked = self.pool_question(question, questions.real)
        start, end = self.pointer(joined, asked, inputs.answerable)
        return MultiAnswerOutputs(
            self.type_head(torch.cat([max_pool(joined, inputs.answerable), asked], -1)).float(),
            start,
            end,
            self.select(self.pool_passage(states, passages.real))[:, 0].float(),
        )

    def forward(
        self, batch: tuple[MultiAnswerInputs, Targets], stage: int, carried: Any
    ) -> tuple[Tensor, Any]:
        """L_ap + λ·L_ps + β·L_MRT, and the loss of the kind."""
        (inputs, targets), settings = batch, self.settings
        kinds, start, end, selection = self.read(inputs)
        loss = answer_loss(start, end, targets.first, targets.last, targets.match, settings.loss)
        loss = loss + settings.passage_weight * evidence_loss(selection, targets.selected)
        if targets.rouge is not None:
            loss = loss + settings.risk_weight * risk_loss(start, end, targets.rouge)
        return loss + cross_entropy(kinds, targets.kind), None
