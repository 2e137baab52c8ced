"""What an update says and asks about the rules and upstream's new text."""

import pytest

from tests.commands.test_update_merge import TEXT, UP_BREW, UP_RINSE, diverge, said
from tests.merging import BOTH, OURS, THEIRS, resolve
from tests.world import BREW, RINSE, delta, tree_of

WAYS = pytest.mark.parametrize("way", [[], ["--merge"]], ids=["plain", "merge"])
RULE = delta("replace", "**/*.md", id="cream", find="milk", with_="cream")
UNREVIEWED = RULE | {"reason": "REVIEW: Learnt."}
NEW = {UP_RINSE: "Wash the milk jug.\n", "kit/skills/new.md": "Buy milk.\n"}


@WAYS
def test_a_reviewed_rule_shows_each_new_line_before_and_after(port, way):
    diverge(port, [RULE], NEW | {UP_BREW: TEXT.replace("Pour it", "Serve it")})
    assert [(it["path"], it["delta"], it["detail"]) for it in said(port.ok("update", *way), "new-hit")] == [
        (RINSE, "cream", "- Wash the milk jug.\n+ Wash the cream jug."),
        ("skills/new.md", "cream", "- Buy milk.\n+ Buy cream."),
    ]


@WAYS
def test_an_unreviewed_rule_is_one_finding_with_its_lines(port, way):
    diverge(port, [UNREVIEWED], NEW)
    (finding,) = port.refuses(1, "update", *way, "--dry-run").json["findings"]
    assert (finding["code"], finding["delta"], finding["declared"]) == ("new-hit", "cream", "deltas/10-test.yaml:2")
    assert all(line in finding["detail"] for line in ("+ Wash the cream jug.", "skills/new.md:", "- Buy milk."))
    port.ok("update", *way, "--accept", "cream")
    assert port.out("skills/new.md").read_text() == "Buy cream.\n"


@pytest.mark.parametrize(
    ("declared", "options", "shipped"),
    [
        (UNREVIEWED, ["--accept", "cream"], "Buy cream.\n"),
        (RULE, [], "Buy cream.\n"),
        (UNREVIEWED | {"files": "kit/skills/brew/*"}, [], "Buy milk.\n"),
    ],
    ids=["accepted", "reviewed", "narrowed"],
)
def test_a_new_hit_in_an_open_merge_has_three_answers(port, declared, options, shipped):
    diverge(port, [UNREVIEWED], NEW)
    assert port.run("update", "--merge").found == port.refuses(1, "update", "--continue").found
    port.declare(declared)
    port.ok("update", "--continue", *options)
    assert port.out("skills/new.md").read_text() == shipped
    port.ok("verify-sync")


def test_a_new_hit_that_the_maintainer_has_undone_in_the_text_is_answered(port):
    diverge(port, [UNREVIEWED], {"kit/skills/new.md": "Buy milk.\n"})
    port.run("update", "--merge")
    port.edit("skills/new.md", "cream", "milk")
    port.ok("update", "--continue", "--reason", "Real milk.")
    assert port.out("skills/new.md").read_text() == "Buy milk.\n"


def test_a_corrected_rule_that_takes_a_named_deltas_anchor_does_not_retire_that_delta(port):
    oat = delta("replace", UP_BREW, id="oat", find="cream", with_="oat cream", purpose="policy")
    diverge(port, [UNREVIEWED, oat], NEW)
    port.run("update", "--merge")
    port.declare(RULE | {"with": "butter"}, oat)
    assert port.run("update", "--continue").found == [("stale-delta", BREW)]


def test_a_rule_with_a_count_asks_about_a_new_match(port):
    diverge(port, [RULE | {"count": 1}], NEW)
    assert port.run("update", "--merge").found == [("new-hit", RINSE)]
    port.ok("update", "--continue", "--accept", "cream")
    assert port.deltas() == [RULE | {"count": 3}]


def test_a_corrected_count_answers_it_too_and_a_delta_that_needs_the_rules_words_is_still_merged(port):
    oat = delta("replace", UP_BREW, id="oat", find="Add cream last", with_="Stir cream last")
    diverge(port, [RULE | {"count": 1}, oat], NEW | {UP_BREW: TEXT.replace("last", "first")})
    port.declare(RULE | {"count": 3}, oat)
    port.ok("update", "--merge")
    assert "Stir cream first." in port.out(BREW).read_text()


def test_a_rule_that_an_override_voids_does_not_change_new_text_unseen(port):
    port.advance({UP_RINSE: "Milk, or more milk.\n"})
    port.write("deltas/files/mine.md", TEXT.replace("milk", "cream").replace("Boil", "Heat"))
    diverge(port, [UNREVIEWED, delta("override", UP_BREW, from_="files/mine.md")], {UP_BREW: f"{TEXT}\nBuy milk.\n"})
    assert port.run("update", "--merge").found == [("new-hit", BREW)]


@WAYS
def test_a_hit_that_upstream_rewords_away_is_shown(port, way):
    port.advance({UP_RINSE: "More milk.\n"})
    diverge(port, [UNREVIEWED], {UP_BREW: TEXT.replace("milk", "honey")})
    (notice,) = said(port.ok("update", *way), "retired")
    assert (notice["path"], notice["detail"]) == (BREW, "- Pour it. Add cream last.\n+ Pour it. Add honey last.")


@pytest.mark.parametrize(("side", "word", "deltas"), [(OURS, "cream", 2), (THEIRS, "honey", 1)], ids=["ours", "theirs"])
def test_a_lost_hit_of_a_policy_rule_is_a_conflict(port, side, word, deltas):
    port.advance({UP_RINSE: "More milk.\n"})
    diverge(port, [RULE | {"purpose": "policy"}], {UP_BREW: TEXT.replace("milk", "honey")})
    assert port.refuses(1, "update").found == [("stale-delta", BREW)]
    assert port.run("update", "--merge").found == [("conflict", BREW)]
    resolve(port.out(BREW), side)
    port.ok("update", "--continue")
    assert port.out(BREW).read_text() == TEXT.replace("milk", word)
    assert [it["purpose"] for it in port.deltas()] == ["policy"] * deltas
    port.ok("verify-sync")


@WAYS
@pytest.mark.parametrize(
    "declared",
    [
        delta("frontmatter", "**/SKILL.md", set={"description": "Ours."}),
        delta("frontmatter", "**/SKILL.md", remove=["description"]),
        delta("replace", UP_BREW, regex="description: .*", with_="description: Ours."),
        delta("exclude", UP_BREW),
    ],
    ids=["a value that is set", "a removed key", "a pattern", "an exclusion"],
)
def test_new_words_that_a_delta_swallows_are_shown(port, declared, way):
    diverge(port, [declared], {UP_BREW: TEXT.replace("Brew tea.", "Brew tea. Never coffee.")})
    assert any("Never coffee." in (it["detail"] or "") for it in port.ok("update", *way).json["notices"])


def test_new_words_that_a_resolution_keeps_out_are_shown(port):
    diverge(port, [RULE | {"files": UP_BREW}], {UP_BREW: TEXT.replace("milk", "honey")})
    port.run("update", "--merge")
    resolve(port.out(BREW), OURS)
    (notice,) = said(port.ok("update", "--continue"), "new-hit")
    assert (notice["line"], notice["detail"]) == (13, "- Pour it. Add honey last.\n+ Pour it. Add cream last.")


@WAYS
def test_a_rule_that_would_break_the_new_text_is_a_question(port, way):
    rule = delta("insert", "**/SKILL.md", id="model", after="name:", text="model: small")
    diverge(port, [rule], {UP_BREW: TEXT.replace("---\n\n", "model: large\n---\n\n")})
    (finding,) = port.refuses(1, "update", *way, "--dry-run").json["findings"]
    assert (finding["path"], "has frontmatter that has model twice" in finding["message"]) == (BREW, True)
    port.refuses(0, "update", *way, "--accept", BREW, "--dry-run")
    port.run("update", "--merge")
    port.edit(BREW, "model: large\n", "")
    port.ok("update", "--continue", "--reason", "One model.")


def test_a_resolution_that_breaks_the_file_ships_with_a_notice(port):
    diverge(port, [delta("frontmatter", UP_BREW, set={"name": "tea"})], {UP_BREW: TEXT.replace("brew", "pot")})
    port.run("update", "--merge")
    resolve(port.out(BREW), BOTH)
    assert ("conflict", BREW) in port.ok("update", "--continue").noticed


def test_a_pattern_is_kept_and_takes_upstreams_new_match(port):
    pattern = delta("replace", UP_BREW, regex=r"\d+ minutes", with_="a while")
    diverge(port, [pattern], {UP_BREW: f"{TEXT}Wait 9 minutes.\n"})
    port.ok("update", "--merge")
    assert (port.deltas(), port.out(BREW).read_text()[-14:]) == ([pattern], "Wait a while.\n")


def test_a_pattern_that_the_merge_must_narrow_and_a_retired_allowance_are_saved(port):
    port.advance({UP_RINSE: "Made by Cursor.\n"})
    port.declare(name="20-allow", allow=[{"files": RINSE, "text": "Cursor", "reason": "Credit, as agreed."}])
    pattern = delta("replace", UP_BREW, regex=r"\d+ minutes", with_="a while", count=1)
    diverge(port, [pattern], {UP_BREW: f"{TEXT}Wait 9 minutes.\n", UP_RINSE: "Made by us.\n"})
    before = tree_of(port.root / "deltas")
    (notice,) = said(port.ok("update", "--merge"), "saved")
    assert tree_of(port.root / notice["path"] / "deltas") == {
        name: before[name] for name in before if name != "port.yaml"
    }
