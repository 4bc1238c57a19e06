"""The settings of `th-net`."""

from mrctools.readers.neural.settings import Size, SpanSettings, Weight


class ThNetSettings(SpanSettings, kw_only=True):
    epochs: Size = 2
    max_length: Size = 384
    evidence_weight: Weight = 1.0

    max_passages: Size = 30
    train_passages: Size = 8
    train_windows: Size = 16
    selector_layers: Size = 3  # L′
    segments: Size = 8  # S
    train_segments: Size = 4
    top_words: Size = 64  # K
    candidates: Size = 5  # M

    length_penalty: Weight = 0.05
    selector_weight: Weight = 1.4
    verifier_weight: Weight = 1.4
    # γ. If it is left open, dev chooses it.
    content_weight: Weight | None = None
