"""A checkpoint's start and end logits, over all the windows of a question, as one reading."""

from collections.abc import Iterator
from itertools import chain, islice
from typing import NamedTuple

import numpy as np
import transformers

from mrctools.prepare.ranking.relevance import relevance
from mrctools.readers.decoding import CANDIDATES, Decoder, Reading, best_spans, sigmoid
from mrctools.readers.neural import onednn
from mrctools.readers.neural.encoder import inputs_for
from mrctools.readers.neural.encoder.loading import load_pretrained
from mrctools.readers.neural.encoder.merging import trimmed
from mrctools.readers.neural.encoder.tokens import Tokenizer
from mrctools.readers.neural.encoder.windows import Window, Windower
from mrctools.readers.neural.hardware import default_device, precision_on
from mrctools.readers.neural.inference import Inference
from mrctools.readers.pretrained.settings import PretrainedSettings
from mrctools.readers.selection import select_passages
from mrctools.schema import Prediction, Record, Span

# On a CPU, the tensors of a larger one are mapped anew for each layer, which costs a fifth of the time.
_LARGEST_FLOAT32_BATCH = 8


class WindowLogits(NamedTuple):
    """The start's logit plus the end's: of the best spans, and of [CLS], which stands for no answer."""

    spans: list[tuple[Span, float]]
    null: float


class PretrainedModel:
    def __init__(self, source: str, settings: PretrainedSettings) -> None:
        self.source = source
        self.settings = settings
        self.device = default_device()
        auto_class = transformers.AutoModelForQuestionAnswering
        network, tokenizer = load_pretrained(source, auto_class, settings.max_length)
        self.network = network.to(self.device)
        batch_size = settings.batch_size
        if onednn.is_available(self.device) and precision_on(self.device, settings.precision) == "float32":
            onednn.use_float32(self.network)
            batch_size = min(batch_size, _LARGEST_FLOAT32_BATCH)
        self.tokenizer = Tokenizer(tokenizer, mark_words=False)
        self.windower = Windower(self.tokenizer, settings)
        self.inference = Inference(self.network, batch_size, settings.precision)
        self.decoder = Decoder(
            no_answer_threshold=settings.no_answer_threshold, evidence_threshold=settings.evidence_threshold
        )

    def predict(self, records: list[Record]) -> list[Prediction]:
        records = select_passages(records, self.settings.max_passages)
        self.tokenizer.check_language(records, self.source)
        groups = [self.windower.cut(record) for record in records]
        parts = iter(self.inference.results(self._read, list(chain.from_iterable(groups)), Window.size))
        return [
            self.decoder.decode(record, merged(record, list(islice(parts, len(group)))))
            for record, group in zip(records, groups, strict=True)
        ]

    def _read(self, windows: list[Window]) -> Iterator[WindowLogits]:
        batch = self.windower.collate(windows, self.device)
        output = self.network(**inputs_for(self.network, batch), attention_mask=batch.real)
        starts, ends = (each.cpu().double().numpy() for each in (output.start_logits, output.end_logits))
        for window, start, end in zip(windows, starts, ends, strict=True):
            best = best_spans(start, end, window.tokens["passage"], self.settings.max_answer)
            null = np.argmax(window.tokens["id"] == self.tokenizer.pretrained.cls_token_id)
            spans = [(window.span(first, last), logit) for first, last, logit in best]
            yield WindowLogits(spans, start[null] + end[null])


def merged(record: Record, parts: list[WindowLogits]) -> Reading:
    """One softmax over all windows: within its own, a window with no answer would look sure of one."""
    logits: dict[Span, float] = {}
    for found, logit in chain.from_iterable(part.spans for part in parts):
        if span := trimmed(record, found):
            logits[span] = max(logits.get(span, -np.inf), logit)
    if not logits:
        return Reading([0.0, 0.0, 0.0, 1.0], [], {})
    ranked = sorted(logits, key=lambda span: -logits[span])[:CANDIDATES]
    scores = np.array([logits[span] for span in ranked])
    total = np.logaddexp.reduce(scores)
    unanswerable = float(sigmoid(min(part.null for part in parts) - total))
    spans = list(zip(ranked, np.exp(scores - total).tolist(), strict=True))
    return Reading([1 - unanswerable, 0.0, 0.0, unanswerable], spans, _evidence(record))


def _evidence(record: Record) -> dict[tuple[int, int], float]:
    """A checkpoint knows nothing of evidence, so the `ranked` extractor's probabilities stand in."""
    return {
        (number, index): probability
        for number, passage in enumerate(record.passages)
        if passage.text.strip()
        for index, probability in enumerate(
            sigmoid(relevance(record.question, passage.sentences, record.chinese)).tolist()
        )
        if passage.sentences[index].strip()
    }
