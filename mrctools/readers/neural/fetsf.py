"""The FETSF reader's settings. The model is in fetsf_network.py."""

from typing import TYPE_CHECKING, Any, ClassVar, Literal

from mrctools.readers.neural.reader import NeuralReader
from mrctools.readers.neural.settings import PRESETS, NeuralSettings, Positive, Weight

if TYPE_CHECKING:
    from mrctools.readers.neural.encoder import Encoder
    from mrctools.readers.neural.network import ExtractiveNetwork


class FetsfSettings(NeuralSettings, kw_only=True):
    # The paper's three ablations: false, 0 and "none".
    evidence_attention: bool = True
    feedback_weight: Weight = 5.0
    second_step: Literal["full", "light", "none"] = "full"
    temperature: Positive = 5.0
    log_attention: bool = False
    review: bool = True


class FetsfReader(NeuralReader):
    """FETSF-MRC: scans for evidence, reads it in detail, and feeds the answer back."""

    Settings = FetsfSettings
    settings: FetsfSettings
    presets: ClassVar[dict[str, dict[str, Any]]] = PRESETS | {
        "cpu": PRESETS["cpu"] | {"second_step": "light", "lexical_weight": 0.5},
        "paper": PRESETS["paper"] | {"review": False},
    }

    def build(self, encoder: "Encoder") -> "ExtractiveNetwork":
        from mrctools.readers.neural.fetsf_network import FetsfNetwork

        return FetsfNetwork(encoder, self.settings)
