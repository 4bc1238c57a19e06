import torch

from mrctools.readers.neural.checkpoint import load_weights, save_weights


def test_weights_that_are_views_of_one_buffer_are_saved_and_loaded(tmp_path):
    def flattened():
        """As cuDNN keeps an LSTM."""
        lstm = torch.nn.LSTM(3, 2)
        torch.nn.utils.vector_to_parameters(torch.randn(56), lstm.parameters())
        return lstm

    saved, loaded = flattened(), flattened()
    assert len({each.untyped_storage().data_ptr() for each in saved.parameters()}) == 1
    save_weights(saved, tmp_path / "weights")
    load_weights(loaded, tmp_path / "weights")
    torch.testing.assert_close(loaded.state_dict(), saved.state_dict())
