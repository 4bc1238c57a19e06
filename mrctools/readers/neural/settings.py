"""The settings and presets that neural readers share. Each class adds to the one before it."""

from typing import Annotated, Any, Literal

from msgspec import Meta, Struct

Count = Annotated[int, Meta(ge=0)]
Size = Annotated[int, Meta(ge=1)]
Weight = Annotated[float, Meta(ge=0, le=1e6)]
Positive = Annotated[float, Meta(gt=0, le=1e6)]
Share = Annotated[float, Meta(ge=0, lt=1)]
MatcherWidth = Annotated[int, Meta(ge=0, multiple_of=32)]
Precision = Literal["auto", "float32", "bfloat16"]


class LoopSettings(Struct, kw_only=True, forbid_unknown_fields=True):
    epochs: Size = 4
    batch_size: Size = 8
    accumulate: Size = 1
    sort_batches: bool = True
    learning_rate: Positive = 3e-5
    head_learning_rate: Positive = 1e-4
    warmup: Share = 0.1
    weight_decay: Weight = 0.01
    clip: Positive = 1.0
    precision: Precision = "auto"
    checkpoint_minutes: Weight = 5.0
    # Dev is scored after this many of the last epochs, or after each.
    scored_epochs: Size | None = None


class EncoderSettings(LoopSettings, kw_only=True):
    """For any reader on a pretrained encoder."""

    encoder: str | None = None
    chinese_encoder: str = "google-bert/bert-base-chinese"
    english_encoder: str = "FacebookAI/roberta-base"
    layers: Count | None = None
    dropout: Share = 0.1
    attention_dropout: bool = True

    max_length: Size = 512
    max_question: Size = 64
    windows: bool = True
    overlap: Count = 128
    max_passages: Size = 3

    evidence_weight: Weight = 5.0

    # These are fixed, unless a subclass makes them settings.
    @property
    def frozen(self) -> bool:
        return False

    @property
    def int8(self) -> bool:
        return False

    @property
    def as_fine_tuned(self) -> bool:
        return False

    @property
    def ranked_input(self) -> bool:
        return False

    @property
    def similarity_input(self) -> bool:
        return False

    @property
    def matcher_width(self) -> int:
        return 0


class SpanSettings(EncoderSettings, kw_only=True):
    """For one that gives the kind of answer, a span and evidence."""

    type_weight: Weight = 1.0
    decoding: Literal["consistent", "plain"] = "consistent"
    max_answer: Size = 128


class NeuralSettings(SpanSettings, kw_only=True):
    """For one that `ExtractiveModel` trains."""

    frozen: bool = False
    int8: bool = False
    as_fine_tuned: bool = False
    matcher_width: MatcherWidth = 0
    ranked_input: bool = False
    similarity_input: bool = False
    feed_forward: Size = 4
    sentence_layers: Size = 2
    token_layers: Size = 2

    focus_epochs: Count = 1
    skim: Count = 0
    members: Size = 1
    lexical_weight: Share = 0.0


_ENGLISH_READER = "deepset/roberta-base-squad2"

PRESETS: dict[str, dict[str, Any]] = {
    "gpu": {"english_encoder": _ENGLISH_READER, "as_fine_tuned": True},
    "cpu": {
        "english_encoder": _ENGLISH_READER,
        "as_fine_tuned": True,
        "layers": 8,
        "frozen": True,
        "int8": True,
        "matcher_width": 64,
        "ranked_input": True,
        "similarity_input": True,
        "dropout": 0.2,
        "attention_dropout": False,
        "feed_forward": 2,
        "token_layers": 1,
        "max_length": 1024,
        "max_passages": 2,
        "epochs": 10,
        "focus_epochs": 3,
        "scored_epochs": 3,
        "batch_size": 16,
        "head_learning_rate": 3e-3,
        "warmup": 0.05,
        "clip": 5.0,
        "skim": 128,
    },
    "paper": {
        "chinese_encoder": "hfl/chinese-roberta-wwm-ext",
        "epochs": 10,
        "focus_epochs": 0,
        "batch_size": 4,
        "sort_batches": False,
        "learning_rate": 2e-5,
        "head_learning_rate": 2e-5,
        "max_question": 50,
        "windows": False,
        "decoding": "plain",
        "max_answer": 16,
    },
}
