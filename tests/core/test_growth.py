"""Deltas with very many hits give the same bytes as any others, and are refused at the limits."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from pstack_sync._text.edits import splice
from pstack_sync._values import limits
from tests.core.memory import A, Memory, refusal
from tests.strategies import PIECES, words
from tests.world import as_yaml, delta

OVER = "is over the limit of {} bytes. Split it or leave it out."
pieces = st.lists(st.sampled_from(PIECES), max_size=2).map("".join)


def outcome(text, keys):
    port = Memory({A: text})
    port["deltas/a.yaml"] = as_yaml(
        {"deltas": [delta("replace", "**", **keys), delta("replace", "**", "b", find="a", with_="b")]}
    )
    rendered = port.render()
    return rendered.files["a.md"].file, rendered.matches, rendered.findings


@given(words, pieces.filter(bool), pieces)
def test_edits_made_in_bulk_equal_those_made_one_by_one(text, find, replacement):
    for keys in (
        {"find": find, "with": replacement},
        {"regex": r"(a|\n)", "with": "\\1\n"},
        {"regex": " ", "with": "-" * 17},
    ):
        listed = outcome(text, keys)
        with pytest.MonkeyPatch.context() as patch:
            patch.setattr(limits, "LISTED_EDITS", 0)
            assert outcome(text, keys) == listed


@pytest.mark.parametrize("by", ["find", "regex"])
@pytest.mark.parametrize(("most", "edits"), [(3, [(0, 1, "oo"), (1, 2, "oo"), (3, 4, "oo")]), (2, [(0, 4, "oooo-oo")])])
def test_past_a_number_they_are_shown_as_one(monkeypatch, by, most, edits):
    monkeypatch.setattr(limits, "LISTED_EDITS", most)
    (step,) = Memory({A: "aa-a"}, delta("replace", A, with_="oo", **{by: "a"})).render().files["a.md"].steps
    assert (step.delta, step.hits, list(step.edits), step.changed) == ("a-replace", 3, edits, True)


@pytest.mark.parametrize("most", [0, 100])
@pytest.mark.parametrize(
    "keys", [{"find": "ab", "with": "xyz"}, {"regex": "ab", "with": "xyz"}, {"regex": "(ab)", "with": r"\1z"}]
)
def test_a_file_may_reach_the_limit_and_not_pass_it(monkeypatch, most, keys):
    monkeypatch.setattr(limits, "LISTED_EDITS", most)
    monkeypatch.setattr(limits, "FILE_BYTES", 7)
    assert len(Memory({A: "ab-ab"}, delta("replace", A, **keys)).render().files["a.md"].file.data) == 7
    for text in ("ab--ab", "abéab", "ababab"):
        later = delta("replace", A, "later", find="nothing", with_="")
        assert refusal(delta("replace", A, **keys), later, content=text) == (
            f"LimitError: deltas/a.yaml:2: a-replace: the result {OVER.format(7)}"
        )


@pytest.mark.parametrize("most", [0, 100])
@pytest.mark.parametrize(
    "keys", [{"find": "ab", "with": "wxyz"}, {"regex": "ab", "with": "wxyz"}, {"regex": "(ab)", "with": r"\1\1"}]
)
def test_it_is_refused_before_it_is_made_even_if_a_later_delta_would_shrink_it(monkeypatch, most, keys):
    monkeypatch.setattr(limits, "LISTED_EDITS", most)
    monkeypatch.setattr(limits, "FILE_BYTES", 7)
    shrink = delta("replace", A, "shrink", regex=".+", with_="")
    assert refusal(delta("replace", A, **keys), shrink, content="abab").startswith(
        "LimitError: deltas/a.yaml:2: a-replace"
    )


def test_what_all_files_gain_is_limited_but_not_what_overrides_bring(monkeypatch):
    monkeypatch.setattr(limits, "GROWTH_BYTES", 2)
    deltas = [
        delta("override", "kit/0", from_="long"),
        delta("replace", "**", regex="a|--", with_="b"),
        delta("replace", "**", "more", find="b", with_="bb"),
    ]
    files = {"kit/0": "", "kit/1": "a", "kit/2": "------", "kit/3": "a"}
    Memory(files, *deltas, sources={"long": "x" * 9}).render()
    with pytest.raises(Exception, match=f"^What deltas add, up to kit/4, {OVER.format(2)}$"):
        Memory(files | {"kit/4": "a"}, *deltas, sources={"long": "x" * 9}).render()


@pytest.mark.parametrize("size", [1, 17])
def test_a_with_that_does_not_fit_and_a_slow_regex_are_named_in_bulk_too(monkeypatch, size):
    monkeypatch.setattr(limits, "LISTED_EDITS", 1)
    unfit = delta("replace", A, regex="a", with_="-" * size + r"\2")
    assert refusal(unfit, content="aaa").startswith("a-replace: with does not fit the regex")
    monkeypatch.setattr(limits, "REGEX_SECONDS", 0.005)
    slow = delta("replace", A, regex="x|(a|aa)+$", with_="-" * size)
    assert "a-replace: the regex timed out" in refusal(slow, content="xx" + "a" * 60 + "b")


@pytest.mark.parametrize(
    ("text", "listed"), [("aa", [2, 1]), ("aaa", [1, 1]), ("aaa" + "-" * 45, [3, 3]), ("aaa" + "-" * 44, [1, 1])]
)
def test_edits_every_few_characters_are_shown_as_one(monkeypatch, text, listed):
    monkeypatch.setattr(limits, "DENSE_EDITS", 2)
    deltas = [
        delta("replace", A, find="a", with_="bb"),
        delta("replace", A, "next", find="bb" if len(text) > 2 else "bbbb", with_="c"),
    ]
    item = Memory({A: text}, *deltas).render().files["a.md"]
    assert [len(step.edits) for step in item.steps] == listed
    assert splice(splice(text, item.steps[0].edits), item.steps[1].edits) == item.file.text()


def test_one_match_that_would_be_copied_past_the_limit_is_never_expanded():
    copies = delta("replace", A, regex="(?P<all>.+)", with_=r"\g<0>\1\g<all>\\" * 100_000)
    assert refusal(copies, content="x" * 100_000).startswith("LimitError: deltas/a.yaml:2: a-replace: the result")


def test_expansions_stop_as_soon_as_they_pass_the_limit(monkeypatch):
    monkeypatch.setattr(limits, "LISTED_EDITS", 0)
    monkeypatch.setattr(limits, "FILE_BYTES", 33)
    shrink = delta("replace", A, "shrink", regex=".+", with_="")
    assert "a-replace: the result" in refusal(delta("replace", A, regex="a", with_="-" * 17), shrink, content="aa")
