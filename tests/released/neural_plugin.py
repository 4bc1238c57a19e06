"""A plugin made from the baseline, as the docs of 0.1.0 say. Its imports must keep working."""

from mrctools.readers.neural.batches import Batch
from mrctools.readers.neural.encoder import Encoder
from mrctools.readers.neural.layers import SentenceTransformer, max_pool, pool_sentences, transformer
from mrctools.readers.neural.network import ExtractiveNetwork, Logits
from mrctools.readers.neural.reader import NeuralReader
from mrctools.readers.neural.settings import NeuralSettings


class OwnSettings(NeuralSettings, kw_only=True):
    transformer: bool = True


class OwnReader(NeuralReader):
    Settings = OwnSettings

    def build(self, encoder: Encoder):
        return OwnNetwork(encoder, self.settings)


class OwnNetwork(ExtractiveNetwork):
    def __init__(self, encoder: Encoder, settings: OwnSettings) -> None:
        super().__init__(encoder, settings)
        shape = (encoder.width, encoder.heads, settings)
        self.sentence_transformer = SentenceTransformer(*shape) if settings.transformer else None
        self.token_layers = transformer(settings.token_layers if settings.transformer else 0, *shape)

    def read(self, batch: Batch) -> Logits:
        states = self.encoder(batch)  # H [B,L,d]
        kinds = self.type_head(max_pool(states, batch.real))
        sentences = pool_sentences(states, batch.sentence, batch.real_sentences.shape[1])  # [B,n,d]
        if self.sentence_transformer is not None:
            sentences, _ = self.sentence_transformer(sentences, batch.real_sentences)
        for layer in self.token_layers:
            states = layer(states, batch.real)
        return Logits(kinds, *self.span_logits(states, batch), self.evidence_head(sentences)[..., 0])
