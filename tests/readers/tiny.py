"""What the readers' tests share: a tiny random encoder, and settings that suit it."""

import string

from mrctools.readers.invented import loans

# No capitals and no curly quotes, as in bert-base-chinese.
_OTHER_CHARACTERS = '罪名是虚假广告被罚，。？".' + string.ascii_lowercase + string.digits

QUICK = {
    "epochs": 1,
    "batch_size": 10,
    "learning_rate": 3e-3,
    "head_learning_rate": 3e-3,
    "dropout": 0.0,
    "attention_dropout": False,
    "feed_forward": 1,
    "token_layers": 1,
    "max_length": 96,
    "max_question": 16,
    "overlap": 16,
    "precision": "float32",
}


def make_encoder(folder, texts=(), layers=2):
    """A BERT of width 32 that knows the invented task's characters, and the words of `texts`."""
    import torch
    import transformers

    known = "".join(record.question + record.passages[0].text for record in loans(200))
    characters = sorted(set(known + _OTHER_CHARACTERS))
    words = sorted({word for text in texts for word in text.split()} - set(characters))
    pieces = [f"##{c}" for c in string.ascii_lowercase + string.digits]
    vocabulary = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *characters, *words, *pieces]
    numbered = {token: number for number, token in enumerate(vocabulary)}
    transformers.BertTokenizer(vocab=numbered, do_lower_case=False).save_pretrained(folder)
    torch.manual_seed(0)
    config = transformers.BertConfig(
        vocab_size=len(vocabulary),
        hidden_size=32,
        num_hidden_layers=layers,
        num_attention_heads=2,
        intermediate_size=32,
        max_position_embeddings=512,
        hidden_dropout_prob=0.0,
    )
    transformers.BertModel(config).save_pretrained(folder)
    return str(folder)


def flags(settings):
    return [part for key, value in settings.items() for part in ("--set", f"{key}={_as_typed(value)}")]


def _as_typed(value):
    return str(value).lower() if isinstance(value, bool) else value
