import subprocess
import sys
import time

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from mrctools import load
from mrctools.text.english import LONGEST_RUN
from mrctools.text.sentences import english_sentences
from mrctools.text.words import words

PIECES = [
    *"aZé5.,!?'\"()-/$%:“… \n\t",
    " ",
    " ",
    "...",
    "can't",
    "Mr.",
    "U.S.",
    "gonna",
    "km",
    "a.org/b",
    ":)",
    "The",
]


@pytest.fixture(scope="module")
def assert_usual():
    import spacy

    usual = spacy.blank("en")
    usual.add_pipe("sentencizer")

    def check(text):
        expected = usual(text)
        assert words(text, chinese=False) == [token.text for token in expected if not token.is_space]
        assert english_sentences(text) == [sentence.text_with_ws for sentence in expected.sents]

    return check


@settings(max_examples=500)
@given(text=st.lists(st.sampled_from(PIECES), max_size=25).map("".join))
def test_words_and_sentences_are_those_of_the_usual_pipeline(assert_usual, text):
    assert_usual(text)


def test_so_are_those_of_real_passages(assert_usual, data):
    for record in load(data / "hotpotqa/distractor.json")[::20]:
        for passage in record.passages:
            assert_usual(passage.text)


def test_a_ruled_line_is_cut_quickly():
    words("loaded", chinese=False)
    start = time.process_time()
    assert len(words("=" * 8000, chinese=False)) == 8000
    assert time.process_time() - start < 2


def test_a_command_on_english_data_does_not_import_torch(save):
    row = {"id": "1", "context": "The loan was repaid.", "question": "What was repaid?", "answer": "The loan"}
    at_exit = "import atexit, sys; atexit.register(lambda: print(*sys.modules))"
    program = f"{at_exit}; from mrctools.cli import run; run()"
    command = [sys.executable, "-c", program, "stats", str(save("loan.json", [row]))]
    imported = subprocess.run(command, check=True, capture_output=True, encoding="utf-8").stdout.split()
    assert "spacy" in imported
    assert "torch" not in imported


@pytest.mark.parametrize("unit", ["=", "a,", "a:b."])
def test_a_huge_run_without_a_space_is_cut_in_parts_and_nothing_is_lost(unit):
    part = unit * (LONGEST_RUN // len(unit))
    text = f"It ends.  Then\n{part * 3} it goes on. "
    expected = ["It", "ends", ".", "Then", *words(part, chinese=False) * 3, "it", "goes", "on", "."]
    assert words(text, chinese=False) == expected
    sentences = english_sentences(text)
    assert ("".join(sentences), sentences[0].strip()) == (text, "It ends.")
