"""Plain `update`: what it asks and does not, and what its proposals ship."""

import pytest
import yaml

from tests.commands.test_update_merge import MILK, TEXT, UP_BREW, UP_RINSE, UP_TEA, diverge
from tests.world import BREW, RINSE, SAMPLE, delta, git, paste_fixes

WAIT = delta("insert", UP_BREW, after="Boil the", text="Warm the cups.")


@pytest.mark.parametrize(
    ("find", "words", "old", "new", "shipped"),
    [
        ("Steep for 3 minutes", "Brew for 3 minutes", "for 3", "for 5", "Brew for 5 minutes.\n"),
        ("Add milk last", "Stir milk last", "milk last", "milk gently, last", "Stir milk gently, last.\n"),
        ("Pour it. Add", "Serve it. Add", "it. Add", "it slowly. Add", "Serve it slowly. Add milk"),
    ],
    ids=["a number", "words around ours", "spaces"],
)
def test_a_proposal_keeps_both_sides_words(port, find, words, old, new, shipped):
    diverge(port, [delta("replace", UP_BREW, find=find, with_=words)], {UP_BREW: TEXT.replace(old, new)})
    paste_fixes(port, port.refuses(1, "update"))
    port.ok("update")
    assert shipped in port.out(BREW).read_text()


def test_a_proposal_never_hides_a_line_that_upstream_added_inside_a_span(port):
    span = delta("span", UP_BREW, from_="Boil the", to="minutes.", with_="Use the machine.")
    diverge(port, [span], {UP_BREW: TEXT.replace("Steep for 3 minutes.", "Unplug it.\nSteep for an hour.")})
    paste_fixes(port, port.refuses(1, "update"))
    assert port.run("update").status == 1 or "Unplug it." in port.out(BREW).read_text()


def test_where_both_changed_the_same_words_it_proposes_the_merge(port):
    diverge(port, [MILK], {UP_BREW: TEXT.replace("milk", "honey")})
    (question,) = port.refuses(1, "update").json["findings"]
    assert (yaml.safe_load(question["fix"]), "update --merge" in question["fix"]) == (None, True)


def test_a_proposal_keeps_frontmatter_values_as_they_were_typed(port):
    keys = "    set:\n      version: 1.10\n      country: no\n      room: 0123\n"
    port.write(
        "deltas/a.yaml", f"deltas:\n  - id: k\n    kind: frontmatter\n    files: {UP_BREW}\n{keys}    reason: r\n"
    )
    diverge(port, [], {UP_BREW: None, UP_TEA: TEXT})
    assert keys in port.refuses(1, "update").json["findings"][0]["fix"]


def test_a_placeholder_of_a_proposal_is_a_finding(port):
    diverge(port, [], {UP_RINSE: "Plan with TodoWrite.\nDraw with GenerateImage.\n"})
    paste_fixes(port, port.refuses(1, "update"))
    assert [code for code, _ in port.refuses(1, "update").found] == ["placeholder"] * 4


@pytest.mark.parametrize(
    ("declared", "text"),
    [
        (delta("replace", UP_BREW, find="milk", with_="cream"), "Pour it.\n\nNever store milk in the pot.\n"),
        (delta("replace", UP_BREW, find="milk", with_="cream"), TEXT.replace("milk", "buttermilk")),
        (WAIT, TEXT.replace("Steep", "Warm the cups.\nSteep")),
        (delta("replace", UP_BREW, find="Add milk", with_="Add milk or tea"), TEXT.replace("milk", "milk or tea")),
        (delta("replace", UP_BREW, regex=r"\n", with_=r"\r\n"), TEXT.replace("\n", "\r\n")),
        (
            delta("replace", UP_BREW, find="the water.", with_="the water.\n\nOur cups are cold."),
            TEXT.replace("water.", "water. Stay near."),
        ),
    ],
    ids=["another sentence", "inside a word", "our line", "our words", "our endings", "inside our insert"],
)
def test_a_delta_that_fits_and_has_lost_its_meaning_is_a_question(port, declared, text):
    diverge(port, [declared], {UP_BREW: text})
    (question,) = port.refuses(1, "update").json["findings"]
    assert (question["code"], question["path"], f"--accept {declared['id']}" in question["message"]) == (
        "stale-delta",
        BREW,
        True,
    )
    port.ok("update", "--accept", declared["id"])


def test_a_file_that_leaves_a_rules_glob_is_a_question(port):
    port.advance({"kit/skills/brew/notes.md": "More milk.\n"})
    diverge(port, [delta("replace", "kit/skills/brew/*", find="milk", with_="cream")], {UP_BREW: None, UP_TEA: TEXT})
    paste_fixes(port, port.refuses(1, "update"))
    port.ok("update")
    assert "Add cream" in port.out("skills/tea/SKILL.md").read_text()


def test_one_cause_is_one_question(port):
    waiting = delta("replace", UP_BREW, id="waiting", find="cream", with_="oat cream")
    folder = {f"kit/guides/{name}.md": name for name in ("a", "b", "more/c")}
    diverge(port, [MILK, waiting], {UP_BREW: TEXT.replace("last", "first"), **folder})
    assert [(it["code"], it["delta"]) for it in port.refuses(1, "update").json["findings"]] == [
        ("stale-delta", MILK["id"]),
        ("unmapped", None),
    ]


def test_a_baseline_whose_text_only_moved_is_no_question(port):
    diverge(port, [delta("span", "**/*.md", heading="Serve", with_="")], {UP_BREW: None, UP_TEA: TEXT})
    port.ok("update")
    port.ok("verify-sync")


@pytest.mark.parametrize("merge", [[], ["--merge"]])
def test_a_reference_that_the_update_breaks_is_named(port, merge):
    port.advance({UP_RINSE: "See [the tea](../brew/SKILL.md), and [nothing](absent.md).\n"})
    diverge(port, [], {UP_BREW: None, UP_TEA: TEXT})
    (notice,) = [it for it in port.ok("update", *merge).json["notices"] if it["code"] == "reference"]
    assert (notice["path"], notice["line"], "../brew/SKILL.md" in notice["message"]) == (RINSE, 1, True)


@pytest.mark.parametrize("merge", [[], ["--merge"]])
def test_the_pin_goes_back_only_to_a_named_commit(synced, tmp_path, merge):
    old = synced.upstream.head
    git(tmp_path, "clone", "-q", synced.upstream.path, "stale")
    synced.upstream.commit({UP_RINSE: "Newer.\n"})
    synced.ok("update")
    assert "behind the pin" in synced.refuses(2, "update", *merge, "--upstream", tmp_path / "stale").err
    git(synced.upstream.path, "branch", "stable", old)
    synced.configure(rev=synced.upstream.head, track="stable")
    assert "behind the pin" in synced.refuses(2, "update", *merge).err
    synced.ok("update", old, *merge)
    assert synced.out(RINSE).read_text() == SAMPLE[UP_RINSE]


def test_a_clones_remote_branch_is_a_rev_and_a_tag_does_not_hide_the_tracked_branch(synced, tmp_path):
    git(synced.upstream.path, "tag", "main", synced.upstream.head)
    git(tmp_path, "clone", "-q", synced.upstream.path, "clone")
    new = synced.upstream.commit({UP_RINSE: "Newer.\n"})
    git(tmp_path / "clone", "fetch", "-q")
    assert synced.refuses(0, "update", "origin/main", "--upstream", tmp_path / "clone", "--dry-run").json["to"] == new
    synced.configure(track="main")
    assert synced.ok("update").json["to"] == new
