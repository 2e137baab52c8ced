import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from pstack_sync._core.merge.texts import Fate, merge, merged
from tests.merging import git_merge, prose, repetitive


def outcome(base, ours, theirs):
    spots = merge(base, ours, theirs)
    return None if any(spot.fate is Fate.CONFLICT for spot in spots) else merged(theirs, spots)


@settings(max_examples=600)
@given(repetitive() | prose())
def test_where_git_is_clean_the_bytes_are_gits(texts):
    if (expected := git_merge(*texts)) is not None:
        assert outcome(*texts) == expected


@given(st.text("ab \n", max_size=20), st.text("ab \n", max_size=20))
def test_a_side_that_changed_nothing_has_no_say(base, other):
    assert outcome(base, base, other) == outcome(base, other, base) == outcome(base, other, other) == other


@pytest.mark.parametrize(
    ("base", "ours", "theirs", "expected"),
    [
        ("Launch 3 big printers.", "Start 3 big printers.", "Launch 3 big plotters.", "Start 3 big plotters."),
        ("Pour a cup now.", "Pour a mug now.", "Pour a glass now.", None),
        ("Pour a cup now.", "Pour a mug now.", "Pour one cup now.", None),
        ("Pour a cup, now.", "Pour a mug, now.", "Pour a cup, later.", "Pour a mug, later."),
        ("Pour a cup, and go.", "Pour a mug, and go.", "Pour a mug, and stay.", "Pour a mug, and stay."),
        ("Use tea-5.5 here.", "Use pot-5.5 here.", "Use tea-5.6 here.", None),
        (
            "- Rinse it.\n- Dry it.",
            "- Wash it.\n- Dry it.",
            "- Rinse it.\n- Unplug.\n- Dry it.",
            "- Wash it.\n- Unplug.\n- Dry it.",
        ),
        ("One.\nTwo.", "One.\nMine.\nTwo.", "One.\nTheirs.\nTwo.", None),
        (
            "Boil it.\nServe.",
            "Boil it.\nMine.\nServe.",
            "Boil it. Stay near.\nServe.",
            "Boil it. Stay near.\nMine.\nServe.",
        ),
        (
            "Boil the water\nin a pot.",
            "Heat the water\nin a pot.",
            "Boil the\nwater in a pan.",
            "Heat the\nwater in a pan.",
        ),
    ],
    ids=[
        "words apart",
        "the same word",
        "adjacent words",
        "a comma between",
        "the same edit",
        "one name",
        "a new bullet",
        "two new lines",
        "a longer line above ours",
        "rewrapped",
    ],
)
def test_only_the_same_or_adjacent_words_conflict(base, ours, theirs, expected):
    assert outcome(f"{base}\n", f"{ours}\n", f"{theirs}\n") == (expected and f"{expected}\n")


def test_an_edit_goes_with_its_sentence_and_to_no_other():
    edited, others = "Add the milk after the tea has cooled.\n", "Boil it.\nSteep it.\nServe it.\n"
    ours = edited.replace("milk", "cream")
    assert outcome(edited + others, ours + others, others + edited) == others + ours
    (spot,) = merge(edited + others, ours + others, others + "Keep milk cold.\n")
    assert spot.fate is Fate.DELETED
