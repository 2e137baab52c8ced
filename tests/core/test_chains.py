"""Passing over the rules that a text cannot match saves time, and must change no result."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from pstack_sync._core.deltas.registry import KINDS
from pstack_sync._core.render import shared_chains, through, translate
from pstack_sync._core.spec import Layer, stack
from pstack_sync._text.patterns import Literals
from pstack_sync._values.files import File
from pstack_sync._values.findings import Place
from pstack_sync._values.memo import Memo

words = st.text("abc", min_size=1, max_size=3)
anchors = st.one_of(words.map(lambda it: {"find": it}), st.sampled_from([{"regex": "ab|c"}, {"regex": "[ab]c"}]))


@pytest.fixture(autouse=True, scope="module")
def every_rule_is_one_of_many():
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("pstack_sync._core.render.MANY_RULES", 1)
        yield


def replacing(number, files, anchor, with_):
    entry = {"id": f"d{number}", "kind": "replace", "reason": "A test.", "files": [files], "with": with_, **anchor}
    return KINDS["replace"](entry, Place("deltas/a.yaml"), {})


def chains(deltas, *paths, memo=None):
    return shared_chains(stack([Layer(deltas=tuple(deltas))]), list(paths), memo or Memo())


@settings(max_examples=300)
@given(
    st.lists(st.tuples(st.sampled_from(["*.md", "a*", "b*", "a.md"]), anchors, st.text("abc", max_size=2)), max_size=8),
    st.text("abc\0", max_size=8),
)
def test_the_result_is_that_of_trying_every_delta(declared, text):
    deltas, file = [replacing(number, *it) for number, it in enumerate(declared)], File(text.encode())
    selecting = [delta for delta in deltas if delta.files.matches("a.md")]
    assert through(file, chains(deltas, "a.md", "b.md")["a.md"].due) == translate(file, selecting)


def test_only_the_rules_with_something_to_do_are_tried():
    deltas = [replacing(number, "*.md", {"find": f"<{number}>"}, "") for number in range(1000)]
    deltas[500] = replacing(500, "a.md", {"find": "absent"}, "")
    found = chains(deltas, "a.md", "b.md", "c.md")
    assert [delta.id for delta in found["a.md"].due(lambda: "<900> <7>")] == ["d7", "d500", "d900"]
    assert list(found["b.md"].due(lambda: None)) == []
    assert found["b.md"] is found["c.md"]


def test_a_memo_from_other_rules_hides_none_of_these():
    memo = Memo()
    for word in ("tea", "pot"):
        chain = chains([replacing(0, "*.md", {"find": word}, "")], "a.md", memo=memo)["a.md"]
        assert [delta.id for delta in chain.due(lambda: "teapot")] == ["d0"]


def test_a_literal_is_found_wherever_it_lies_in_a_long_text():
    long = " ".join(map(str, range(40)))  # with no part that repeats its start
    literals = Literals(["tea", "teapot", "pot", "cup", long, "thé"])
    assert literals.maybe_in("a teapot, thé") == {"tea", "teapot", "pot", "thé"}
    assert literals.maybe_in(long[:31]) == set()
    for at in (0, 65_504, 65_535, 65_536, 200_000):
        assert literals.maybe_in("." * at + long) == {long}


@given(st.sets(st.text("ab]^\n", min_size=1, max_size=3), max_size=6), st.text("ab]^\n", max_size=8))
def test_the_literals_found_are_exactly_those_in_the_text(literals, text):
    assert Literals(literals).maybe_in(text) == {literal for literal in literals if literal in text}
