"""Text as it is read. A wrap that is not joined hides a phrase from the scan."""

import pytest

from pstack_sync._text.flow import Flowed


@pytest.mark.parametrize("gap", ["\n", " \n  ", "\n> ", "\n// ", "\n# ", "  ", "\t", "\xa0", "&nbsp;", " \u2003\r\n"])
def test_a_wrap_or_a_run_of_spaces_is_one_space(gap):
    assert Flowed(f"green{gap}tea").text == "green tea"


@pytest.mark.parametrize("text", ["a\n\nb", "a\n- b", "a\n1. b", "a\n# B", "a\n| b", "a\n```", "a\n", "  a", "a & b"])
def test_a_new_block_is_no_wrap(text):
    assert Flowed(text).text == text


def test_a_range_of_the_flowed_text_is_found_in_the_original():
    flowed = Flowed("a\n   bb cc\n dd\te")
    assert flowed.text == "a bb cc dd e"
    ranges = [(0, 1), (0, 2), (1, 2), (2, 7), (5, 10), (8, 10), (11, 12), (0, 12)]
    found = [flowed.original[slice(*flowed.in_original(*span))] for span in ranges]
    assert found == ["a", "a\n   ", "\n   ", "bb cc", "cc\n dd", "dd", "e", flowed.original]
    assert [flowed.has_gap(*span) for span in ranges] == [False, True, True, False, True, False, False, True]
