import math

import pytest

from mrctools import InputError
from mrctools.readers.neural.words.vectors import read_vectors


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"a 1 2\nb 1\n", "line 2"),
        (b"a 1 2\nb 1 2 3\n", "line 2"),
        (f"a 1 {math.nan}\n".encode(), "line 1"),
        (b"just some words\n", "line 1"),
        (b"\n", "no word vectors"),
        (b"\xff\xfe\x00", "cannot read"),
    ],
)
def test_a_bad_vector_file_is_told(tmp_path, content, message):
    (path := tmp_path / "words.txt").write_bytes(content)
    with pytest.raises(InputError, match=message):
        read_vectors(str(path), (), 10)
