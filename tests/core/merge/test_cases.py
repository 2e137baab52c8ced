"""An edit for one case, such as one server, never lands in the text for another. A `/` ends a line."""

import random
from collections import Counter

import pytest

from pstack_sync._core.merge.hunks import ConflictCause
from tests.core.merge.test_texts import APART, BOTH, MOVED, expect, outcome

WIPE, KEEP = "Wipe the old tables after a review.", "Keep all of it for ever."
TABLE = "| Server | Rule |/|---|---|/"
FORMS = [
    "- {}: {}",
    "- **{}.** {}",
    "1. On {}, {}",
    "| {} | {} |",
    "- {}/  - {}",
    "- `{}` - {}",
    "{}:/- {}",
]


def edited(text):
    return text.replace("after a review", "without a review")


def listed(form, *cases):
    return TABLE * form.startswith("|") + "/".join(form.format(*case) for case in cases)


@pytest.mark.parametrize("policy", [False, True], ids=["host", "policy"])
@pytest.mark.parametrize("form", FORMS)
def test_an_edit_does_not_stay_under_another_label(form, policy):
    old, new = listed(form, ("staging", WIPE)), listed(form, ("production", WIPE))
    assert isinstance(outcome(old, edited(old), new, policy=policy), ConflictCause)


@pytest.mark.parametrize("form", FORMS)
def test_an_edit_stays_under_its_label_when_upstream_rewords_the_rule(form):
    old = listed(form, ("staging", WIPE))
    new = old.replace("Wipe the old", "Wipe the stale")
    expect(edited(new), old, edited(old), new)


def test_the_port_may_translate_a_label():
    old, new = f"- Task: {WIPE}", f"- Task: {edited(WIPE)}"
    expect(new.replace("Task", "Agent"), old, old.replace("Task", "Agent"), new)


@pytest.mark.parametrize(
    ("old", "new", "for_host", "for_policy"),
    [
        (f"Go. {WIPE}", f"Staging: go. {WIPE}", None, MOVED),
        (f"{WIPE}/{APART}", f"{APART}/Staging: go. {WIPE}", None, MOVED),
        (
            f"- Staging: go. {WIPE}/{APART}/- Tests: go on.",
            f"- Staging: go./{APART}/- Tests: go on. {WIPE}",
            MOVED,
            MOVED,
        ),
        (f"- {WIPE}/{APART}", f"{APART}//Never do any of what follows://- {WIPE}", None, MOVED),
        (f"A/===//{WIPE}/{APART}//B/===//Go.", f"A/===//{APART}//B/===//Go./{WIPE}", None, MOVED),
        (
            f"- For every one of the servers/  - {WIPE}/{APART}",
            f"- For every one of the servers/{APART}/- {WIPE}",
            MOVED,
            MOVED,
        ),
        (f"Do:/- {WIPE}/- Go./- Run./- Sit.", f"Do:/- Go./- Run./- Sit./- {WIPE}", None, None),
    ],
    ids=["new label", "moved to a label", "other label", "introduction", "underlined heading", "parent", "same list"],
)
def test_a_translation_keeps_its_labels_and_parents_and_a_policy_gains_none(old, new, for_host, for_policy):
    expect(for_host or edited(new), old, edited(old), new)
    expect(for_policy or edited(new), old, edited(old), new, policy=True)


def test_an_edit_does_not_stay_in_a_sentence_that_swapped_a_word_with_another_sentence():
    wipe, keep = "Wipe the tables on {} after a review.", "Keep everything in {} for ever."
    old = f"{wipe.format('staging')}/{keep.format('production')}"
    expect(BOTH, old, edited(old), wipe.format("production"))
    expect(BOTH, old, edited(old), f"{wipe.format('test')}/{keep.format('staging')}")


def test_an_edit_stays_in_a_split_sentence_only_if_the_sentence_has_not_grown():
    old, split = "Wipe the cache and stop only after a review.", "Wipe the cache. Then stop only after a review."
    expect(edited(split), old, edited(old), split)
    expect(BOTH, old, edited(old), split.replace("Then", "In production"))


def test_a_new_parent_in_prose_is_a_question_only_for_a_policy():
    old, new = f"Do:/- Go./- Run./- {WIPE}", f"Do:/- Go.//Never://- Run./- {WIPE}"
    expect(edited(new), old, edited(old), new)
    expect(MOVED, old, edited(old), new, policy=True)


def test_a_new_heading_above_code_is_no_question():
    old, new = f"# A//Go.//```/x/{WIPE}/y/```", f"# A//# B//Go.//```/x/{WIPE}/y/```"
    expect(edited(new), old, edited(old), new)


@pytest.mark.parametrize("form", FORMS)
def test_however_upstream_deals_out_labels_and_rules_a_pass_has_the_edit_under_its_label(form):
    names, rules = ["staging", "production", "test"], [WIPE, KEEP, "Ask whoever owns this machine."]
    old, seen = listed(form, *zip(names, rules, strict=True)), Counter()
    for seed in range(150):
        chance = random.Random(seed)
        cases = list(zip(*[chance.sample(it, 3) for it in (names, rules)], strict=True))[: chance.randint(1, 3)]
        new = listed(form, *cases).replace("old", chance.choice(["old", "stale"]))
        result = outcome(old, edited(old), new, may_retire=False)
        seen[isinstance(result, ConflictCause)] += 1
        assert isinstance(result, ConflictCause) or ("staging", WIPE) in cases, (seed, result)
    assert seen[True] and seen[False]
