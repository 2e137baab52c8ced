"""The merge through real ports, on generated texts and on upstream's real commits."""

import re
import shutil
import tempfile
from collections import Counter
from contextlib import contextmanager
from itertools import pairwise
from pathlib import Path

import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st

from tests.merging import BOTH, COMMON, OURS, THEIRS, git_merge, prose, repetitive, resolve
from tests.world import Port, Repository, git

A = "skills/a.md"


@contextmanager
def diverged(versions):
    """A port that has recorded our side of each path's three texts, with upstream at theirs."""
    with tempfile.TemporaryDirectory() as folder:
        upstream = Repository(Path(folder, "upstream"))
        upstream.commit({f"kit/{path}": texts[0] for path, texts in versions.items()})
        port = Port(Path(folder, "port"), upstream, host="none")
        port.ok("sync-upstream")
        for path, texts in versions.items():
            port.write(f"out/{path}", texts[1])
        port.ok("record", "--reason", "Ours.")
        upstream.commit({f"kit/{path}": texts[2] for path, texts in versions.items()})
        yield port


def shipped(port, path=A):
    return port.out(path).read_bytes().decode()


def sentences(text):
    return {words[0]: words for part in text.split(".") if (words := part.split())}


@pytest.mark.slow
@settings(max_examples=60)
@given(repetitive() | prose(), st.sampled_from(["\n", "\n", "\r\n"]))
def test_where_git_is_clean_the_port_gets_gits_bytes_unless_text_has_moved_or_would_break(texts, newline):
    texts = [text.replace("\n", newline) for text in texts]
    assume((expected := git_merge(*texts)) is not None)
    with diverged({A: texts}) as port:
        if (ran := port.run("update", "--merge")).status:
            assert all(re.match("Text has moved|With the changes", it["message"]) for it in ran.json["findings"])
        else:
            assert shipped(port) == expected
            port.ok("verify-sync")


@pytest.mark.slow
@settings(max_examples=100)
@given(prose(), st.sampled_from([OURS, THEIRS, BOTH]))
def test_upstreams_words_stay_and_ours_keep_to_their_sentences(texts, side):
    with diverged({A: texts}) as port:
        ran = port.run("update", "--merge")
        if ran.status:
            assert {code for code, _ in ran.found} == {"conflict"}
            resolve(port.out(A), side)
            wanted = shipped(port)
            port.ok("update", "--continue")
            assert shipped(port) == wanted
        else:
            same_edits(
                *texts, shipped(port), " ".join(it["detail"] for it in ran.json["notices"] if it["code"] == "retired")
            )
        port.ok("verify-sync")


@pytest.mark.slow
@settings(max_examples=40)
@given(prose())
def test_plain_update_writes_only_what_the_merge_would_and_only_with_the_same_deltas(texts):
    with diverged({A: texts}) as port:
        other, deltas = Port(shutil.copytree(port.root, port.root.with_name("other"))), port.deltas()
        needs_nothing = other.run("update", "--merge").status == 0 and other.deltas() == deltas
        if needs_nothing:
            port.ok("update")
            assert port.tree() == other.tree()
        else:
            port.refuses(1, "update")


def same_edits(base, ours, theirs, result, retired):
    base_words, our_words, their_words, words = (
        set(re.findall(r"\w+", text)) - set(COMMON) for text in (base, ours, theirs, result)
    )
    told = set(re.findall(r"\w+", retired))
    assert words - told == (their_words - (base_words - our_words) | (our_words - base_words)) - told
    for name, sentence in sentences(result).items():
        assert {word for word in sentence if word.startswith("our")} <= set(sentences(ours).get(name, ()))


@pytest.mark.slow
def test_upstreams_real_commits_merge_with_the_undoing_of_the_one_before(corpus):
    """Of three versions of a file in a row, the middle one is the base. Both sides' edits are then real."""
    history = {}
    for block in git(corpus, "log", "--reverse", "--raw", "--no-abbrev", "--no-renames", "--format=").splitlines():
        if block and (path := block.partition("\t")[2]).endswith(".md") and block.split()[3] != "0" * 40:
            history.setdefault(path, []).append(block.split()[3])
    texts = {
        blob: git(corpus, "cat-file", "blob", blob) + "\n" for it in history.values() if len(it) > 2 for blob in it
    }
    steps = [step for blobs in history.values() for step in pairwise(pairwise(blobs))]
    versions = {
        f"skills/{n}.md": (texts[base], texts[ours], texts[theirs])
        for n, ((ours, base), (_, theirs)) in enumerate(steps)
    }
    expected = {path: git_merge(*three) for path, three in versions.items()}
    with diverged(versions) as port:
        ran = port.run("update", "--merge")
        conflicting = {path for _, path in ran.found}
        clean = {path: text for path, text in expected.items() if text is not None}
        assert len(clean) > 50
        assert {path: shipped(port, path) for path in clean} == clean
        assert len(conflicting) < len(versions) - len(clean)
        retired = {path for code, path in ran.noticed if code == "retired"}
        for path in versions.keys() - conflicting - retired:
            base, ours, theirs, result = (
                Counter(re.findall(r"\w+", it)) for it in (*versions[path], shipped(port, path))
            )
            cut_by_both = (base - ours) & (base - theirs)
            assert ours + theirs <= result + base <= ours + theirs + cut_by_both, path
        for path in conflicting:
            resolve(port.out(path), BOTH)
        wanted = {path: shipped(port, path) for path in versions}
        port.ok("update", "--continue")
        assert {path: shipped(port, path) for path in versions} == wanted
        port.ok("verify-sync")
