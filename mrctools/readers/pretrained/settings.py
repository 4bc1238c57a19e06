"""The settings of `pretrained`."""

from typing import Annotated

from msgspec import Meta, Struct

from mrctools.readers.neural.settings import Count, Precision, Size

Threshold = Annotated[float, Meta(ge=0, le=1)]


class PretrainedSettings(Struct, kw_only=True, forbid_unknown_fields=True):
    # A Hugging Face name or a folder.
    model: str | None = None

    max_length: Size = 384
    max_question: Size = 64
    windows: bool = True
    overlap: Count = 128
    max_passages: Size = 2
    max_answer: Size = 64

    no_answer_threshold: Threshold = 0.5
    evidence_threshold: Threshold = 0.5

    batch_size: Size = 16
    precision: Precision = "auto"
