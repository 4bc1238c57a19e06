"""What the matcher is told of where the question and the context agree. Nothing here is learned."""

import torch
from torch import Tensor
from torch.nn import functional

from mrctools.readers.neural.batches import Batch, QuestionOverlap, rounded_up
from mrctools.readers.neural.layers import pool_sentences, spread
from mrctools.readers.neural.settings import EncoderSettings

# Shared runs of tokens are told apart up to this length.
LONGEST_RUN = 5
_SENTENCE_FEATURES = 12
_FEATURES = 3 * (LONGEST_RUN + 1) + 3 + _SENTENCE_FEATURES
_RANKED_FEATURES = 3
_SIMILARITY_FEATURES = 5


def feature_count(settings: EncoderSettings) -> int:
    return _FEATURES + _RANKED_FEATURES * settings.ranked_input + _SIMILARITY_FEATURES * _compares(settings)


def overlap_of(batch: Batch, settings: EncoderSettings) -> QuestionOverlap:
    runs = shared_runs(batch)
    parts, similarity = [overlap_features(batch, runs)], None
    if batch.relevance is not None:
        parts.append(_ranked_features(batch, batch.relevance))
    if _compares(settings):
        similarity = _similarity(batch, runs.shape[2])
        parts.append(_similarity_features(batch, similarity))
    return QuestionOverlap(runs, similarity, torch.cat(parts, -1))


def _compares(settings: EncoderSettings) -> bool:
    return settings.similarity_input and settings.frozen


def shared_runs(batch: Batch) -> Tensor:
    """[B,L,Q]: the length, up to a limit, of the run in which context token t faces question token j."""
    reach = min(rounded_up(int(batch.question.any(0).cumsum(0).argmax()) + 1, 16), batch.ids.shape[1])
    context = batch.real & ~batch.question
    context[:, 0] = False
    same = batch.ids[:, :, None] == batch.ids[:, None, :reach]
    same = (same & context[:, :, None] & batch.question[:, None, :reach]).to(torch.uint8)
    before, after = same, same
    for _ in range(LONGEST_RUN - 1):
        before = same * (1 + functional.pad(before, (1, 0, 1, 0))[:, :-1, :-1])
        after = same * (1 + functional.pad(after, (0, 1, 0, 1))[:, 1:, 1:])
    return (before + after - same).clamp(max=LONGEST_RUN)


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
            *(functional.one_hot(each.long(), LONGEST_RUN + 1) for each in lengths),
            torch.stack([*rarest, batch.question], -1),
            spread(by_sentence, batch.sentence),
        ],
        -1,
    )


def _ranked_features(batch: Batch, logits: Tensor) -> Tensor:
    """The sentence's log odds, its probability, and its share of the best sentence's."""
    text = batch.sentence >= 0
    probabilities = logits.sigmoid() * text
    share = probabilities / probabilities.amax(1, keepdim=True).clamp(min=1e-6)
    return torch.stack([logits / 2, 2 * probabilities, share], -1)


def _similarity(batch: Batch, reach: int) -> Tensor:
    """[B,L,Q]: the cosine of each context token's frozen state with each question token's, or 0."""
    assert batch.frozen is not None
    states, text = batch.frozen, batch.sentence >= 0
    question = functional.normalize(states[:, :reach], dim=-1) * batch.question[:, :reach, None]
    cosines: Tensor = states @ question.mT * (text / states.norm(dim=-1).clamp(min=1e-6))[..., None]
    return cosines


def _similarity_features(batch: Batch, similarity: Tensor) -> Tensor:
    """Each token's best match on the other side, and how well each sentence matches the whole question."""
    length, reach = similarity.shape[1:]
    found = pool_sentences(similarity, batch.sentence, batch.real_sentences.shape[1])  # [B,n,Q]
    beside = functional.max_pool1d(found.mT, 3, 1, 1).mT
    asked = batch.question.sum(1).clamp(min=1)[:, None]
    recall = torch.stack([found.sum(-1), beside.sum(-1)], -1) / asked[..., None]  # [B,n,2]
    recall = recall.masked_fill(~batch.real_sentences[..., None], 0)
    closest = beside[torch.arange(len(found), device=found.device), recall[..., 1].argmax(1)]
    of_tokens = [
        similarity.amax(2) + functional.pad(similarity.amax(1), (0, length - reach)),
        functional.pad(closest, (0, length - reach)),
    ]
    behind = recall[..., :1] - recall[..., :1].amax(1, keepdim=True)
    # Most cosines lie within a few tenths of a half.
    centred = [(each[..., None] - 0.5) * (each != 0)[..., None] for each in of_tokens]
    return 4 * torch.cat([*centred, spread(torch.cat([recall - 0.5, behind], -1), batch.sentence)], -1)
