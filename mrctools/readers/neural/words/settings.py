"""The settings that the readers of words share."""

from mrctools.readers.neural.settings import LoopSettings, Positive, Share, Size, Weight


class WordSettings(LoopSettings, kw_only=True):
    batch_size: Size = 32
    learning_rate: Positive = 1e-3
    # `learning_rate` is that of the learned word vectors, and this that of all else.
    head_learning_rate: Positive = 1e-3
    warmup: Share = 0.0
    weight_decay: Weight = 0.0
    clip: Positive = 5.0
    dropout: Share = 0.1

    vectors: str | None = None
    max_vectors: Size = 100_000
    word_size: Size = 300
    min_count: Size = 2
