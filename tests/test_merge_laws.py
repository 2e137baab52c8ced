"""What holds of every merge of one file, on generated texts. Each seed is one case, so a failure names its seed."""

import os
import random
import re
from collections import Counter

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from pstack_sync._core.merge.hunks import ConflictCause, with_markers
from pstack_sync._core.merge.sentences import count_sentences
from pstack_sync._core.merge.texts import EditRules, merge
from pstack_sync._core.reconcile.derive import text_keys
from tests import documents
from tests.core.memory import A
from tests.core.merge.test_port import Merging
from tests.merging import CONFLICT, OURS, THEIRS, git_merge, prose, repetitive

SEEDS = range(int(os.environ.get("MERGE_SEEDS", "300")))


def merged(path, texts):
    return merge(path, *texts, EditRules(may_retire=lambda _: True))


def check(path, texts, is_valid, tally):
    """See that a pass is valid and git's where git is clean, or that each side of a conflict is its author's."""
    result, by_git = merged(path, texts), git_merge(*texts)
    tally["git stops"] += by_git is None
    tally["git breaks it"] += by_git is not None and not is_valid(by_git)
    if not result.conflicts():
        assert is_valid(result.text())
        assert by_git in (None, result.text())
        tally["merged where git stops"] += by_git is None
        return result.text()
    tally["stops"] += 1
    text = with_markers(result, "upstream")[0]
    for ours, theirs in CONFLICT.findall(text):
        assert f"\n{ours}" in f"\n{texts[1]}"
        assert f"\n{theirs}" in f"\n{texts[2]}"
    assert is_valid(CONFLICT.sub(OURS, text))
    assert is_valid(CONFLICT.sub(THEIRS, text))
    return None


@pytest.mark.slow
@pytest.mark.parametrize("alike", [True, False], ids=["near-duplicates", "distinct"])
@pytest.mark.parametrize("language", documents.LANGUAGES)
def test_markdown_stays_valid_and_each_edit_stays_in_its_sentence(language, alike):
    tally = Counter()
    for seed in SEEDS:
        generator = documents.Markdown(random.Random(seed), language, alike)
        base, ours, theirs = texts = generator.versions()
        if (text := check("a.md", texts, documents.is_markdown, tally)) is None:
            continue
        assert generator.misplaced(text) == [], seed
        was, mine, new, now = (set(documents.LABEL.findall(it)) for it in (base, ours, theirs, text))
        assert len(documents.LABEL.findall(text)) == len(now), seed
        # A sentence that the port wrote in the place of one that upstream deleted goes, with a notice.
        retired = [ours[slice(*at)] for hunk in merged("a.md", texts).hunks for _, _, at in hunk.retired]
        told = set(documents.LABEL.findall(" ".join(retired))) - was
        assert now - told == ((mine & new) | (mine - was) | (new - was)) - told, seed
        written = set(documents.MARK.findall(ours + theirs))
        assert set(documents.MARK.findall(text)) == {mark for mark in written if generator.marks[mark] in now}, seed
        if generator.space:
            assert set(text.split()) <= {*ours.split(), *theirs.split()}, seed
    print(f"Of {len(SEEDS)} cases: {dict(tally)}")
    assert tally["merged where git stops"] > 0


@pytest.mark.slow
@pytest.mark.parametrize(
    ("path", "generate", "is_valid"),
    [
        ("a.json", documents.json_texts, documents.is_json),
        ("a.yaml", documents.yaml_texts, documents.is_yaml),
        ("a.py", documents.python_texts, documents.is_python),
        ("a.sh", documents.shell_texts, documents.is_shell),
    ],
    ids=["json", "yaml", "python", "shell"],
)
def test_data_and_code_merge_as_in_git_and_stay_valid_or_stop(path, generate, is_valid):
    tally = Counter()
    for seed in SEEDS:
        check(path, generate(random.Random(seed)), is_valid, tally)
    print(f"Of {len(SEEDS)} cases: {dict(tally)}")
    assert tally["merged where git stops"] == 0
    assert tally["git breaks it"] > 0
    assert tally["stops"] < tally["git stops"] + len(SEEDS) / 5


@pytest.mark.slow
@settings(max_examples=600)
@given(repetitive() | prose())
def test_where_git_is_clean_the_bytes_are_gits_unless_text_has_moved_or_would_break(texts):
    if (expected := git_merge(*texts)) is not None:
        result = merged("a.md", texts)
        causes = {hunk.conflict for hunk in result.conflicts()}
        assert causes <= {ConflictCause.MOVED, ConflictCause.BROKEN}
        assert causes or result.text() == expected


@given(st.text("ab \n", max_size=20), st.text("ab \n", max_size=20))
def test_a_side_that_changed_nothing_has_no_say(base, other):
    for texts in ((base, base, other), (base, other, base), (base, other, other)):
        result = merged("a.md", texts)
        assert (result.conflicts(), result.text()) == ([], other)


@pytest.mark.slow
@settings(max_examples=600)
@given(prose())
def test_owned_passages_keep_the_ports_words_and_keep_out_no_other_line_and_nothing_unseen(texts):
    base, ours, theirs = texts
    keys = text_keys(base, ours)
    deltas = [{"id": f"d{n}", "reason": "Ours.", "files": A, "on_change": "keep", **it} for n, it in enumerate(keys)]
    merging = Merging(base, theirs, *deltas)
    if merging.conflicts():
        return
    text, shown = merging.ships(), " ".join(change.new for file in merging.merge.files for change in file.kept)
    assert all(word in text for word in re.findall(r"our\d", ours))
    assert all(word in text + shown for word in re.findall(r"their\d", theirs))
    for sentence in count_sentences(base) & count_sentences(ours):
        if not any(sentence in it.get("find", "") + it.get("with", "") for it in keys):
            name = sentence.split()[0]
            lines = [change.old + change.new for file in merging.merge.files for change in file.kept]
            same = re.findall(rf"{name} .*?\.", text) == re.findall(rf"{name} .*?\.", theirs)
            assert same or any(name in line for line in lines)
            assert same or any(sentence in line and line not in ours.split("\n") for line in base.split("\n"))
