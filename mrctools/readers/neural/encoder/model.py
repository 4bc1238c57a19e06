"""A model on a pretrained encoder: its tokenizer, its windows and, if it is frozen, its stored states."""

import math
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

import torch

from mrctools.errors import InputError, counted
from mrctools.readers.base import TrainingRun
from mrctools.readers.decoding import UNANSWERABLE, Decoder, kind_of
from mrctools.readers.neural import distributed
from mrctools.readers.neural.batches import Batch
from mrctools.readers.neural.encoder import Encoder
from mrctools.readers.neural.encoder.frozen import FrozenStates, cache_folder
from mrctools.readers.neural.encoder.loading import load_encoder, save_pretrained
from mrctools.readers.neural.encoder.tokens import Tokenizer
from mrctools.readers.neural.encoder.windows import Window, Windower
from mrctools.readers.neural.model import Model, TunedModel
from mrctools.readers.neural.settings import EncoderSettings, SpanSettings
from mrctools.schema import Record

_ENCODER = "encoder"


class EncoderModel(Model):
    settings: EncoderSettings

    def begin(self, train: list[Record], run: TrainingRun) -> None:
        """Make an untrained network, on the encoder for the language of most questions unless one is set."""
        settings = self.settings
        if settings.encoder is None:
            chinese = 2 * sum(record.chinese for record in train) >= len(train)
            settings.encoder = settings.chinese_encoder if chinese else settings.english_encoder
        self.make(settings.encoder, run.seed)
        self.tokenizer.check_language(train, settings.encoder)
        run.watcher.say(f"Encoder {settings.encoder}, {distributed.describe(settings.precision)}.")

    def make(self, source: str, seed: int | None) -> None:
        """With a seed, the pretrained encoder under new heads. With none, a shell for saved weights."""
        settings = self.settings
        if seed is not None:
            torch.manual_seed(seed)
        self.pretrained, tokenizer = load_encoder(source, settings, weights=seed is not None)
        self.tokenizer = Tokenizer(tokenizer, mark_words=settings.matcher_width > 0)
        self.windower = Windower(self.tokenizer, settings)
        self.network = self.build(Encoder(self.pretrained, settings)).to(self.device)
        self.frozen = FrozenStates(self.pretrained, self.tokenizer, settings) if settings.frozen else None

    @contextmanager
    def states_kept(self, windows: list[Window], run: TrainingRun) -> Iterator[None]:
        """A frozen encoder reads every text now, with the processes sharing the work, and not again."""
        if self.frozen is None:
            yield
            return
        started, told = time.monotonic(), False

        def advance(done: int, total: int) -> None:
            nonlocal told
            run.watcher.advance(done, total)
            if not told and done < total:
                minutes, told = math.ceil((time.monotonic() - started) * (total - done) / done / 60), True
                run.watcher.say(
                    f"The frozen encoder reads {total:,} tokens once: about {counted(minutes, 'minute')}."
                )

        self.frozen.folder = cache_folder() or run.shared
        processes = distributed.processes()
        processes.wait_for_everyone()
        with processes.split_between_processes(windows) as own:
            self.frozen.prepare((ids for window in own for ids in window.texts), advance)
        processes.wait_for_everyone()
        yield
        self.frozen.folder = cache_folder()

    def prepare(self, windows: Sequence[Window]) -> None:
        """Before `collate`, outside `states_kept`."""
        if self.frozen:
            self.frozen.prepare(ids for window in windows for ids in window.texts)

    def collate(self, windows: Sequence[Window]) -> Batch:
        batch = self.windower.collate(windows, self.device)
        return batch if self.frozen is None else batch._replace(frozen=self.frozen.of(windows))

    def save(self, folder: Path) -> None:
        save_pretrained(self.pretrained, self.tokenizer.pretrained, folder / _ENCODER)
        super().save(folder)

    def load(self, folder: Path) -> None:
        if not (folder / _ENCODER).is_dir():
            raise InputError(f"{folder}: has no {_ENCODER} folder. Copy the whole model again.")
        self.make(str(folder.absolute() / _ENCODER), seed=None)
        super().load(folder)


class SpanModel(EncoderModel, TunedModel):
    """One that learns the kind of answer, the span and the evidence of each window."""

    settings: SpanSettings

    def labelled(self, record: Record, with_evidence: bool) -> list[Window]:
        assert record.answer is not None
        # Consistent decoding asks for evidence only once it has chosen to answer.
        moot = kind_of(record.answer) == UNANSWERABLE and self.settings.decoding == "consistent"
        return self.windower.labelled(record, with_evidence and not moot)

    def untuned_decoder(self, windows: Sequence[Window]) -> Decoder:
        cites = any(any(window.evidence or ()) for window in windows)
        return Decoder(consistent=self.settings.decoding == "consistent", gives_evidence=cites)
