import json
import shlex
import shutil

import pytest
import yaml

from tests.ourport import corpus_port
from tests.world import BREW, RINSE, SAMPLE, SCRIPT, Port, cli, delta, git, paste_fixes, tree_of

UP_BREW, UP_RINSE = f"kit/{BREW}", f"kit/{RINSE}"
MILK = delta("replace", UP_BREW, find="Add milk last", with_="Add cream last", count=1)


def reworded(port, old, new):
    return port.upstream.commit({UP_BREW: SAMPLE[UP_BREW].replace(old, new)})


def with_deltas(port, *deltas, **sections):
    port.declare(*deltas, **sections)
    port.sync()
    return port


def test_a_clean_update_changes_only_the_rev_in_port_yaml(synced):
    old = synced.upstream.head
    text = f"\ufeff# Was {old}\r\nformat: 1\r\nupstream: {{url: '{synced.upstream.path}', rev: '%s',   paths: [kit]}}"
    text += " # Mine\r\noutput: out\r\nmount: {kit/skills: skills}"
    synced.write("deltas/port.yaml", text % old)
    synced.upstream.commit({"elsewhere.txt": "Not ours.\n"}, "Elsewhere")
    new = synced.upstream.commit({UP_RINSE: "Rinse twice.\n"}, "Rinse twice")
    assert synced.refuses(0, "update", "--dry-run").json["to"] == new
    assert synced.ok("update").json["commits"] == [{"id": new, "subject": "Rinse twice"}]
    assert (synced.root / "deltas/port.yaml").read_bytes() == (text % new).encode()
    assert synced.out(RINSE).read_text() == "Rinse twice.\n"
    synced.ok("verify-sync")


def test_it_follows_track_or_takes_a_tag_a_branch_or_a_short_id(synced):
    first, second = (synced.upstream.commit({UP_RINSE: text}) for text in ("One.\n", "Two.\n"))
    git(synced.upstream.path, "branch", "stable", first)
    git(synced.upstream.path, "tag", "-a", "-m", "Two", "v2", second)
    synced.configure(track="stable")
    assert [synced.ok("update", *rev).json["to"] for rev in ([], ["v2"], [first[:8]], ["main"])] == [first, second] * 2
    assert "has no v9" in synced.refuses(2, "update", "v9").err


def test_it_says_when_two_commits_hold_the_same_content(synced):
    synced.upstream.commit({"elsewhere.txt": "Changed.\n"})
    assert "hold the same content" in synced.text("update").out
    assert "already" in synced.text("update").out


def test_it_lists_each_file_and_notices_excluded_ones(port):
    with_deltas(port, delta("exclude", "**/*.sh"))
    moved = SAMPLE[UP_BREW].replace("3", "5")
    port.upstream.commit(
        {UP_BREW: None, "kit/skills/tea/SKILL.md": moved, UP_RINSE: None, f"kit/{SCRIPT}": "x", "kit/skills/n.md": "N"}
    )
    ran = port.ok("update")
    assert [(it["action"], it["upstream"], it["from"], it["class"]) for it in ran.json["upstream_files"]] == [
        ("added", "kit/skills/n.md", None, "identical"),
        ("removed", UP_RINSE, None, "identical"),
        ("changed", f"kit/{SCRIPT}", None, "excluded"),
        ("moved", "kit/skills/tea/SKILL.md", UP_BREW, "identical"),
    ]
    assert [it["status"] for it in ran.json["upstream_files"]] == ["identical", "removed", "excluded", "identical"]
    assert ran.json["notices"][0]["detail"] == "[-#!/bin/sh¶echo rinsed-]{+x+}"
    assert ran.noticed == [("excluded-changed", f"kit/{SCRIPT}")]


def test_a_lost_anchor_shows_three_texts_and_its_fix_keeps_both_edits(port):
    with_deltas(port, MILK | {"with": "Stir milk last"})
    new = reworded(port, "milk last", "milk first")
    ran = port.refuses(1, "update")
    (question,) = ran.json["findings"]
    assert question["detail"].splitlines()[:3] == [
        "old upstream: Pour it. Add milk last.",
        "new upstream: Pour it. Add milk first.",
        "port today  : Pour it. Stir milk last.",
    ]
    assert f"pstack-sync update {new}" in port.text("update").out
    paste_fixes(port, ran)
    port.upstream.commit({UP_BREW: "Later still.\n"})
    port.ok(*shlex.split(ran.json["rerun"])[1:])
    assert "Stir milk first." in port.out(BREW).read_text()


@pytest.mark.parametrize(
    ("declared", "old", "new", "shipped"),
    [
        (MILK, "3 minutes.", "3 minutes. Add milk last, if any.", "if any.\n\n## Serve\n\nPour it. Add cream last."),
        (
            delta("insert", UP_BREW, after="Boil the", text="Wait."),
            "Boil the",
            "Heat the",
            "Heat the water.\nWait.\n",
        ),
        (
            delta("span", UP_BREW, from_="Pour it", to="last.", with_="Pour it. Add no milk."),
            "Pour it",
            "Serve it",
            "Serve it. Add no milk.\n",
        ),
        (
            delta("replace", [UP_BREW, UP_RINSE], find="water", with_="rain", count=2),
            "Pour it",
            "Pour water",
            "the rain.\nSteep for 3 minutes.\n\n## Serve\n\nPour water.",
        ),
        (
            delta("replace", [UP_BREW, UP_RINSE], find="water", with_="rain", count=2),
            "Boil the water.\n",
            "",
            "# Brew\n\nSteep",
        ),
        (MILK, "milk", "cream", "Add cream last."),
    ],
    ids=["anchor twice", "insert", "span", "one more hit", "text gone from one file", "upstream agrees"],
)
def test_pasting_the_proposed_fix_answers_the_question(port, declared, old, new, shipped):
    with_deltas(port, declared)
    reworded(port, old, new)
    ran = port.refuses(1, "update")
    assert {path for _, path in ran.found} == {BREW}
    paste_fixes(port, ran)
    port.ok(
        "update",
        *[word for it in port.run("update", "--dry-run").json["findings"] for word in ("--accept", it["delta"])],
    )
    assert shipped in port.out(BREW).read_text()


def test_a_moved_file_is_proposed_under_its_new_path(port):
    with_deltas(port, MILK, delta("frontmatter", UP_BREW, set={"version": 2}))
    port.upstream.commit(
        {UP_BREW: None, "kit/skills/tea/SKILL.md": SAMPLE[UP_BREW], UP_RINSE: None, "kit/new/r.md": SAMPLE[UP_RINSE]}
    )
    replace, header, unmapped = [yaml.safe_load(it["fix"]) for it in port.refuses(1, "update").json["findings"]]
    assert replace == [MILK | {"files": "kit/skills/tea/SKILL.md"}]
    assert header == [delta("frontmatter", "kit/skills/tea/SKILL.md", set={"version": 2})]
    assert unmapped == {"kit/new/r.md": RINSE}


def test_a_changed_baseline_shows_what_would_be_hidden(port):
    port.write("deltas/files/mine.md", "Mine.\n")
    with_deltas(port, delta("override", UP_BREW, from_="files/mine.md"))
    reworded(port, "Pour it.", "Mind the steam.")
    (question,) = port.refuses(1, "update").json["findings"]
    assert question["code"] == "stale-baseline"
    assert "Mind the steam." in question["detail"]
    assert "--accept a-override" in port.text("update", "--format", "md").out
    port.ok("update", "--accept", "a-override")


@pytest.mark.parametrize("has_output", [True, False])
def test_only_new_cursor_text_is_a_question(port, has_output):
    port.advance(
        {UP_RINSE: "Use AskQuestion.\n", "kit/skills/a.md": "Restart Cursor now.\n", "kit/skills/b.md": "By Cursor.\n"}
    )
    with_deltas(port, allow=[{"files": "skills/b.md", "text": "By Cursor", "reason": "Credit."}])
    if not has_output:
        shutil.rmtree(port.out())
        shutil.rmtree(port.root / "vendor")
    port.upstream.commit(
        {
            UP_RINSE: "Then AskQuestion again.\n\nUse AskQuestion.\n",
            "kit/skills/a.md": None,
            "kit/skills/moved.md": "Restart Cursor now.\n",
            "kit/skills/b.md": "By us.\n",
        }
    )
    findings = port.refuses(1, "update").json["findings"]
    assert [(it["code"], it["path"], it["line"]) for it in findings] == [
        ("stale-allow", "skills/b.md", None),
        ("piism", RINSE, 1),
    ]
    assert yaml.safe_load(findings[1]["fix"])[0]["find"] == "AskQuestion"


def test_new_vocabulary_is_noticed_once_and_known_words_are_not(port):
    port.advance({UP_RINSE: "Run /old with the OldTool in .old/ now.\n"})
    with_deltas(port, delta("replace", "**", regex="MendTool|Run", with_="Use"))
    port.upstream.commit(
        {
            UP_RINSE: "---\nname: rinse\nglobs: x\n---\nRun /old, /brew, /compact and /teleport. "
            "Use OldTool, MendTool and FoldSpace with "
            "`warp_factor: 9`, in .old/ and ~/.nebula/x, at api.nebula.dev. FoldSpace again, in a/b and x.md.\n"
        }
    )
    notices = [
        it["message"].split(". If")[0] for it in port.ok("update").json["notices"] if it["code"] == "new-vocabulary"
    ]
    assert sorted(notices) == [
        ".nebula is a new dot-folder",
        "/teleport is a new slash command",
        "FoldSpace is a new tool-like name",
        "api.nebula.dev is a new host",
        "globs is a new frontmatter key",
        "warp_factor is a new tool parameter",
    ]


def test_a_plugin_that_the_old_pin_lacks_can_join_and_its_text_is_new(port):
    port.advance({"kit/.cursor-plugin/plugin.json": '{"version": "1"}'})
    port.write("deltas/files/v", "{{ versions.kit }}")
    template = delta("add", path="v", from_="files/v", template=True)
    with_deltas(port, delta("exclude", "*/.*/**"), template)
    port.upstream.commit(
        {"more/skills/a.md": "Restart Cursor.\n", "more/.cursor-plugin/plugin.json": '{"version": "2"}'}
    )
    port.configure(paths=["kit", "more"], mount={"kit/skills": "skills", "more/skills": "skills"})
    port.write("deltas/files/v", "{{ versions.more }}")
    ran = port.refuses(1, "update")
    assert ran.found == [("piism", "skills/a.md")]
    assert [it["action"] for it in ran.json["upstream_files"]] == ["added"] * 2


def test_a_hand_edit_stops_an_update(synced):
    synced.append(BREW)
    synced.upstream.commit({UP_RINSE: "New.\n"})
    assert synced.refuses(1, "update").found == [("edited", BREW)]


@pytest.mark.slow
@pytest.mark.parametrize("back", [2, 20, 55])
def test_our_own_deltas_get_fixes_that_answer_a_long_jump(corpus, tmp_path, back):
    corpus_port(tmp_path, corpus)
    port, arguments = Port(tmp_path), ("update", git(corpus, "rev-parse", f"HEAD~{back}"), "--upstream", corpus)
    unfit = []
    while len(unfit) < 4 and 0 not in unfit:
        ran = port.run(*arguments, "--dry-run")
        ran.out = json.dumps(
            {"findings": [it for it in ran.json["findings"] if it["code"] in ("stale-delta", "count")]}
        )
        unfit.append(len(ran.found))
        paste_fixes(port, ran)
    assert unfit[0] > 0 == unfit[-1]


@pytest.mark.slow
def test_a_port_walks_through_every_commit_of_the_corpus(corpus, tmp_path):
    first, *later = git(corpus, "rev-list", "--reverse", "HEAD").split()
    assert len(later) == 77
    port = Port(tmp_path / "port")
    assert cli("init", port.root, "--upstream", corpus, "--rev", first, "--host", "none", "--output", "out").status == 0
    settings = port.root / "deltas/port.yaml"
    port.declare(delta("replace", "**/*.md", regex=r"\bPRs?\b", with_="pull request"), name="20-words")
    port.sync()
    for rev in later:
        if git(corpus, "ls-tree", rev, "pstack") and "pstack/skills" not in settings.read_text():
            # A new plugin is the maintainer's decision, made for the commit that brings it.
            settings.write_text(
                settings.read_text()
                .replace("paths:\n", "paths:\n    - pstack\n")
                .replace("mount:\n", "mount:\n  pstack/skills: skills\n")
            )
        ran = port.run("update", rev)
        if ran.status:
            assert {code for code, _ in ran.found} == {"unmapped"}, ran.err
            ran.out = ran.out.replace("SAY WHY", "Not for this port.")
            paste_fixes(port, ran)
            port.ok("update", rev)
        assert port.ok("verify-sync").json["counts"]["unexplained"] == 0
    assert len(list(port.out().glob("skills/*/SKILL.md"))) == 62
    assert tree_of(port.root / "vendor/upstream") == tree_of(corpus)
