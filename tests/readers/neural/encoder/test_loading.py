import json
import shutil
from pathlib import Path

import pytest
import torch
import transformers
from safetensors.torch import load_file
from tiny import LIGHT, untrained_model

import mrctools
from mrctools import InputError
from mrctools.readers.neural.encoder.loading import load_pretrained
from mrctools.readers.neural.encoder.tokens import Tokenizer
from mrctools.readers.synthetic import loans

pytestmark = pytest.mark.usefixtures("task")


def load(source):
    return load_pretrained(str(source), transformers.AutoModel, 96)


def longformer(encoder, tokenizer_file):
    """As Lawformer is: a Longformer with BERT's vocabulary, and nothing that names the tokenizer's class."""
    vocabulary = transformers.AutoTokenizer.from_pretrained(encoder).get_vocab()
    sizes = {"hidden_size": 32, "num_hidden_layers": 2, "num_attention_heads": 2, "intermediate_size": 32}
    config = transformers.LongformerConfig(
        vocab_size=len(vocabulary), attention_window=[8, 8], pad_token_id=0, type_vocab_size=1, **sizes
    )
    torch.manual_seed(0)
    transformers.LongformerModel(config).save_pretrained("lawformer")
    if tokenizer_file == "vocab.txt":
        Path("lawformer/vocab.txt").write_text("\n".join(sorted(vocabulary, key=vocabulary.get)), "utf-8")
    else:
        shutil.copy(Path(encoder, tokenizer_file), "lawformer")
    return "lawformer"


@pytest.mark.parametrize("file", ["vocab.txt", "tokenizer.json"])
def test_a_chinese_longformer_gets_berts_tokenizer(encoder, file):
    text = loans(1)[0].passages[0].text
    assert load(longformer(encoder, file))[1](text, text).input_ids == load(encoder)[1](text, text).input_ids


@pytest.mark.parametrize("changes", [{"precision": "bfloat16"}, LIGHT])
def test_a_longformer_is_cut_trained_and_loaded_again(quick, encoder, changes):
    settings = quick | changes | {"encoder": longformer(encoder, "vocab.txt"), "layers": 1}
    mrctools.train(loans(20), "dev.jsonl", "model", preset="gpu", settings=settings)
    assert json.loads(Path("model/encoder/config.json").read_text())["attention_window"] == [8]
    assert len(mrctools.predict("model", "dev.jsonl").predictions) == 20


def test_the_far_end_of_a_longformers_window_sees_the_question(quick, encoder):
    model = untrained_model("baseline", quick | {"encoder": longformer(encoder, "vocab.txt"), "layers": 1})
    batch = model.collate(model.windower.cut(loans(1)[0])[:1])
    other = batch._replace(ids=batch.ids.masked_fill(batch.question, 5))
    first, second = (model.network.encoder.eval()(each)[0, -1] for each in (batch, other))
    assert not torch.equal(first, second)


@pytest.mark.parametrize("embeddings", [50, 5000])
def test_another_models_tokenizer_is_refused(encoder, embeddings):
    config = transformers.AutoConfig.from_pretrained(encoder, vocab_size=embeddings)
    transformers.BertModel(config).save_pretrained(shutil.copytree(encoder, "mixed"))
    with pytest.raises(InputError, match="do not belong together"):
        load("mixed")


def test_a_tokenizer_that_would_be_misread_or_drops_the_text_is_refused(encoder):
    letters = ["<s>", "<pad>", "</s>", "<unk>", "<mask>", "a", "b"]
    english = transformers.RobertaTokenizer(vocab={each: n for n, each in enumerate(letters)}, merges=[])
    with pytest.raises(InputError, match="drops much of the text"):
        Tokenizer(english, mark_words=False).check_language(loans(3), "english")
    english.save_pretrained(shutil.copytree(encoder, "mixed"))
    Path("mixed/tokenizer_config.json").unlink()
    with pytest.raises(InputError, match="is BPE, but would be read as WordPiece"):
        load("mixed")


@pytest.fixture
def old(encoder, task):
    """An encoder that has only pytorch_model.bin."""
    folder = shutil.copytree(encoder, Path("old"), ignore=shutil.ignore_patterns("*.safetensors"))
    torch.save(load_file(Path(encoder, "model.safetensors")), folder / "pytorch_model.bin")
    return folder


def test_torchs_own_weights_are_read_and_our_folder_has_safetensors(quick, encoder, old):
    torch.testing.assert_close(load(old)[0].state_dict(), load(encoder)[0].state_dict())
    mrctools.train(loans(10), "dev.jsonl", "model", preset="gpu", encoder=old, settings=quick)
    assert not list(Path("model").rglob("*.bin"))


def test_weights_that_hold_code_are_refused_and_not_run(old):
    class Toucher:
        def __reduce__(self):
            return open, ("touched", "w")

    torch.save({"weight": Toucher()}, old / "pytorch_model.bin")
    with pytest.raises(InputError, match="holds more than weights"):
        load(old)
    assert not Path("touched").exists()


def test_a_torch_that_cannot_read_them_safely_does_not(old, monkeypatch):
    monkeypatch.setattr(torch, "__version__", torch.torch_version.TorchVersion("2.9.1"))
    with pytest.raises(InputError, match=r"need torch 2\.10"):
        load(old)


def test_no_service_is_asked_to_convert_a_hub_model(old, monkeypatch):
    """The weights are sought as for a hub name, in a hub that is the folder."""
    utils, asked = transformers.modeling_utils, []
    resolve = utils._get_resolved_checkpoint_files
    monkeypatch.setattr(
        utils,
        "_get_resolved_checkpoint_files",
        lambda **given: resolve(**given | {"pretrained_model_name_or_path": "someone/old"}),
    )
    monkeypatch.setattr(
        utils, "cached_file", lambda _, name, **__: str(old / name) if (old / name).exists() else None
    )
    monkeypatch.setattr(utils, "has_file", lambda *_, **__: False)
    monkeypatch.setattr(utils, "is_offline_mode", lambda: False)
    for name in ("auto_conversion", "Thread"):
        monkeypatch.setattr(utils, name, lambda *given, **_: asked.append(given))
    assert load(old)[0].config.hidden_size == 32
    assert not asked


def test_a_tilde_is_the_home_folder(encoder, monkeypatch):
    for name in ("HOME", "USERPROFILE"):
        monkeypatch.setenv(name, str(Path(encoder).parent))
    assert load(f"~/{Path(encoder).name}")[0].config.hidden_size == 32
