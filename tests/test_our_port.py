"""This repository's port, as far as the corpus can show it."""

import hashlib
import json
import re
from itertools import count

from pstack_sync._values.files import File
from tests.ourport import corpus_snapshot, our_spec, render_corpus
from tests.world import PROJECT

LOCK = json.loads((PROJECT / "baselines/lock.json").read_text())


def test_every_file_whose_blob_is_in_the_lock_renders_to_the_locked_hash(corpus):
    locked = {(row["upstream"], row["blob"]): row for row in LOCK["files"] if "upstream" in row}
    rendered = render_corpus(corpus)
    rows = [locked[path, file.blob] for path, file in corpus_snapshot(corpus)[1].files.items()]
    shipped = [row for row in rows if row["class"] != "excluded"]
    assert (len(locked), len(rows), len(shipped)) == (185, 161, 144)
    assert {row["path"]: hashlib.sha256(rendered.files[row["path"]].file.data).hexdigest() for row in shipped} == {
        row["path"]: row["sha256"] for row in shipped
    }


def test_the_lock_is_for_the_committed_deltas_which_have_no_override_or_policy():
    spec = our_spec()
    assert [(it.id, it.digest) for it in spec.deltas] == [(row["id"], row["digest"]) for row in LOCK["deltas"]]
    assert [it.id for it in spec.deltas if it.kind == "override" or it.purpose == "policy"] == []


def test_a_swap_of_every_model_slug_needs_no_change_to_any_delta(corpus):
    numbers = count()
    unseen = ["gemini-9-pro", "grok-7.1-xhigh-fast", "claude-opus-8-5-xhigh", "newcorp-2.0-thinking-max"]

    def swap(file):
        slugs = rb"\b(?:claude|gpt|grok|composer)-[a-z-]*\d[\w.-]*(?:max|high|fast|medium|low)\b"
        return File(re.sub(slugs, lambda _: unseen[next(numbers) % 4].encode(), file.data), file.mode)

    before, after = render_corpus(corpus), render_corpus(corpus, swap)
    assert next(numbers) >= 74
    assert after.findings == before.findings
    for path, item in before.files.items():
        assert after.files[path].file == item.file
        assert [step.hides for step in after.files[path].steps] == [step.hides for step in item.steps]
