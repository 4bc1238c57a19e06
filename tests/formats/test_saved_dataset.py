import datasets
import pytest

import mrctools

ROWS = [
    {
        "id": str(number),
        "title": "Loans",
        "context": f"Ann lent Bob {number} pounds.",
        "question": "Who lent the money?",
        "answers": {"text": ["Ann"], "answer_start": [0]},
    }
    for number in range(4)
]


def test_a_saved_dataset_is_read_as_the_dataset_itself(cli):
    dataset = datasets.Dataset.from_list(ROWS)
    dataset.save_to_disk("saved", num_shards=2)
    cli("convert", "saved", "-o", "records.jsonl")
    assert mrctools.load("records.jsonl") == mrctools.load(dataset)
    cli("split", "saved", "-o", "splits", "--ratio", "2:1:1")


def test_a_data_set_in_parts_asks_for_one_and_a_damaged_one_is_named(tmp_path):
    dataset = datasets.Dataset.from_list(ROWS)
    datasets.DatasetDict(train=dataset, test=dataset).save_to_disk(tmp_path)
    with pytest.raises(mrctools.InputError, match=r"Name the folder of one: .*train, .*test"):
        mrctools.load(tmp_path)
    next(tmp_path.glob("train/*.arrow")).write_bytes(b"cut off")
    with pytest.raises(mrctools.InputError, match="is not a whole saved Dataset"):
        mrctools.load(tmp_path / "train")
