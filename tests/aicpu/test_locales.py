"""StringNormalizer honours its locale or refuses it, whichever locales the machine has."""

import numpy as np
import pytest


def words(*texts):
    return np.array(texts, object)


@pytest.mark.parametrize("locale", ["tr_TR", "tr_TR.UTF-8", "tr-TR", "TR", "az_AZ", "tt_RU@iqtelif"])
def test_turkic_languages_have_two_letters_i(node, locale):
    lower, upper = words("\u0131s\u0131", "iki", "çöp"), words("ISI", "İKİ", "ÇÖP")
    assert node("StringNormalizer", upper, case_change_action="LOWER", locale=locale).tolist() == lower.tolist()
    assert node("StringNormalizer", lower, case_change_action="UPPER", locale=locale).tolist() == upper.tolist()
    assert node("StringNormalizer", upper, stopwords=["isi", "iki"], locale=locale).tolist() == ["ISI", "ÇÖP"]


@pytest.mark.parametrize("locale", ["", "en_US", "de_DE.UTF-8", "de_DE@euro", "ru-RU", "lt_LT", "C.UTF-8"])
def test_other_languages_follow_unicode(node, locale):
    got = node("StringNormalizer", words("ÄI", "ПРИВЕТ", "ĮŽ"), case_change_action="LOWER", locale=locale)
    assert got.tolist() == ["äi", "привет", "įž"]


def test_the_c_locale_knows_only_ascii(node):
    assert node("StringNormalizer", words("ÄI"), case_change_action="LOWER", locale="C").tolist() == ["Äi"]


@pytest.mark.parametrize(("word", "action"), [("Ì", "LOWER"), ("J\u0303", "LOWER"), ("i\u0307\u0301", "UPPER")])
def test_lithuanian_accents_are_refused(node, word, action):
    assert "lt_LT" in node.error("StringNormalizer", words(word), case_change_action=action, locale="lt_LT")


@pytest.mark.parametrize("locale", ["xx_XX", "no such locale", "a ", "/en_US"])
def test_an_unknown_locale_is_refused_where_it_matters(node, locale):
    assert f"'{locale}'" in node.error("StringNormalizer", words("A"), case_change_action="LOWER", locale=locale)
    assert f"'{locale}'" in node.error("StringNormalizer", words("A"), stopwords=["a"], locale=locale)
    kept = node("StringNormalizer", words("A", "a"), stopwords=["a"], is_case_sensitive=1, locale=locale)
    assert kept.tolist() == ["A"]
