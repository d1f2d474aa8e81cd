"""An operator that looks at characters says which string is not UTF-8, and where."""

import numpy as np
import pytest

NOT_UTF8 = {
    "a lone continuation byte": b"ab\x80",
    "cut short": b"ab\xe2\x82",
    "an overlong form": b"ab\xc0\xaf",
    "a surrogate": b"ab\xed\xa0\x80",
    "past the last code point": b"ab\xf4\x90\x80\x80",
}


def strings(*texts):
    return np.array(texts, object)


@pytest.mark.parametrize("text", NOT_UTF8.values(), ids=NOT_UTF8)
def test_an_input(node, text):
    wanted = "string 1 is not UTF-8 at byte 2"
    assert wanted in node.error("RegexFullMatch", strings(b"fine", text), pattern=".*")
    assert wanted in node.error("StringNormalizer", strings(b"fine", text), case_change_action="UPPER")


def test_a_stop_word(node):
    assert "stop word 1 is not UTF-8 at byte 0" in node.error(
        "StringNormalizer", strings("a"), stopwords=[b"a", b"\xff"]
    )


def test_characters_of_every_length_change_case(node):
    got = node("StringNormalizer", strings("aé\uff41\U00010428"), case_change_action="UPPER")
    assert got.tolist() == ["AÉ\uff21\U00010400"]
