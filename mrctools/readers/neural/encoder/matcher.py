"""A narrow network that compares the question with the context, and is told where their words agree.

It does for a CPU what an encoder's upper layers do for a GPU. Q is the stretch that holds the questions.
"""

import math

import torch
from torch import Tensor, nn
from torch.nn import functional

from mrctools.readers.neural.batches import Batch
from mrctools.readers.neural.encoder.tokens import WORD_MARKS
from mrctools.readers.neural.layers import BiLSTM, masked, pool_sentences, spread

# Shared runs of tokens are told apart up to this length.
_RUN = 5
_SENTENCE_FEATURES = 12
_FEATURES = 3 * (_RUN + 1) + 3 + _SENTENCE_FEATURES


def shared_runs(batch: Batch) -> Tensor:
    """[B,L,Q]: the length, up to _RUN, of the common run in which context token t faces question token j."""
    reach = int(batch.question.any(0).cumsum(0).argmax()) + 1
    context = batch.real & ~batch.question
    context[:, 0] = False
    same = batch.ids[:, :, None] == batch.ids[:, None, :reach]
    same = (same & context[:, :, None] & batch.question[:, None, :reach]).to(torch.uint8)
    before, after = same, same
    for _ in range(_RUN - 1):
        before = same * (1 + functional.pad(before, (1, 0, 1, 0))[:, :-1, :-1])
        after = same * (1 + functional.pad(after, (0, 1, 0, 1))[:, 1:, 1:])
    return (before + after - same).clamp(max=_RUN)


def overlap_features(batch: Batch, runs: Tensor) -> Tensor:
    """[B,L,_FEATURES]: how each token, and each token's sentence, overlaps with the other side."""
    length, reach = runs.shape[1:]
    found = pool_sentences(runs.float(), batch.sentence, batch.real_sentences.shape[1])  # [B,n,Q]
    asked = batch.question.sum(1).clamp(min=1)[:, None]
    beside = functional.max_pool1d(found.mT, 3, 1, 1).mT
    # A question's token says more, the fewer sentences hold it.
    rarity = [1 / (found >= size).sum(1, keepdim=True).clamp(min=1) for size in (1, 2)]
    shares = [
        ((where >= size) * weight).sum(-1) / asked
        for size, rare in zip((1, 2), rarity, strict=True)
        for where, weight in ((found, 1), (found, rare), (beside, rare))
    ]
    cover = torch.stack(shares, -1) * batch.real_sentences[..., None]  # [B,n,6]
    by_sentence = torch.cat([2 * cover, cover / cover.amax(1, keepdim=True).clamp(min=1e-6)], -1)
    rows, closest = torch.arange(len(found), device=runs.device), cover[..., 1].add(cover[..., 4]).argmax(1)

    def of_question(values: Tensor) -> Tensor:
        return functional.pad(values, (0, length - reach)) * batch.question

    lengths = [
        runs.amax(2) + of_question(runs.amax(1)),
        of_question(found[rows, closest]),
        of_question(beside[rows, closest]),
    ]
    rarest = [
        ((runs >= size) * rare).amax(2) + of_question(((found >= size) * rare).amax(1))
        for size, rare in zip((1, 2), rarity, strict=True)
    ]
    return torch.cat(
        [
            *(functional.one_hot(each.long(), _RUN + 1) for each in lengths),
            torch.stack([*rarest, batch.question], -1),
            spread(by_sentence, batch.sentence),
        ],
        -1,
    )


class Matcher(nn.Module):
    def __init__(self, width: int, dropout: float) -> None:
        super().__init__()
        self.marks = nn.Embedding(WORD_MARKS, width)
        nn.init.normal_(self.marks.weight, std=0.2)
        self.features = nn.Linear(_FEATURES, width)
        nn.init.normal_(self.features.weight, std=0.2)
        self.read = BiLSTM(width, width, dropout)
        self.compare = nn.Linear(width, width, bias=False)
        self.run_bonus = nn.Parameter(torch.linspace(0, 4, _RUN + 1))
        self.focus = nn.Linear(width, 1)
        self.fuse = nn.Sequential(nn.Linear(4 * width, width), nn.ReLU())
        self.reread = BiLSTM(width, width, dropout)
        self.norms = nn.ModuleList(nn.LayerNorm(width) for _ in range(3))

    def forward(self, states: Tensor, batch: Batch) -> Tensor:
        runs = shared_runs(batch)
        reach = runs.shape[2]
        asked = batch.question[:, :reach]
        states = states + self.marks(batch.marks) + self.features(overlap_features(batch, runs))
        states = self.norms[0](self.read(states, batch.real) + 0.2 * states)  # [B,L,d]
        question = states[:, :reach]
        likeness = states @ self.compare(question).mT / math.sqrt(states.shape[-1])  # [B,L,Q]
        likeness = likeness + self.run_bonus.index_select(0, runs.flatten().long()).view_as(likeness)
        # Each context token looks at the question, and each question token at the context.
        facing = masked(likeness, asked[:, None]).softmax(2) @ question
        echoed = masked(likeness, (batch.sentence >= 0)[..., None]).softmax(1).mT @ states
        echoed = functional.pad(echoed, (0, 0, 0, states.shape[1] - reach))
        facing = torch.where(batch.question[..., None], echoed, facing)
        gist = masked(self.focus(question), asked[..., None]).softmax(1).mT @ question  # [B,1,d]
        states = self.norms[1](
            states + self.fuse(torch.cat([states, facing, states * facing, states * gist], -1))
        )
        matched: Tensor = self.norms[2](self.reread(states, batch.real) + 0.2 * states)
        return matched
