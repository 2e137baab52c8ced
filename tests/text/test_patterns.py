"""The prefilters may save a search, and must never hide a match."""

import pytest
import regex
from hypothesis import given, settings
from hypothesis import strategies as st

from pstack_sync._text.patterns import Pattern, copied_length, needed_by

ATOMS = ["a", "b", "ab", "A", " ", ".", r"\|", r"\b", "[a|]", "(a|b)", "(?:b|)", "(?=a|b)", "(?<!a|b)", "(?:)", "|"]
ATOMS += [r"\.", "\\\\", "(?!ab)", "(?<=ab)", "[]a]", "[^]a]", "[[:alpha:]]", r"\x61", r"(a)\1", "((a|bb) )", "]", "{"]
AFTER = ["", "", "", "*", "+", "?", "*?", "{0}", "{,2}", "{e<=1}", "(?#note)*", "(?i)"]
pieces = st.tuples(st.sampled_from(ATOMS), st.sampled_from(AFTER)).map("".join)


@settings(max_examples=500)
@given(st.lists(pieces, min_size=1, max_size=4).map("".join), st.lists(st.text("abA |.]\\", max_size=4), min_size=5))
def test_a_text_that_matches_holds_one_of_the_literals(source, texts):
    try:
        matching = list(filter(regex.compile(source).search, texts))
    except regex.error:
        return
    assert [text for text in matching if not any(literal in text for literal in needed_by(source) or [""])] == []


@pytest.mark.parametrize(
    "source, text",
    [
        ("teas?", "tea"),
        ("teas{0,2}", "tea"),
        ("pot|tea", "tea"),
        ("pot|[st]ea", "tea"),
        ("(p)ot|tea", "tea"),
        ("teas(?#plural)?", "tea"),
        ("(?i)tea", "TEA"),
        ("(?x)t e a", "tea"),
        (r"t\x65a", "tea"),
        ("tea(?!pots)", "tea"),
    ],
)
def test_a_match_need_not_hold_all_the_letters_of_its_regex(source, text):
    assert [match.span() for match in Pattern(source, "a test").matches(text)] == [(0, 3)]


def test_a_text_without_the_literal_is_not_searched():
    pattern = Pattern(r"tea\d+|pot\b", "a test")
    pattern.compiled = None
    assert pattern.matches("coffee") == []


@pytest.mark.parametrize(
    "source, literals",
    [
        (r"\btea\.cup\b|pot?", ("tea.cup", "po")),
        (r"tea|\w+", ()),
        (r"\btea\.?", ("tea",)),
        (r"[Tt]ea\s+leaves", ("leaves",)),
        (r"(?<=hot )t(?:ea|op)", ("hot ",)),
        (r"a (?:green|black) t", ("green", "black")),
        (r"a (?:green|black)? t", ("a ",)),
        (r"(?<!strong )tea|tea", ("tea",)),
    ],
)
def test_the_literals_are_the_longest_that_every_match_needs(source, literals):
    assert needed_by(source) == literals


def test_the_length_that_a_template_copies_counts_each_reference():
    (match,) = Pattern(r"(t+)(?P<rest>ea)", "a test").matches("a ttttea")
    assert [copied_length(match, template) for template in (r"\1\1", r"\2\g<rest>", r"\g<0>", r"\3\\1")] == [8, 4, 6, 0]
