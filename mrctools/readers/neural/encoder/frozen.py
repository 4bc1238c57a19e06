"""A frozen encoder's states. Each text is read alone and once, however many questions and epochs use it."""

import io
import math
import os
from collections.abc import Callable, Iterable, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor
from xxhash import xxh3_128

from mrctools.files import write_bytes
from mrctools.readers.decoding import Array
from mrctools.readers.neural import hardware, onednn
from mrctools.readers.neural.encoder.tokens import Tokenizer
from mrctools.readers.neural.encoder.windows import Window
from mrctools.readers.neural.settings import EncoderSettings

# An encoder's first layers look only nearby, and attention over more would cost a third of the time.
PIECE = 192
# On a CPU, more would not fit in the processor's cache.
_TOKENS_AT_ONCE = {"cpu": 512}
_TOKENS_AT_ONCE_ELSEWHERE = 8192
_TEXTS_AT_ONCE = 256


def cache_folder() -> Path | None:
    """Where the user wants states kept between runs. They give the text away, so there is no default."""
    name = os.environ.get("MRCTOOLS_CACHE")
    return Path(name).expanduser() if name else None


class FrozenStates:
    """States by token ids: in `folder` if there is one, and otherwise in memory until the next `prepare`."""

    def __init__(self, pretrained: Any, tokenizer: Tokenizer, settings: EncoderSettings) -> None:
        self.pretrained = pretrained
        self.tokenizer = tokenizer
        self.settings = settings
        self.piece = min(PIECE, settings.max_length) - len(tokenizer.before + tokenizer.after)
        self.folder = cache_folder()
        self._held: dict[str, Array] = {}

    def prepare(self, texts: Iterable[Array], advance: Callable[[int, int], None] | None = None) -> None:
        """Read those of the texts that have not been read."""
        named = {self._name(ids): ids for ids in texts if len(ids)}
        self._held = {name: states for name, states in self._held.items() if name in named}
        missing = [name for name in named if not self._has(name)]
        done, total = 0, sum(len(named[name]) for name in missing)
        for start in range(0, len(missing), _TEXTS_AT_ONCE):
            names = missing[start : start + _TEXTS_AT_ONCE]
            for name, states in zip(names, self._read([named[name] for name in names]), strict=True):
                self._keep(name, states)
                done += len(states)
            if advance:
                advance(done, total)

    def of(self, windows: Sequence[Window], length: int) -> Tensor:
        """[B,length,width] for windows whose texts are prepared."""
        table = np.zeros((len(windows), length, self.pretrained.config.hidden_size), np.float16)
        for line, window in zip(table, windows, strict=True):
            for number, ids in enumerate(window.texts):
                if len(where := np.flatnonzero(window.tokens["text"] == number)):
                    line[where] = self._get(ids)[window.tokens["token"][where]]
        return torch.from_numpy(table).to(self.pretrained.device).float()

    @property
    def precision(self) -> str:
        if self.settings.int8 and onednn.is_available(self.pretrained.device):
            return "int8"
        return hardware.precision_on(self.pretrained.device, self.settings.precision)

    @cached_property
    def _encoder(self) -> Any:
        """Made at its first use, when a saved model's weights are in place."""
        if self.precision == "int8":
            onednn.use_int8(self.pretrained)
        return self.pretrained

    @property
    def _layout(self) -> str:
        """How the encoder is given its texts."""
        return str(self.piece)

    @cached_property
    def _identity(self) -> Any:
        """All that the states depend on, besides the text."""
        digest = xxh3_128(f"{type(self.pretrained).__name__} {self._layout} {self.precision}".encode())
        if hasattr(config := self.pretrained.config, "num_hidden_groups"):
            # ALBERT's layers share their weights, which therefore do not tell how many there are.
            digest.update(f"{config.num_hidden_layers} layers".encode())
        for name, weights in self.pretrained.named_parameters():
            # A pooler is made up afresh where the checkpoint has none, and plays no part.
            if "pooler" not in name:
                digest.update(weights.detach().cpu().numpy())
        return digest

    def _name(self, ids: Array) -> str:
        digest = self._identity.copy()
        digest.update(ids.tobytes())
        return f"{digest.hexdigest()}.npy"

    def _has(self, name: str) -> bool:
        return (self.folder / name).exists() if self.folder else name in self._held

    def _get(self, ids: Array) -> Array:
        name = self._name(ids)
        return np.load(self.folder / name, mmap_mode="r") if self.folder else self._held[name]

    def _keep(self, name: str, states: Array) -> None:
        if self.folder:
            np.save(content := io.BytesIO(), states)
            write_bytes(self.folder / name, content.getvalue())
        else:
            self._held[name] = states

    def _read(self, texts: list[Array]) -> list[Array]:
        cuts = [np.array_split(ids, math.ceil(len(ids) / self.piece)) for ids in texts]
        pieces = [piece for cut in cuts for piece in cut]
        order = sorted(range(len(pieces)), key=lambda number: -len(pieces[number]))
        at_once = _TOKENS_AT_ONCE.get(self.pretrained.device.type, _TOKENS_AT_ONCE_ELSEWHERE)
        states: dict[int, Array] = {}
        while order:
            count = max(at_once // len(pieces[order[0]]), 1)
            group, order = order[:count], order[count:]
            states.update(zip(group, self._read_pieces([pieces[number] for number in group]), strict=True))
        in_order = (states.pop(number) for number in range(len(pieces)))
        return [np.concatenate([next(in_order) for _ in cut]) for cut in cuts]

    def _read_pieces(self, pieces: list[Array]) -> list[Array]:
        before, after, device = self.tokenizer.before, self.tokenizer.after, self.pretrained.device
        rows = [torch.tensor([*before, *piece.tolist(), *after]) for piece in pieces]
        ids = torch.nn.utils.rnn.pad_sequence(rows, batch_first=True, padding_value=self.tokenizer.pad_id)
        real = torch.arange(ids.shape[1]) < torch.tensor([len(row) for row in rows])[:, None]
        table = self._encode(input_ids=ids.to(device), attention_mask=real.to(device).long())
        return [row[len(before) : len(before) + len(piece)] for row, piece in zip(table, pieces, strict=True)]

    @torch.no_grad()
    def _encode(self, **inputs: Tensor) -> Array:
        in_bfloat16 = self.precision == "bfloat16"
        with hardware.autocast("bfloat16" if in_bfloat16 else "float32", self.pretrained.device):
            table: Array = self._encoder.eval()(**inputs)[0].half().cpu().numpy()
        return table
