"""The settings of `multi-answer`."""

from typing import Literal

from mrctools.readers.neural.settings import Count, Share, Size, Weight
from mrctools.readers.neural.words.settings import WordSettings

AnswerLoss = Literal["single", "avg", "wavg", "min"]


class MultiAnswerSettings(WordSettings, kw_only=True):
    epochs: Size = 10
    dropout: Share = 0.15
    hidden: Size = 150  # h
    tag_size: Size = 64

    max_passages: Size = 5
    max_words: Size = 500
    max_question: Size = 60
    max_answer: Size = 200  # W

    loss: AnswerLoss = "wavg"
    passage_weight: Weight = 5.0  # λ
    risk_weight: Weight = 10.0  # β
    # The last of the epochs. The first is always likelihood alone.
    risk_epochs: Count = 3
    weigh_passages: bool = False
