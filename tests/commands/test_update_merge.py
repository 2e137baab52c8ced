"""What a merge settles by itself."""

import pytest

from tests.world import BREW, RINSE, SAMPLE, SCRIPT, delta, tree_of

UP_BREW, UP_RINSE, UP_TEA = f"kit/{BREW}", f"kit/{RINSE}", "kit/skills/tea/SKILL.md"
TEXT = SAMPLE[UP_BREW]
MILK = delta("replace", UP_BREW, find="Add milk last", with_="Add cream last", count=1)


def diverge(port, deltas, files, **sections):
    port.declare(*deltas, **sections)
    port.sync()
    return port.upstream.commit(files)


def merge(port):
    ran = port.ok("update", "--merge")
    port.ok("verify-sync")
    port.sync("--locked")
    return ran


def said(ran, code):
    return [notice for notice in ran.json["notices"] if notice["code"] == code]


@pytest.mark.parametrize(
    ("declared", "old", "new", "shipped"),
    [
        (
            delta("replace", UP_BREW, find="Add milk last.", with_="Add milk first."),
            "Add milk",
            "Stir milk",
            "Stir milk first.",
        ),
        (
            delta("replace", UP_BREW, find="water", with_="rain", count=1),
            "Pour it",
            "Pour water",
            "the rain.\nSteep for 3 minutes.\n\n## Serve\n\nPour water.",
        ),
        (
            delta("insert", UP_BREW, after="Boil the", text="Wait."),
            "Boil the",
            "Heat the",
            "Heat the water.\nWait.\nSteep",
        ),
        (
            delta("span", UP_BREW, from_="Pour it", to="last.", with_="Pour it. Add no milk."),
            "Pour it.",
            "Serve it.",
            "Serve it. Add no milk.\n",
        ),
        (
            delta("span", UP_BREW, heading="Serve", with_="## Drink\n\nPour it. Add milk last."),
            "milk",
            "honey",
            "## Drink\n\nPour it. Add honey last.\n",
        ),
        (
            delta("frontmatter", UP_BREW, set={"name": "tea"}),
            "Brew tea.",
            "Make tea.",
            "name: tea\ndescription: Make tea.\n",
        ),
        (
            delta("override", UP_BREW, from_="files/mine.md"),
            "3 minutes",
            "5 minutes",
            "Boil the rain.\nSteep for 5 minutes.",
        ),
    ],
    ids=["replace", "a new use of the anchor", "insert", "span", "section", "frontmatter", "override"],
)
def test_each_kind_keeps_both_sides_words_and_its_own_id_and_reason(port, declared, old, new, shipped):
    port.write("deltas/files/mine.md", TEXT.replace("water", "rain"))
    rev = diverge(port, [declared | {"purpose": "host"}], {UP_BREW: TEXT.replace(old, new)})
    ran = merge(port)
    assert shipped in port.out(BREW).read_text()
    assert [(it["id"], it["reason"], it["purpose"]) for it in port.deltas()] == [(declared["id"], "A test.", "host")]
    assert rev in (port.root / "deltas/port.yaml").read_text()
    assert [it["path"] for it in said(ran, "merged")] == [BREW] * (declared["kind"] != "frontmatter")


@pytest.mark.parametrize("saved", [str, lambda text: "\ufeff" + text.replace("\n", "\r\n")], ids=["plain", "windows"])
@pytest.mark.parametrize(
    "layout",
    [
        "deltas:\n  # Why.\n  - id: cream  # Ours.\n    kind: replace\n    files: {path}\n    find: 'Add milk last'\n"
        "    with: 'Add milk first'\n\n    reason: >\n      We like\n      it so.\n# The end.\n",
        "deltas: [{{id: cream, kind: replace, files: [{path}], find: 'Add milk last',\n"
        "          with: 'Add milk first', reason: r}}]  # Flow.\n",
    ],
    ids=["block", "flow"],
)
def test_only_the_values_that_must_change_do(port, layout, saved):
    port.write("deltas/a.yaml", saved(layout.format(path=UP_BREW)))
    port.sync()
    port.upstream.commit({UP_BREW: None, UP_TEA: TEXT.replace("Add", "Stir")})
    merge(port)
    assert "Stir milk first." in port.out("skills/tea/SKILL.md").read_text()
    expected = layout.format(path=UP_TEA).replace("'Add milk last'", "milk last.")
    assert (port.root / "deltas/a.yaml").read_bytes().decode() == saved(
        expected.replace("'Add milk first'", "milk first.")
    )


def test_what_a_rule_translates_is_no_conflict(port):
    rule = delta("replace", "**/*.md", id="time", regex=r"\d+ minutes", with_="a while")
    named = delta("replace", UP_BREW, find="for a while", with_="for a good while")
    diverge(port, [rule, named], {UP_BREW: TEXT.replace("3 min", "5 min"), UP_RINSE: "Soak for 9 minutes.\n"})
    merge(port)
    assert port.deltas() == [rule, named]
    assert port.out(RINSE).read_text() == "Soak for a while.\n"


@pytest.mark.parametrize(
    ("declared", "files"),
    [
        (MILK | {"purpose": "policy"}, {UP_BREW: TEXT.replace("milk", "cream")}),
        (delta("insert", UP_BREW, after="Boil", text="Wait."), {UP_BREW: TEXT.replace("Steep", "Wait.\nSteep")}),
        (delta("replace", "**", find="milk", with_="cream"), {UP_BREW: TEXT.replace("milk", "honey")}),
        (MILK, {UP_BREW: TEXT.replace(" Add milk last.", "")}),
        (MILK, {UP_BREW: None}),
        (delta("exclude", f"kit/{SCRIPT}"), {f"kit/{SCRIPT}": None}),
        (delta("chmod", UP_BREW, executable=True), {UP_BREW: (TEXT, "100755")}),
        (delta("replace", UP_BREW, regex=r"\n", with_=r"\r\n"), {UP_BREW: TEXT.replace("\n", "\r\n")}),
        (delta("replace", UP_BREW, regex=r"\A", with_="\ufeff"), {UP_BREW: f"\ufeff{TEXT}"}),
    ],
    ids=["same words", "same line", "rule", "passage", "file", "exclusion", "mode", "endings", "bom"],
)
def test_a_delta_with_no_work_left_is_retired_and_a_copy_is_kept(port, declared, files):
    diverge(port, [declared], files)
    topic = (port.root / "deltas/10-test.yaml").read_bytes()
    ran = merge(port)
    assert port.deltas() == []
    assert tree_of(port.out()) == tree_of(port.root / "vendor/upstream/kit")
    assert {(it["delta"], bool(it["detail"])) for it in said(ran, "retired")} == {(declared["id"], True)}
    assert (port.root / ".pstack-sync/saved/1/deltas/10-test.yaml").read_bytes() == topic


@pytest.mark.parametrize("text", [None, TEXT.replace(" Add milk last.", "")], ids=["file", "passage"])
@pytest.mark.parametrize("keys", [{"purpose": "policy"}, {"reason": "REVIEW: Adopted."}], ids=["policy", "unreviewed"])
def test_an_edit_that_may_still_matter_is_a_conflict_when_its_text_is_deleted(port, keys, text):
    diverge(port, [MILK | keys], {UP_BREW: text})
    assert port.run("update", "--merge").found == [("conflict", BREW)]
    assert "Add cream last." in port.out(BREW).read_text()


def test_a_delta_leaves_only_the_file_that_lost_its_text(port):
    both = delta("replace", [UP_BREW, UP_RINSE], find="water", with_="rain", count=2)
    diverge(port, [both], {UP_RINSE: None})
    merge(port)
    assert port.deltas() == [both | {"files": [UP_BREW], "count": 1}]


def test_an_allowance_follows_its_file_and_goes_with_its_text(port):
    port.advance({"kit/skills/a.md": "Made by Cursor, with thanks.\n", "kit/skills/b.md": "For Cursor.\n"})
    allow = [{"files": f"skills/{name}.md", "text": "Cursor", "reason": "Credit."} for name in "ab"]
    moved = {"kit/skills/a.md": None, "kit/skills/c.md": "Made by Cursor, with thanks.\n", "kit/skills/b.md": "Ours.\n"}
    diverge(port, [], moved, allow=allow)
    assert [it["path"] for it in said(merge(port), "retired")] == ["skills/b.md"]
    assert (port.root / "deltas/10-test.yaml").read_text().count("files:") == 1
    port.ok("check-piisms")


def test_edits_follow_a_file_out_of_a_rules_glob(port):
    rule = delta("replace", "kit/skills/brew/*", find="milk", with_="cream")
    diverge(port, [rule], {UP_BREW: None, UP_TEA: TEXT})
    (notice,) = said(merge(port), "moved")
    assert (notice["path"], rule["id"] in notice["message"]) == ("skills/tea/SKILL.md", True)
    assert port.out("skills/tea/SKILL.md").read_text() == TEXT.replace("milk", "cream")


def test_a_dry_run_shows_the_words_and_writes_nothing(port):
    diverge(port, [MILK], {UP_BREW: TEXT.replace("3 minutes", "5 minutes")})
    assert port.refuses(0, "update", "--merge", "--dry-run").json["words"] == [
        {"path": BREW, "lines": ["Steep for [-3-]{+5+} minutes."]}
    ]
    assert "[-3-]{+5+}" in port.text("update", "--merge", "--dry-run", "--format", "md").out
    port.upstream.commit({UP_BREW: TEXT.replace("milk", "honey")})
    assert port.refuses(1, "update", "--merge", "--dry-run").found == [("conflict", BREW)]
    port.ok("verify-sync")


def test_a_hand_edit_stops_a_merge_before_it_opens(port):
    diverge(port, [MILK], {UP_BREW: TEXT.replace("milk", "honey")})
    port.append(RINSE)
    assert port.refuses(1, "update", "--merge").found == [("edited", RINSE)]
    assert "No merge is open" in port.refuses(2, "update", "--abort").err
