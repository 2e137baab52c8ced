from hypothesis import given, settings
from hypothesis import strategies as st

from pstack_sync._text.diff import blocks, joined, word_diff
from pstack_sync._text.edits import splice
from tests.strategies import texts


@given(texts, texts, st.integers(0, 20))
def test_word_edits_turn_one_text_into_the_other(old, new, gap):
    assert splice(old, joined(old, word_diff(old, new), gap)) == new


@given(st.randoms(), st.sampled_from([2, 30, 5000]))
@settings(max_examples=30)
def test_blocks_of_long_sequences_turn_one_into_the_other(chance, variety):
    old = [str(chance.randrange(variety)) for _ in range(300)]
    new = [item if number % 37 else "x" for number, item in enumerate(old) if number % 53]
    rebuilt = list(old)
    for start, end, new_start, new_end in reversed(blocks(old, new)):
        rebuilt[start:end] = new[new_start:new_end]
    assert rebuilt == new
