"""The settings of `fetsf`."""

from typing import Literal

from mrctools.readers.neural.settings import NeuralSettings, Positive, Weight


class FetsfSettings(NeuralSettings, kw_only=True):
    # The paper's three ablations: false, 0 and "none".
    evidence_attention: bool = True
    feedback_weight: Weight = 1.0
    second_step: Literal["full", "light", "none"] = "full"
    temperature: Positive = 1.0
    log_attention: bool = True
    review: bool = True
