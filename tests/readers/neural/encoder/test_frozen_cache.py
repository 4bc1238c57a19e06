"""States that are kept between runs."""

import shutil

import torch
import transformers

from mrctools.readers.synthetic import loans


def test_layers_that_share_weights_do_not_share_cached_states(build, encoder, tmp_path, monkeypatch):
    folder = shutil.copytree(encoder, tmp_path / "albert")
    size = transformers.AutoConfig.from_pretrained(folder).vocab_size
    shape = {"hidden_size": 32, "intermediate_size": 32, "num_hidden_layers": 4, "num_attention_heads": 2}
    transformers.AlbertModel(transformers.AlbertConfig(vocab_size=size, **shape)).save_pretrained(folder)

    def states(layers):
        model = build(encoder=str(folder), layers=layers, frozen=True, matcher_width=32)
        windows = model.windower.cut(loans(1)[0])
        model.prepare(windows)
        return model.collate(windows).frozen

    expected = states(4)
    monkeypatch.setenv("MRCTOOLS_CACHE", str(tmp_path / "cache"))
    assert not torch.equal(states(1), expected)
    assert torch.equal(states(4), expected)
