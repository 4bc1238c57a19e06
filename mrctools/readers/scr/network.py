"""A network after SCR (IEEE Access 2020). n is a question's sentences, c its candidates, D the width."""

from typing import Any, NamedTuple

import torch
from torch import Tensor, nn

from mrctools.readers.neural.attention import Attention, pool_segments, weighted_mean
from mrctools.readers.neural.layers import BiLSTM, masked
from mrctools.readers.neural.network import cross_entropy
from mrctools.readers.neural.words.network import Vocabulary, WordNetwork
from mrctools.readers.scr.settings import ScrSettings

# Character n-grams are hashed, so that a word never seen still has a vector of its own.
NGRAM_BUCKETS = 2**13


class Pieces(NamedTuple):
    """[text, word]: each word's row in the batch's spellings, and its piece's number; both -1 for padding."""

    words: Tensor
    piece: Tensor
    # [text, word]: from 0 for a word in all of the question's sentences to 1 for a word in just one.
    rarity: Tensor
    # [B, piece]: the numbers of each question's pieces (sentences or candidates), then -1.
    slots: Tensor


class ScrInputs(NamedTuple):
    # The batch's distinct words: their numbers in the vocabulary, and their n-grams' buckets, padded with 0.
    spellings: Tensor
    ngrams: Tensor
    documents: Pieces
    queries: Pieces
    candidates: Pieces


class NestedMechanism(nn.Module):
    """NM(X) = Σ_t α_t ⊙ X_t, where each feature has a softmax of its own over the positions."""

    def __init__(self, width: int, nested: bool) -> None:
        super().__init__()
        self.score = nn.Sequential(
            nn.Linear(width, width), nn.Tanh(), nn.Linear(width, width if nested else 1, bias=False)
        )

    def forward(self, states: Tensor) -> Tensor:
        """[B,T,D] to [B,D], with no padding."""
        pooled: Tensor = (self.score(states).float().softmax(1) * states).sum(1)
        return pooled

    def of_pieces(self, states: Tensor, texts: Pieces) -> Tensor:
        """[B,piece,D]. A padded piece, or one with no words, is 0."""
        real = texts.piece >= 0
        words = states[real]
        pieces = pool_segments(self.score(words), words, texts.piece[real] + 1, int(texts.slots.max()) + 2)
        return nn.functional.embedding(texts.slots + 1, pieces)


def zero_linear(inputs: int, outputs: int) -> nn.Linear:
    """A layer that starts at zero. Only the answer teaches the hops, and random layers drown that signal."""
    layer = nn.Linear(inputs, outputs)
    nn.init.zeros_(layer.weight)
    return layer


class Highway(nn.Module):
    def __init__(self, width: int) -> None:
        super().__init__()
        self.both = nn.Linear(width, 2 * width)

    def forward(self, states: Tensor) -> Tensor:
        gate, change = self.both(states).chunk(2, -1)
        mixed: Tensor = states + (gate - 1).sigmoid() * (change.relu() - states)
        return mixed


class FeedForward(nn.Module):
    def __init__(self, width: int, dropout: float) -> None:
        super().__init__()
        self.inner = nn.Sequential(
            nn.Linear(width, 4 * width), nn.GELU(), zero_linear(4 * width, width), nn.Dropout(dropout)
        )
        self.norm = nn.LayerNorm(width)

    def forward(self, states: Tensor) -> Tensor:
        normed: Tensor = self.norm(states + self.inner(states))
        return normed


class PathGenerator(nn.Module):
    def __init__(self, width: int, settings: ScrSettings) -> None:
        super().__init__()
        self.hops, self.follow_overlap = settings.hops, settings.follow_overlap
        self.attention, self.norm = Attention(width, settings.heads), nn.LayerNorm(width)
        self.attention.output = zero_linear(width, width)
        self.dropout = nn.Dropout(settings.dropout)
        self.update, self.append = (FeedForward(width, settings.dropout) for _ in range(2))
        self.pool = NestedMechanism(width, settings.nested)
        self.cell = nn.LSTMCell(2 * width, width)
        self.of_sentence, self.of_state, self.of_both = (nn.Linear(width, width) for _ in range(3))
        self.score = zero_linear(width, 1)
        self.likeness = nn.Parameter(torch.full([width], width**-0.5))

    def forward(self, sentences: Tensor, real: Tensor, query: Tensor) -> tuple[list[Tensor], Tensor]:
        """The path P after each hop, and the hops' ε [B,hops,n]. An arg-max here would cut the gradient."""
        path, memory, keys = query[:, None], None, self.of_sentence(sentences)
        paths, hops, unread = [], [], real.float()
        for _ in range(self.hops):
            linked = (sentences * path[:, -1:] * self.likeness).sum(-1)
            path = self.update(self.norm(path + self.dropout(self.attention(path, path))))  # P̃
            memory = self.cell(torch.cat([self.pool(path), query], -1), memory)
            state = memory[0][:, None]  # h
            scores = self.score(torch.tanh(keys + self.of_state(state) + self.of_both(sentences * state)))
            scores = scores[..., 0].float()
            if self.follow_overlap:
                # A hop leans to sentences like the last node, and so must lean away from those it has read.
                scores = scores + linked + unread.clamp(min=1e-4).log()
            hops.append(masked(scores, real).softmax(-1))  # ε
            unread = unread * (1 - hops[-1])
            path = torch.cat([path, self.append(hops[-1][:, None] @ sentences)], 1)
            paths.append(path)
        return paths, torch.stack(hops, 1)


class PathEvaluator(nn.Module):
    def __init__(self, width: int, settings: ScrSettings) -> None:
        super().__init__()
        self.follow_overlap = settings.follow_overlap
        self.fuse = nn.Sequential(nn.Linear(3 * width, width), nn.ReLU(), nn.Dropout(settings.dropout))
        self.pool = NestedMechanism(width, settings.nested)
        self.score = nn.Sequential(nn.Linear(3 * width, width), nn.ReLU(), zero_linear(width, 1))
        self.likeness = nn.Parameter(torch.full([width], width**-0.5))

    def forward(self, path: Tensor, query: Tensor, asked: Tensor, candidates: Tensor) -> Tensor:
        """The logits [B,c]."""
        facing = weighted_mean(path @ query.mT / path.shape[-1] ** 0.5, query, asked[:, None])  # q̃
        summary = self.pool(path + self.fuse(torch.cat([path, facing, path * facing], -1)))  # y
        summary = summary[:, None].expand_as(candidates)
        logits: Tensor = self.score(torch.cat([summary, candidates, summary * candidates], -1))[
            ..., 0
        ].float()
        return logits + torch.sum(summary * candidates * self.likeness, -1) if self.follow_overlap else logits


class ScrNetwork(WordNetwork):
    def __init__(self, vocabulary: Vocabulary, settings: ScrSettings) -> None:
        super().__init__(vocabulary, settings)
        features, width = settings.word_size + settings.ngram_size, 2 * settings.hidden
        self.every_hop, self.follow_overlap = settings.every_hop, settings.follow_overlap
        self.ngrams = nn.EmbeddingBag(NGRAM_BUCKETS, settings.ngram_size, padding_idx=0)
        self.highways = nn.Sequential(Highway(features), Highway(features))
        self.lstm = BiLSTM(features, width, settings.dropout)
        self.skip, self.norm = nn.Linear(features, width, bias=False), nn.LayerNorm(width)
        # At first a word's state is mostly the word itself, so texts that share words are alike.
        nn.init.normal_(self.skip.weight, std=3 * features**-0.5)
        self.pool = NestedMechanism(width, settings.nested)
        self.generator, self.evaluator = PathGenerator(width, settings), PathEvaluator(width, settings)
        if not settings.follow_overlap:
            for layer in self.modules():
                if isinstance(layer, nn.Linear):
                    layer.reset_parameters()

    def read(self, inputs: ScrInputs, every_hop: bool = False) -> tuple[Tensor, Tensor]:
        """The candidates' logits [paths,B,c] after the last hop or after each, and ε [B,hops,n]."""
        spelled = self.highways(torch.cat([self.words(inputs.spellings), self.ngrams(inputs.ngrams)], -1))

        def encode(texts: Pieces) -> tuple[Tensor, Tensor]:
            words = nn.functional.embedding(texts.words.clamp(min=0), spelled)
            states = self.lstm(words, texts.words >= 0)
            if self.follow_overlap:
                states = states + texts.rarity[..., None] * self.skip(words)
            return states, self.norm(self.pool.of_pieces(states, texts))

        (_, sentences), (_, candidates) = encode(inputs.documents), encode(inputs.candidates)  # S, C
        words, query = encode(inputs.queries)
        paths, hops = self.generator(sentences, inputs.documents.slots >= 0, query[:, 0])
        scored = paths if every_hop else paths[-1:]
        logits = [self.evaluator(path, words, inputs.queries.words >= 0, candidates) for path in scored]
        return masked(torch.stack(logits), inputs.candidates.slots >= 0), hops

    def forward(self, batch: tuple[ScrInputs, Tensor], stage: int, carried: Any) -> tuple[Tensor, Any]:
        inputs, right = batch
        logits, _ = self.read(inputs, self.every_hop)
        return cross_entropy(logits.flatten(0, 1), right.repeat(len(logits))), None
