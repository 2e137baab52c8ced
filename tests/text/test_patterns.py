"""The prefilter may save a search, and must never hide a match."""

import pytest
import regex
from hypothesis import assume, given, settings
from hypothesis import strategies as st

from pstack_sync._text.patterns import matches, needed_by

ATOMS = ["a", "b", "ab", "A", " ", ".", r"\|", r"\b", "[a|]", "(a|b)", "(?:b|)", "(?=a|b)", "(?<!a|b)", "(?:)", "|"]
ATOMS += [r"\.", "\\\\"]
AFTER = ["", "", "", "*", "+", "?", "{0}", "{,2}", "{e<=1}", "(?#note)*", "(?i)"]
pieces = st.tuples(st.sampled_from(ATOMS), st.sampled_from(AFTER)).map("".join)


def spans(pattern, text):
    return [match.span() for match in matches(pattern, text, "a test")]


@settings(max_examples=1000)
@given(st.lists(pieces, min_size=1, max_size=4).map("".join), st.lists(st.text("abA |.\\", max_size=4), min_size=5))
def test_the_matches_are_those_of_the_bare_regex(source, texts):
    try:
        pattern = regex.compile(source)
    except regex.error:
        assume(False)
    for text in texts:
        assert spans(pattern, text) == [match.span() for match in pattern.finditer(text)]


@pytest.mark.parametrize(
    "source, flags, text",
    [
        ("teas?", 0, "tea"),
        ("teas{0,2}", 0, "tea"),
        ("pot|tea", 0, "tea"),
        ("pot|[st]ea", 0, "tea"),
        ("(p)ot|tea", 0, "tea"),
        ("teas(?#plural)?", 0, "tea"),
        ("pot(?i)|tea", 0, "TEA"),
        ("tea", regex.IGNORECASE, "TEA"),
        ("t e a", regex.VERBOSE, "tea"),
    ],
)
def test_a_match_need_not_hold_the_first_letters_of_its_regex(source, flags, text):
    assert spans(regex.compile(source, flags), text) == [(0, 3)]


def test_a_text_without_the_literal_is_not_searched():
    class Unsearchable:
        pattern, flags = r"tea\d+|pot\b", 0

    assert spans(Unsearchable(), "coffee") == []


@pytest.mark.parametrize(
    "source, literals", [(r"\btea\.cup\b|pot?", ("tea.cup", "po")), (r"tea|\w+", ()), (r"\btea\.?", ("tea",))]
)
def test_a_boundary_or_an_escape_does_not_hide_the_literals(source, literals):
    assert needed_by(regex.compile(source)) == literals
