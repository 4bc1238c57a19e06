"""A model on a pretrained encoder: its tokenizer, its windows and, if it is frozen, its stored states."""

import math
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import torch

from mrctools.errors import InputError, counted
from mrctools.readers.base import TrainingRun
from mrctools.readers.decoding import UNANSWERABLE, Decoder, kind_of
from mrctools.readers.neural import distributed, onednn
from mrctools.readers.neural.batches import Batch
from mrctools.readers.neural.encoder import Encoder
from mrctools.readers.neural.encoder.frozen import FrozenStates, cache_folder
from mrctools.readers.neural.encoder.loading import load_encoder, save_pretrained, suit_checkpoint
from mrctools.readers.neural.encoder.overlap import overlap_of
from mrctools.readers.neural.encoder.paired import PairedStates
from mrctools.readers.neural.encoder.tokens import Tokenizer
from mrctools.readers.neural.encoder.windows import Window, Windower
from mrctools.readers.neural.hardware import precision_on
from mrctools.readers.neural.model import Model, TunedModel
from mrctools.readers.neural.settings import EncoderSettings, SpanSettings
from mrctools.schema import Record

_ENCODER = "encoder"


class EncoderModel(Model):
    settings: EncoderSettings
    # Whether the network allows more padding than a batch needs.
    few_shapes = False

    def begin(self, train: list[Record], run: TrainingRun) -> None:
        """Make an untrained network, on the encoder for the language of most questions unless one is set."""
        settings = self.settings
        if settings.encoder is None:
            chinese = 2 * sum(record.chinese for record in train) >= len(train)
            settings.encoder = settings.chinese_encoder if chinese else settings.english_encoder
        wanted = settings.layers
        self.make(settings.encoder, run.seed)
        self.tokenizer.check_language(train, settings.encoder)
        run.watcher.say(f"Encoder {settings.encoder}, {distributed.describe(settings.precision)}.")
        if settings.as_fine_tuned:
            run.watcher.say("It is already fine-tuned, so it keeps all its layers (as_fine_tuned=true).")
        elif settings.layers != wanted:
            run.watcher.say(f"It has only {counted(settings.layers or 0, 'layer')}, and keeps them all.")

    def make(self, source: str, seed: int | None) -> None:
        """With a seed, the pretrained encoder under new heads. With none, a shell for saved weights."""
        settings = self.settings
        if seed is not None:
            torch.manual_seed(seed)
            if settings.as_fine_tuned:
                suit_checkpoint(source, settings)
        self.pretrained, tokenizer, answer_head = load_encoder(source, settings, weights=seed is not None)
        self.tokenizer = Tokenizer(tokenizer, mark_words=settings.matcher_width > 0)
        paired = settings.frozen and settings.as_fine_tuned
        self.windower = Windower(self.tokenizer, settings, ranked=settings.ranked_input, paired=paired)
        self.network = self.new_network(lambda: Encoder(self.pretrained, settings, answer_head)).to(
            self.device
        )
        if onednn.is_available(self.device) and precision_on(self.device, settings.precision) == "float32":
            onednn.use_float32(self.network)
        self.frozen: FrozenStates | None = None
        if paired:
            self.frozen = PairedStates(self.pretrained, self.windower, settings)
        elif settings.frozen:
            self.frozen = FrozenStates(self.pretrained, self.tokenizer, settings)

    def new_network(self, new_encoder: Callable[[], Encoder]) -> Any:
        return self.build(new_encoder())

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
        batch = self.windower.collate(windows, self.device, self.few_shapes and self.frozen is not None)
        if self.frozen:
            batch = batch._replace(frozen=self.frozen.of(windows, batch.ids.shape[1]))
        # Here, once, and not in each member and each stage.
        return (
            batch._replace(overlap=overlap_of(batch, self.settings)) if self.settings.matcher_width else batch
        )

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
