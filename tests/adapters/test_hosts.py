"""The built-in rules, on labelled lines and on upstream's real text."""

from collections import Counter

import pytest

from pstack_sync._adapters.declarations.hosts import host_rules
from pstack_sync._core.piisms import hits
from tests.world import CORPUS, cli

LABELLED = CORPUS.parents[1] / "piisms.tsv"


def flagged(text):
    return [hit.rule.id for hit in hits(text, host_rules("pi"))]


def test_every_labelled_line_is_judged_rightly():
    if not LABELLED.exists():
        pytest.skip("the labelled lines are not at ../shared/piisms.tsv")
    rows = [line.split("\t")[:2] for line in LABELLED.read_text().splitlines() if line.startswith(("flag\t", "pass\t"))]
    assert {label for label, _ in rows} == {"flag", "pass"}
    assert [text for label, text in rows if bool(flagged(text)) != (label == "flag")] == []


@pytest.mark.parametrize(
    "slug", ["claude-zephyr-9-2", "gpt-7.1-nova", "gemini-5-ultra-preview", "newcorp-2.0-xhigh-fast", "kimi-k9"]
)
def test_a_slug_that_nobody_has_seen_is_caught(slug):
    assert flagged(f"Default to {slug}.") == ["model-slug"]
    assert flagged(f"Default to some-provider/{slug}.") == []


@pytest.mark.parametrize(
    "text",
    [
        "after: page.endCursor ?? cursor",
        "a { cursor: pointer }",
        "A precursor, at the cursor location.",
        "readonly name: string;",
        "See /tmp/arena-1, /automate-me and loop-on-ci.",
        'import x from "@cursor-skill/tools";',
        "Read the task, then write it up.",
    ],
)
def test_a_look_alike_is_left_alone(text):
    assert flagged(text) == []


def test_every_family_is_found_in_upstreams_text(corpus):
    found = Counter(it["rule"] for it in cli("check-piisms", corpus, "--format", "json").json["findings"])
    least = {"model-slug": 74, "cloud-agent": 15, "product-name": 24, "file-tool": 15, "readonly": 8, "task-tool": 18}
    least |= {"subagent-type": 18, "cursor-path": 30, "create-skill": 18, "agent-type": 12, "rule-file": 12}
    least |= {"transcripts": 10, "model-alias": 12, "question-tool": 8, "slash-command": 8, "background-flag": 3}
    assert {rule: found[rule] for rule in least if found[rule] < least[rule]} == {}
