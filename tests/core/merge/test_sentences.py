"""How alike two sentences are, and when two edits are neighbours."""

import pytest

from pstack_sync._core.merge.hunks import Outcome, edits_adjoin, placements
from pstack_sync._core.merge.sentences import by_line, by_sentence, count_sentences, resemblance, resembling
from pstack_sync._text.edits import Edit


def test_resemblance_is_the_share_of_the_longer_text_in_order():
    pairs = [("a b", "A b c d"), ("a b c d", "a b"), ("a b", "b a"), ("a", "a"), ("", "."), ("烧水", "烧汤")]
    assert [resemblance(*pair) for pair in pairs] == [0.5, 0.5, 0.5, 1, 0, 0.5]


def test_sentences_resemble_from_two_words_in_five_in_any_order():
    assert resembling("a b", ["b a c d e", "a b c d e f", "a a a", ""]) == ["b a c d e"]
    assert resembling("a b c d e f", ["a b", "a b c"]) == ["a b c"]
    assert (resembling("a", ["a"], 1), resembling("", [""])) == (["a"], [])


def test_sentences_and_lines_have_no_bullet_and_no_number():
    text = "## A b\n\n- C. D. \n  2. C.\n---\n"
    assert count_sentences(text, by_sentence) == {"A b": 1, "C.": 2, "D.": 1}
    assert count_sentences(text, by_line) == {"A b": 1, "C. D.": 1, "C.": 1}


@pytest.mark.parametrize(
    ("ours", "theirs", "fate"),
    [
        (Edit(2, 4, "x\n"), Edit(4, 6, ""), Outcome.CONFLICT),
        (Edit(2, 4, ""), Edit(4, 6, "x\n"), Outcome.CONFLICT),
        (Edit(2, 4, ""), Edit(4, 6, ""), Outcome.CARRIED),
        (Edit(2, 4, ""), Edit(2, 6, ""), Outcome.MADE),
        (Edit(2, 3, "x"), Edit(2, 6, ""), Outcome.DELETED),
        (Edit(4, 4, "x\n"), Edit(2, 6, ""), Outcome.DELETED),
        (Edit(2, 2, "x\n"), Edit(2, 6, ""), Outcome.CONFLICT),
        (Edit(6, 6, "x\n"), Edit(2, 6, ""), Outcome.CONFLICT),
    ],
)
def test_the_fate_of_an_edit_beside_or_in_deleted_lines(ours, theirs, fate):
    assert [spot.outcome for spot in placements("a\nb\nc\nd\n", [ours], [theirs], edits_adjoin)] == [fate]
