"""The official CAIL2020 reader's three heads, and the form of it that is as large as FETSF."""

from mrctools.readers.baseline.settings import BaselineSettings
from mrctools.readers.neural.batches import Batch
from mrctools.readers.neural.encoder import Encoder
from mrctools.readers.neural.layers import SentenceTransformer, max_pool, pool_sentences, transformer
from mrctools.readers.neural.network import ExtractiveNetwork, Logits


class BaselineNetwork(ExtractiveNetwork):
    def __init__(self, encoder: Encoder, settings: BaselineSettings) -> None:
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
        return Logits(kinds, *self.span_logits(states, batch), self.evidence_logits(sentences, batch))
