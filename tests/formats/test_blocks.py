import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from mrctools.errors import InputError
from mrctools.formats.source import Source

# Keys and texts that look like the gap between two items.
KEYS = st.sampled_from(["id", "a", '},{"id"'])
VALUES = st.recursive(
    st.sampled_from([1, "文", '},{"id":', "]", "\n"]),
    lambda inner: (
        st.lists(inner, max_size=3) | st.lists(st.dictionaries(KEYS, inner, max_size=2), max_size=3)
    ),
    max_leaves=6,
)
ITEMS = st.lists(st.dictionaries(KEYS, VALUES, max_size=3), min_size=1, max_size=8)
WRITERS = [
    json.dumps,
    lambda items: json.dumps(items, indent=1, ensure_ascii=False),
    lambda items: json.dumps({"version": 1, "data": items}, separators=(",", ":")),
    lambda items: "\r\n\n".join(map(json.dumps, items)),
]


def read(tmp_path, text, size):
    (tmp_path / "items.json").write_bytes(text.encode())
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("mrctools.formats.blocks.BLOCK_SIZE", size)
        return list(Source(tmp_path / "items.json", None, bool).each(dict))


@given(ITEMS, st.sampled_from(WRITERS), st.integers(0, 40))
def test_any_cuts_give_the_files_items(tmp_path_factory, items, write, size):
    assert read(tmp_path_factory.getbasetemp(), write(items), size) == items


@pytest.mark.parametrize(
    ("ending", "message"), [(",]", "not valid JSON"), ("", "cut off"), (",3]", "record 10")]
)
def test_a_fault_in_the_last_block_is_told(tmp_path, ending, message):
    with pytest.raises(InputError, match=message):
        read(tmp_path, json.dumps([{"id": n} for n in range(9)])[:-1] + ending, 12)
