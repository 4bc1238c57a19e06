"""The pretrained encoder: from the hub or a folder, whole or only its first layers."""

import inspect
import math
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import torch
import transformers
from torch import Tensor, nn

from mrctools.errors import InputError
from mrctools.readers.neural.batches import Batch
from mrctools.readers.neural.frozen import PIECE
from mrctools.readers.neural.matcher import Matcher
from mrctools.readers.neural.settings import NeuralSettings

_HEAD_SIZE = 64
_ATTENTION_DROPOUTS = ("attention_probs_dropout_prob", "attention_dropout")


class Encoder(nn.Module):
    """A batch to H [B,L,width]."""

    def __init__(self, pretrained: Any, settings: NeuralSettings) -> None:
        super().__init__()
        self.pretrained = pretrained
        self.width: int = settings.matcher_width or pretrained.config.hidden_size
        self.heads: int = (
            self.width // math.gcd(self.width, _HEAD_SIZE)
            if settings.matcher_width
            else pretrained.config.num_attention_heads
        )
        self.takes_types = (
            "token_type_ids" in inspect.signature(pretrained.forward).parameters
            and getattr(pretrained.config, "type_vocab_size", 0) > 1
        )
        given = pretrained.requires_grad_(not settings.frozen).config.hidden_size
        self.dropout = nn.Dropout1d(settings.dropout)
        self.narrow = nn.Linear(given, self.width) if settings.matcher_width else nn.Identity()
        self.matcher = Matcher(self.width, settings.dropout) if settings.matcher_width else None

    def forward(self, batch: Batch) -> Tensor:
        if batch.frozen is not None:
            states = self.dropout(batch.frozen.mT).mT
        else:
            types = {"token_type_ids": batch.types} if self.takes_types else {}
            states = self.pretrained(input_ids=batch.ids, attention_mask=batch.real, **types)[0]
        encoded: Tensor = states if self.matcher is None else self.matcher(self.narrow(states), batch)
        return encoded


def load_pretrained(source: str, settings: NeuralSettings, *, weights: bool) -> tuple[Any, Any]:
    """The model and its tokenizer. No code that comes with them is run, and no pickle is read."""
    if (settings.frozen or settings.layers == 0) and not settings.matcher_width:
        raise InputError(
            "With frozen=true or layers=0, only the matcher compares the question with the text. "
            "Set matcher_width=128."
        )
    if source.startswith((".", "/", "~")) and not Path(source).is_dir():
        raise InputError(f"{source}: there is no such folder. Check the encoder's path.")
    with _loading(source):
        config = transformers.AutoConfig.from_pretrained(source, trust_remote_code=False)
        tokenizer = transformers.AutoTokenizer.from_pretrained(source, trust_remote_code=False)
        _adapt(config, source, settings)
        # Named outright, because a config may name an attention kernel to fetch and run.
        fused = getattr(transformers.MODEL_MAPPING[type(config)], "_supports_sdpa", False)
        options: dict[str, Any] = {
            "trust_remote_code": False,
            "attn_implementation": "sdpa" if fused else "eager",
            "dtype": torch.float32,
        }
        if weights:
            model, found = transformers.AutoModel.from_pretrained(
                source, config=config, use_safetensors=True, output_loading_info=True, **options
            )
            if missing := sorted(key for key in found["missing_keys"] if "pooler" not in key):
                raise InputError(f"{source}: has no weights for {missing[0]}. Choose another encoder.")
        else:
            model = transformers.AutoModel.from_config(config, **options)  # type: ignore[no-untyped-call]
    if not tokenizer.is_fast or len(tokenizer) <= len(tokenizer.all_special_ids):
        raise InputError(f"{source}: has no tokenizer that gives character offsets. Add its tokenizer.json.")
    # RoBERTa's positions start after its padding index.
    skipped = getattr(getattr(model, "embeddings", None), "padding_idx", -1) + 1
    longest = getattr(config, "max_position_embeddings", settings.max_length + skipped) - skipped
    if longest < (min(settings.max_length, PIECE) if settings.frozen else settings.max_length):
        raise InputError(f"{source}: reads at most {longest} tokens. Add --set max_length={longest}.")
    return model, tokenizer


def save_pretrained(model: Any, tokenizer: Any, folder: Path) -> None:
    """All but the weights, which are saved with the rest of the network."""
    model.config.save_pretrained(folder)
    tokenizer.save_pretrained(folder)


def _adapt(config: Any, source: str, settings: NeuralSettings) -> None:
    if config.is_encoder_decoder:
        raise InputError(f"{source}: has a decoder too. Choose an encoder such as BERT or RoBERTa.")
    if settings.layers is not None:
        if settings.layers > config.num_hidden_layers:
            raise InputError(
                f"{source}: has only {config.num_hidden_layers} layers. Lower the setting layers."
            )
        config.num_hidden_layers = settings.layers
        if getattr(config, "layer_types", None):
            config.layer_types = config.layer_types[: settings.layers]
    for name in _ATTENTION_DROPOUTS:
        if hasattr(config, name) and not settings.attention_dropout:
            setattr(config, name, 0.0)


@contextmanager
def _loading(source: str) -> Iterator[None]:
    """Silences the report of the layers that we leave out, and tells a failure in one line."""
    logging: Any = transformers.logging
    verbosity, bars = logging.get_verbosity(), logging.is_progress_bar_enabled()
    logging.set_verbosity_error()
    if Path(source).is_dir() or not sys.stderr.isatty():
        logging.disable_progress_bar()
    try:
        yield
    except InputError:
        raise
    except Exception as error:
        # The hub, the tokenizers and safetensors each have errors of their own.
        cause = str(error).strip().partition("\n")[0].rstrip(".")
        raise InputError(
            f"{source}: cannot load the encoder ({cause}). "
            "It must be a Hugging Face name or a folder, with a tokenizer and safetensors weights."
        ) from None
    finally:
        logging.set_verbosity(verbosity)
        if bars:
            logging.enable_progress_bar()
