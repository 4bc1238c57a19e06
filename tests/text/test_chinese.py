import time

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from mrctools import load
from mrctools.text.words import words


@pytest.fixture(scope="module")
def jiebas_words(tmp_path_factory):
    import jieba

    tokenizer = jieba.Tokenizer()
    tokenizer.tmp_dir = tmp_path_factory.mktemp("jieba")
    return lambda text: [word for word in tokenizer.cut(text) if not word.isspace()]


PIECES = [
    *"中华人民共和国法院被告借款某甲乙的了龘𠮷㐀鿖豈\ud800，。 \u3000\x1c\0%.-_+#&aZ07７γ",
    *("人民法院", "合同", "B超", "c++", "AT&T", "γ射线", "3,000", "2.5", "\r\n", "梁梁梁", "哈哈"),
]


@settings(max_examples=1000)
@given(text=st.lists(st.sampled_from(PIECES), max_size=20).map("".join) | st.text(max_size=20))
@example(text="2019-03-05借款7.5cm")
@example(text="吴子兰梁梁梁梁梁")
def test_chinese_words_are_jiebas(jiebas_words, text):
    assert words(text, chinese=True) == jiebas_words(text)


def test_equally_likely_cuts_are_settled_as_jieba_settles_them(jiebas_words):
    for doubled in "哈天人年好慢常家步层渐种刚往处":
        for count in range(40):
            text = doubled * 5 + "被告向原告借款至今未还利息按月计算"[count % 7 :] * (count // 7)
            assert words(text, chinese=True) == jiebas_words(text)


def test_the_words_of_real_judgments_are_jiebas(jiebas_words, data):
    for record in load(data / "cail2020/train.json")[::25]:
        assert words(record.passages[0].text, chinese=True) == jiebas_words(record.passages[0].text)


def test_a_huge_run_of_unknown_words_is_cut_quickly():
    text = "仝亍梁" * 40_000
    words("梁梁", chinese=True)
    start = time.process_time()
    assert "".join(words(text, chinese=True)) == text
    assert time.process_time() - start < 5
