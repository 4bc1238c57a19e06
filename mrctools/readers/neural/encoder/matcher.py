"""A narrow network that compares the question with the context, and is told where their words agree.

It does for a CPU what an encoder's upper layers do for a GPU. Q is the stretch that holds the questions.
"""

import math

import torch
from torch import Tensor, nn
from torch.nn import functional

from mrctools.readers.neural.batches import Batch
from mrctools.readers.neural.encoder.overlap import LONGEST_RUN, feature_count, overlap_of
from mrctools.readers.neural.encoder.tokens import WORD_MARKS
from mrctools.readers.neural.layers import BiLSTM, masked
from mrctools.readers.neural.settings import EncoderSettings

_SIMILARITY_BONUS = 5.0


class Matcher(nn.Module):
    def __init__(self, settings: EncoderSettings) -> None:
        super().__init__()
        self.settings = settings
        width, dropout = settings.matcher_width, settings.dropout
        self.marks = nn.Embedding(WORD_MARKS, width)
        nn.init.normal_(self.marks.weight, std=0.2)
        self.features = nn.Linear(feature_count(settings), width)
        nn.init.normal_(self.features.weight, std=0.2)
        self.read = BiLSTM(width, width, dropout)
        self.compare = nn.Linear(width, width, bias=False)
        self.run_bonus = nn.Parameter(torch.linspace(0, 4, LONGEST_RUN + 1))
        self.focus = nn.Linear(width, 1)
        self.fuse = nn.Sequential(nn.Linear(4 * width, width), nn.ReLU())
        self.reread = BiLSTM(width, width, dropout)
        self.norms = nn.ModuleList(nn.LayerNorm(width) for _ in range(3))

    def forward(self, states: Tensor, batch: Batch) -> Tensor:
        runs, similarity, features = batch.overlap or overlap_of(batch, self.settings)
        reach = runs.shape[2]
        asked = batch.question[:, :reach]
        states = states + self.marks(batch.marks) + self.features(features)
        states = self.norms[0](self.read(states, batch.real) + 0.2 * states)  # [B,L,d]
        question = states[:, :reach]
        likeness = states @ self.compare(question).mT / math.sqrt(states.shape[-1])  # [B,L,Q]
        likeness = likeness + self.run_bonus.index_select(0, runs.flatten().long()).view_as(likeness)
        if similarity is not None:
            likeness = likeness + _SIMILARITY_BONUS * similarity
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
