"""Pretrained models from the hub or a folder. No code that comes with them is run."""

import math
import os
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from pickle import UnpicklingError
from typing import Any, NamedTuple

import torch
import transformers

from mrctools.errors import InputError
from mrctools.readers.neural.encoder.frozen import PIECE
from mrctools.readers.neural.encoder.tokenizer_files import check_fit, load_tokenizer
from mrctools.readers.neural.settings import EncoderSettings

_ATTENTION_DROPOUTS = ("attention_probs_dropout_prob", "attention_dropout")
_ANSWERING = "ForQuestionAnswering"
_PAIR_TASKS = (_ANSWERING, "ForSequenceClassification")
_BY_LAYER = ("layer_types", "attention_window")
# Before it, a crafted pytorch_model.bin could get past `weights_only` (CVE-2026-24747).
_SAFE_TORCH = "2.10"
_NO_CONVERSION = "DISABLE_SAFETENSORS_CONVERSION"


class LoadedEncoder(NamedTuple):
    pretrained: Any
    tokenizer: Any
    answer_head: torch.nn.Module | None


def suit_checkpoint(source: str, settings: Any) -> None:
    """Settles `as_fine_tuned`. Such a checkpoint keeps all its layers, and reads windows of its own size."""
    config = _config_of(source)
    settings.as_fine_tuned = _task_of(config) is not None
    if settings.as_fine_tuned:
        settings.layers = None
        positions = getattr(config, "max_position_embeddings", math.inf)
        # RoBERTa's first two positions are never used.
        settings.max_length = min(settings.max_length, positions - 2)


def load_encoder(source: str, settings: EncoderSettings, *, weights: bool) -> LoadedEncoder:
    """The encoder, whole or only its first layers."""
    if (settings.frozen or settings.layers == 0) and not settings.matcher_width:
        raise InputError(
            "With frozen=true or layers=0, only the matcher compares the question with the text. "
            "Set matcher_width=128."
        )
    in_pieces = settings.frozen and not settings.as_fine_tuned
    with_head = settings.as_fine_tuned and _task_of(_config_of(source)) == _ANSWERING
    model, tokenizer = load_pretrained(
        source,
        transformers.AutoModelForQuestionAnswering if with_head else transformers.AutoModel,
        min(settings.max_length, PIECE) if in_pieces else settings.max_length,
        weights=weights,
        adapt=lambda config: _adapt(config, source, settings),
    )
    if not with_head:
        return LoadedEncoder(model, tokenizer, None)
    if not isinstance(head := getattr(model, "qa_outputs", None), torch.nn.Linear):
        raise InputError(f"{source}: its answer head is of a kind of its own. Add --set as_fine_tuned=false.")
    return LoadedEncoder(model.base_model, tokenizer, head)


def _config_of(source: str) -> Any:
    place = os.path.expanduser(source)
    if source.startswith((".", "/", "~")) and not os.path.isdir(place):
        raise InputError(f"{source}: there is no such folder. Check the path.")
    with _loading(place):
        return transformers.AutoConfig.from_pretrained(place, trust_remote_code=False)


def _task_of(config: Any) -> str | None:
    names = config.architectures or ()
    return next((task for task in _PAIR_TASKS if any(name.endswith(task) for name in names)), None)


def load_pretrained(
    source: str,
    auto_class: Any,
    length: int,
    *,
    weights: bool = True,
    adapt: Callable[[Any], None] = lambda config: None,
) -> tuple[Any, Any]:
    """A model of `auto_class` that reads `length` tokens, and its tokenizer. `adapt` changes its config."""
    place, config = os.path.expanduser(source), _config_of(source)
    with _loading(place), _unconverted():
        tokenizer = load_tokenizer(place)
        if config.is_encoder_decoder:
            raise InputError(f"{source}: has a decoder too. Choose an encoder such as BERT or RoBERTa.")
        if not tokenizer.is_fast or len(tokenizer) <= len(tokenizer.all_special_ids):
            raise InputError(
                f"{source}: has no tokenizer that gives character offsets. "
                "Add its tokenizer.json or vocab.txt."
            )
        if weights:
            check_fit(tokenizer, config, source)
        adapt(config)
        # Named outright, because a config may name an attention kernel to fetch and run.
        fused = getattr(transformers.MODEL_MAPPING[type(config)], "_supports_sdpa", False)
        options: dict[str, Any] = {
            "trust_remote_code": False,
            "attn_implementation": "sdpa" if fused else "eager",
            "dtype": torch.float32,
        }
        if weights:
            model, found = auto_class.from_pretrained(
                place,
                config=config,
                use_safetensors=None if torch.__version__ >= _SAFE_TORCH else True,
                weights_only=True,
                output_loading_info=True,
                **options,
            )
            if missing := sorted(key for key in found["missing_keys"] if "pooler" not in key):
                raise InputError(
                    f"{source}: has no weights for {missing[0]}, so it was trained for another task. "
                    "Choose another model."
                )
        else:
            model = auto_class.from_config(config, **options)
    # RoBERTa's positions start after its padding index.
    skipped = getattr(getattr(model.base_model, "embeddings", None), "padding_idx", -1) + 1
    longest = getattr(config, "max_position_embeddings", length + skipped) - skipped
    if longest < length:
        raise InputError(f"{source}: reads at most {longest} tokens. Add --set max_length={longest}.")
    return model, tokenizer


def save_pretrained(model: Any, tokenizer: Any, folder: Path) -> None:
    """All but the weights, which are saved with the rest of the network."""
    model.config.save_pretrained(folder)
    tokenizer.save_pretrained(folder)


def _adapt(config: Any, source: str, settings: EncoderSettings) -> None:
    if settings.layers is not None:
        # A preset's number must suit small encoders too. The manifest gets the number that was kept.
        settings.layers = config.num_hidden_layers = min(settings.layers, config.num_hidden_layers)
        if not settings.layers and hasattr(config, "attention_window"):
            raise InputError(f"{source}: cannot run with no layers. Raise the setting layers.")
        for name in _BY_LAYER:
            if isinstance(values := getattr(config, name, None), list):
                setattr(config, name, values[: settings.layers])
    for name in _ATTENTION_DROPOUTS:
        if hasattr(config, name) and not settings.attention_dropout:
            setattr(config, name, 0.0)


@contextmanager
def _unconverted() -> Iterator[None]:
    """Or transformers would ask an outside service to convert a model that has no safetensors."""
    before = os.environ.get(_NO_CONVERSION)
    os.environ[_NO_CONVERSION] = "true"
    try:
        yield
    finally:
        if before is None:
            os.environ.pop(_NO_CONVERSION, None)
        else:
            os.environ[_NO_CONVERSION] = before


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
        if isinstance(error, UnpicklingError):
            # torch's own message advises loading it unsafely.
            cause = "its weights file is damaged, or holds more than weights"
        raise InputError(
            f"{source}: cannot load the model ({cause}). "
            "It must be a Hugging Face name or a folder, with a tokenizer and weights. "
            f"Weights that are not safetensors need torch {_SAFE_TORCH}."
        ) from None
    finally:
        logging.set_verbosity(verbosity)
        if bars:
            logging.enable_progress_bar()
