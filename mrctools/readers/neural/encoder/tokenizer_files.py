"""Loading a pretrained model's tokenizer. One that does not fit the model would run, and give it nonsense."""

from pathlib import Path
from typing import Any

import msgspec
import transformers
from transformers.utils.hub import cached_file

from mrctools.errors import InputError

# Models round their number of embeddings up, but never by this much.
_LEAST_USED = 0.8


def load_tokenizer(place: str) -> Any:
    """Unless told, transformers takes the architecture's class: RoBERTa's, for Lawformer's BERT files."""
    tokenizer = transformers.AutoTokenizer.from_pretrained(place, trust_remote_code=False)
    if not tokenizer.is_fast:
        return tokenizer
    loaded = type(tokenizer.backend_tokenizer.model).__name__
    if (stored := _stored_kind(place)) in (None, loaded):
        return tokenizer
    if stored != "WordPiece":
        raise InputError(
            f"{place}: its tokenizer is {stored}, but would be read as {loaded}. "
            "Name its tokenizer_class in tokenizer_config.json."
        )
    return transformers.BertTokenizer.from_pretrained(place)


def check_fit(tokenizer: Any, config: Any, source: str) -> None:
    embeddings = getattr(config, "vocab_size", None) or len(tokenizer)
    # Other added tokens may lack an embedding, since text is not cut into them.
    needed = max(tokenizer.vocab_size - 1, tokenizer.pad_token_id or 0, *tokenizer("a", "a")["input_ids"])
    if needed >= embeddings or len(tokenizer) < _LEAST_USED * embeddings:
        raise InputError(
            f"{source}: its tokenizer has {len(tokenizer):,} tokens and the model {embeddings:,}, so they do "
            "not belong together. Give the model the tokenizer files that it was trained with."
        )


def _stored_kind(place: str) -> str | None:
    """The algorithm that the files are for, if they say."""
    if whole := _file(place, "tokenizer.json"):
        model = msgspec.json.decode(whole.read_bytes())["model"]
        # Old files name no type, and only WordPiece has this limit.
        kind: str | None = model.get("type", "WordPiece" if "max_input_chars_per_word" in model else None)
        return kind
    return "WordPiece" if _file(place, "vocab.txt") else None


def _file(place: str, name: str) -> Path | None:
    try:
        found = cached_file(place, name)
    except OSError:
        return None
    return Path(found) if found else None
