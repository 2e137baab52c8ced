from hypothesis import given, settings
from hypothesis import strategies as st

from pstack_sync._core.provenance import trace_changes
from pstack_sync._text.diff import word_diff
from pstack_sync._text.edits import Edit, splice
from tests.strategies import words


@settings(max_examples=300)
@given(st.lists(words, min_size=2, max_size=5))
def test_composed_changes_lead_from_the_first_text_to_the_last(versions):
    steps = [(str(index), old, word_diff(old, versions[index + 1])) for index, old in enumerate(versions[:-1])]
    edits = [Edit(it.old_start, it.old_end, versions[-1][it.start : it.end]) for it in trace_changes(steps)]
    assert splice(versions[0], edits) == versions[-1]
