"""The answer losses and the risk. A is a question's references; `start` and `end` are log p^s and log p^e."""

import torch
from torch import Tensor
from torch.nn import functional

from mrctools.readers.multi_answer.settings import AnswerLoss
from mrctools.readers.neural.layers import masked
from mrctools.readers.neural.network import mean_over


def answer_loss(
    start: Tensor, end: Tensor, first: Tensor, last: Tensor, match: Tensor, how: AnswerLoss
) -> Tensor:
    """L_ap. `first`, `last` and `match` are [B,A], and an absent reference has a match of 0."""
    present = match > 0
    losses = (-start.gather(1, first) - end.gather(1, last)) * present  # ℓ [B,A]
    if how == "single":
        each = losses.gather(1, match.argmax(1, keepdim=True))[:, 0]
    elif how == "min":
        each = losses.masked_fill(~present, torch.inf).amin(1)
    else:
        weights = match if how == "wavg" else present.float()
        each = (weights * losses).sum(1) / weights.sum(1).clamp(min=1e-9)
    return mean_over(each, present.any(1))


def risk_loss(start: Tensor, end: Tensor, rouge: Tensor) -> Tensor:
    """L_MRT = Σ_Y Q·(max R − R). `rouge` [B,T,W] is negative outside Y."""
    longest = rouge.shape[2]
    scores = start[..., None] + functional.pad(end, (0, longest - 1)).unfold(1, longest, 1)
    rouge = rouge.flatten(1)
    # Q sums to one over Y, or the risk could be lowered by moving probability to what is no span.
    probabilities = masked(scores.flatten(1), rouge >= 0).softmax(1)
    best = rouge.amax(1, keepdim=True)
    return mean_over((probabilities * (best - rouge)).sum(1), best[:, 0] > 0)
