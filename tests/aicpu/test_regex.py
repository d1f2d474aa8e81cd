"""RegexFullMatch reads a pattern as RE2 does, and refuses what RE2 does not compile."""

import numpy as np
import pytest


def strings(*texts):
    return np.array(texts, object)


@pytest.mark.parametrize(
    ("pattern", "matching", "other"),
    [
        (".", ["\r", "\u2028", "é"], ["\n", ""]),
        (r"\s", [" ", "\f"], ["\v", "\u00a0"]),
        (r"[^\S]", ["\t"], ["\v"]),
        (r"\w", ["_"], ["é"]),
        ("[]a]", ["]", "a"], ["a]"]),
        ("[[:upper:][]", ["A", "["], ["a"]),
        ("a{,2}b{01}c{2}", ["a{,2}b{01}cc"], ["abcc"]),
        (r"\Aa\z", ["a"], ["Aaz"]),
        ("(?i)[a-c]x", ["BX"], ["dx"]),
    ],
)
def test_where_other_dialects_differ(node, pattern, matching, other):
    matches = node("RegexFullMatch", strings(*matching, *other), pattern=pattern)
    assert matches.tolist() == [True] * len(matching) + [False] * len(other)


@pytest.mark.parametrize(
    ("pattern", "matching", "other"),
    [
        (r"\p{Greek}+", ["λόγος"], ["logos", ""]),
        (r"\pL\PL", ["é1"], ["1é", "éé"]),
        (r"\101\a\x{1F600}", ["A\a\U0001f600"], ["A"]),
        (r"\Q.*\E", [".*"], ["ab"]),
        (r"\C\C", ["é", "ab"], ["a"]),
        ("(?P<name>a)b", ["ab"], ["a"]),
        ("[[:^alpha:]][[:word:]][[:ascii:]]", ["1_~"], ["a_~", "1_é"]),
        ("(?i)é", ["É"], ["e"]),
        ("(?i)ks", ["\u212a\u017f"], ["kt"]),
        ("a(?i:b)c", ["aBc"], ["aBC"]),
        ("(?s).", ["\n"], [""]),
        ("(?m)a$\n^b", ["a\nb"], ["ab"]),
        ("(?U)a+", ["aaa"], ["b"]),
        ("a\0b", ["a\0b"], ["a"]),
        ("", [""], ["a"]),
        pytest.param("ab" * 5000, ["ab" * 5000], ["ab" * 4999], id="many states"),
    ],
)
def test_all_of_the_syntax(node, pattern, matching, other):
    matches = node("RegexFullMatch", strings(*matching, *other), pattern=pattern)
    assert matches.tolist() == [True] * len(matching) + [False] * len(other)


@pytest.mark.parametrize(
    ("pattern", "reason"),
    [
        ("(?=a)a", "'(?=a)a': invalid perl operator: (?="),
        (r"(a)\1", r"invalid escape sequence: \1"),
        (r"\p{Klingon}", r"invalid character class range: \p{Klingon}"),
        ("[a", "missing ]"),
        ("a{1001}", "invalid repetition size"),
        ("(" * 50_000, "missing )"),
        (r"\pL{1000}", "pattern too large"),
        (b"a\xff", "the pattern is not UTF-8"),
    ],
    ids=range(8),
)
def test_a_bad_pattern_is_refused(node, pattern, reason):
    result = node.try_run("RegexFullMatch", strings("a"), pattern=pattern)
    assert result.status == 3
    assert reason in result.stderr
    assert "re2.cc" not in result.stderr  # RE2's own log names its source file.


@pytest.mark.parametrize("pattern", ["(a|b)*", "(?:(a)|(b))+?", r"(\pL|\pN)*"])
def test_a_long_string_does_not_overflow_the_stack(node, pattern):
    text = "ab" * 1_000_000
    assert node("RegexFullMatch", strings(text, text + "!"), pattern=pattern).tolist() == [True, False]


def test_a_pattern_that_would_backtrack_for_ever(node):
    assert not node("RegexFullMatch", strings("a" * 10_000), pattern="(a*)*b").item()
