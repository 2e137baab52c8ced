"""`record` keeps what the maintainer meant, and nothing else."""

import pytest
import yaml

from tests.commands.test_record import record
from tests.world import BREW, RINSE, SAMPLE, SCRIPT, commit_all, delta, git

RECORD = ("record", "--reason", "Mine.")
UP_BREW, UP_RINSE = f"kit/{BREW}", f"kit/{RINSE}"
CONFLICT = "<<<<<<< HEAD\nMugs.\n=======\nBowls.\n>>>>>>> topic\n"


def declared(port):
    return yaml.safe_load((port.root / "deltas/10-test.yaml").read_text())["deltas"] or []


def mounts(port):
    return yaml.safe_load((port.root / "deltas/port.yaml").read_text())["mount"]


@pytest.mark.parametrize("text", [CONFLICT, CONFLICT.replace("\n", "\r\n"), ">>>>>>> topic\n", "||||||| base\n"])
@pytest.mark.parametrize("path", [RINSE, "new.md"])
def test_conflict_markers_are_refused_at_their_line(synced, path, text):
    synced.write(f"out/{path}", f"Above.\n{text}")
    (finding,) = synced.refuses(1, *RECORD).json["findings"]
    assert (finding["code"], finding["path"], finding["line"]) == ("conflict", path, 2)


def test_markers_that_upstream_shows_and_an_underlined_heading_are_no_conflict(port):
    port.advance({UP_RINSE: CONFLICT})
    port.sync()
    port.append(RINSE, "Heading\n=======\n")
    assert len(record(port)) == 1
    port.out(RINSE).rename(port.out("merging.md"))
    record(port)


@pytest.mark.parametrize("in_git", [True, False])
@pytest.mark.parametrize("rules", ["*~\n", "/out/skills/*~\n", "/out/\n*~\n", "/out/**\n*~\n"])
def test_what_git_ignores_is_left_out_and_named(synced, rules, in_git):
    synced.write(".gitignore", rules)
    git(synced.root, "init", "-q") if in_git else None
    synced.write("out/skills/a.md~", "A backup.\n")
    synced.write("out/skills/a.md", "Meant.\n")
    assert synced.refuses(1, *RECORD, "skills/a.md~").found == [("git-ignored", "skills/a.md~")]
    ran = synced.ok(*RECORD)
    assert (ran.json["recorded"], ran.noticed) == (["skills/a.md"], [("git-ignored", "skills/a.md~")])
    assert synced.out("skills/a.md~").exists()


def test_a_shipped_gitignore_counts_in_an_output_that_is_not_committed(port):
    port.write(".gitignore", "/out/\n")
    port.advance({"kit/skills/.gitignore": "*.log\n"})
    port.sync()
    port.write("out/skills/run.log", "Noise.\n")
    assert port.refuses(0, *RECORD).noticed == [("git-ignored", "skills/run.log")]


def test_a_file_that_was_committed_against_the_rules_is_recorded(synced):
    synced.write(".gitignore", "*.log\n")
    synced.write("out/sample.log", "Meant.\n")
    git(synced.root, "init", "-q")
    git(synced.root, "add", "--force", "out/sample.log")
    ran = synced.ok(*RECORD)
    assert ran.json["recorded"] == ["sample.log"]
    assert ran.noticed == [("git-ignored", "deltas/files/recorded/sample.log")]


@pytest.mark.parametrize("typed", [[], [BREW], ["skills/brew/tea.md"]])
@pytest.mark.parametrize("edited", [False, True])
def test_a_renamed_file_gets_a_mount_and_follows_upstream(port, typed, edited):
    port.declare(delta("replace", UP_BREW, find="milk", with_="lemon"))
    port.sync()
    port.edit(BREW, "Boil", "Heat") if edited else None
    port.out(BREW).rename(port.out("skills/brew/tea.md"))
    assert [entry["kind"] for entry in record(port, *typed)] == ["replace"] * edited
    assert mounts(port) == {"kit/skills": "skills", UP_BREW: "skills/brew/tea.md"}
    before = port.out("skills/brew/tea.md").read_text()
    port.upstream.commit({UP_BREW: SAMPLE[UP_BREW] + "Wash up.\n"})
    port.ok("update")
    assert port.out("skills/brew/tea.md").read_text() == f"{before}Wash up.\n"


def test_a_renamed_folder_gets_one_mount_which_goes_when_it_is_renamed_back(synced):
    before = synced.tree()
    for old, new in (("rinse", "wash"), ("wash", "clean")):
        synced.out(f"skills/{old}").rename(synced.out(f"skills/{new}"))
        assert record(synced) == []
        assert mounts(synced) == {"kit/skills": "skills", "kit/skills/rinse": f"skills/{new}"}
    synced.out("skills/clean").rename(synced.out("skills/rinse"))
    record(synced)
    assert synced.tree() == before


def test_one_file_moved_out_of_a_folder_leaves_the_others(synced):
    synced.write("out/tools/rinse.sh", synced.out(SCRIPT).read_bytes())
    synced.out(SCRIPT).unlink()
    assert [entry["kind"] for entry in record(synced)] == ["chmod"]
    assert mounts(synced) == {"kit/skills": "skills", f"kit/{SCRIPT}": "tools/rinse.sh"}


def test_an_unrelated_new_file_is_no_rename(synced):
    synced.out(RINSE).unlink()
    synced.write("out/skills/other.md", "Quite other words.\n")
    assert [entry["kind"] for entry in record(synced)] == ["add", "exclude"]


CHANGES = {
    "a word": lambda port: port.edit(BREW, "milk", "lemon"),
    "a line": lambda port: port.append(BREW),
    "a passage": lambda port: port.edit(BREW, SAMPLE[UP_BREW][20:110], "Short."),
    "two files": lambda port: [port.edit(path, "water", "rain") for path in (BREW, RINSE)],
    "all of it": lambda port: port.out(BREW).write_bytes(b"\0"),
    "the mode": lambda port: port.out(BREW).chmod(0o755),
    "the endings": lambda port: port.edit(BREW, "\n", "\r\n"),
    "the file": lambda port: port.out(BREW).unlink(),
}


@pytest.mark.parametrize("change", CHANGES)
def test_an_undone_edit_leaves_no_delta(synced, change):
    CHANGES[change](synced)
    assert record(synced)
    for path in (BREW, RINSE):
        synced.write(f"out/{path}", SAMPLE[f"kit/{path}"])
        synced.out(path).chmod(0o644)
    assert record(synced) == []
    assert not list(synced.root.glob("deltas/*recorded*"))


def test_only_the_undone_edit_goes_and_a_new_one_beside_it_is_kept(synced):
    for old, new in (("milk", "lemon"), ("Boil", "Heat"), ("lemon", "honey")):
        synced.edit(BREW, old, new)
        record(synced)
    synced.edit(BREW, "honey", "lemon")
    synced.edit(BREW, "Brew tea", "Make tea")
    assert [entry["with"].split()[-2:] for entry in record(synced)] == [
        ["Add", "lemon"],
        ["Heat", "the"],
        ["description:", "Make"],
    ]


def test_a_chain_of_edits_goes_together(synced):
    for old, new in (("milk", "lemon"), ("lemon", "honey"), ("honey", "milk")):
        synced.edit(BREW, old, new)
        left = record(synced)
    assert left == []


def test_a_delta_undone_in_one_of_its_files_stops_naming_that_one(port):
    port.declare(delta("replace", [UP_BREW, UP_RINSE], find="water", with_="rain", count=2))
    port.sync()
    port.edit(BREW, "rain", "water")
    assert record(port) == []
    assert [(it["files"], it["count"]) for it in declared(port)] == [([UP_RINSE], 1)]


@pytest.mark.parametrize(("paths", "rules", "recorded"), [([BREW], 1, 1), ([BREW, RINSE], 0, 0)])
def test_a_rule_goes_only_when_it_is_undone_everywhere(port, paths, rules, recorded):
    port.declare(delta("replace", "**", find="water", with_="rain"))
    port.sync()
    for path in paths:
        port.edit(path, "rain", "water")
    assert (len(record(port)), len(declared(port))) == (recorded, rules)


def test_an_undone_edit_inside_a_span_asks_nothing(port):
    port.declare(
        delta("replace", UP_BREW, find="water.\nSteep", with_="rain.\nSoak"),
        delta("span", UP_BREW, from_=" for 3", to="minutes", with_=""),
    )
    port.sync()
    port.edit(BREW, "rain.\nSoak", "water.\nSteep")
    assert (record(port), [it["kind"] for it in declared(port)]) == ([], ["span"])


def test_a_file_brought_back_is_taken_out_of_a_wildcard_exclusion(port):
    port.declare(delta("exclude", "kit/skills/rinse/**"))
    port.sync()
    port.write(f"out/{RINSE}", SAMPLE[UP_RINSE].replace("hot", "cold"))
    assert [entry["kind"] for entry in record(port)] == ["replace"]
    assert declared(port)[0]["files"] == ["kit/skills/rinse/**", f"!{UP_RINSE}"]


def test_a_file_deleted_with_git_in_a_fresh_clone_is_excluded(synced):
    git(synced.root, "init", "-q")
    commit_all(synced.root)
    git(synced.root, "clean", "-qxdf")
    git(synced.root, "rm", "-q", f"out/{RINSE}")
    assert [entry["kind"] for entry in record(synced)] == ["exclude"]


def test_a_named_delta_goes_though_a_rule_then_has_more_to_do(port):
    port.declare(
        delta("replace", UP_BREW, find="the water", with_="it"),
        delta("replace", "**", "rule", find="water", with_="rain"),
    )
    port.sync()
    port.out(BREW).write_text(SAMPLE[UP_BREW])
    assert [entry["with"] for entry in record(port)] == ["the water."]
    assert [entry["id"] for entry in declared(port)] == ["rule"]


def test_a_rule_that_no_text_delta_can_undo_passes_over_a_restored_file(port):
    port.declare(delta("replace", "**", regex=r"\n", with_=r"\r\n"))
    port.sync()
    port.out(BREW).write_text(SAMPLE[UP_BREW])
    assert (record(port), declared(port)[0]["files"]) == ([], ["**", f"!{UP_BREW}"])


def test_an_undone_override_goes_though_a_counted_rule_would_then_reach_the_file(port):
    port.write("deltas/files/own.md", "Ours.\n")
    rule = delta("replace", "**", find="water", with_="rain", count=1)
    port.declare(rule, delta("override", UP_BREW, from_="files/own.md"))
    port.sync()
    port.out(BREW).write_text(SAMPLE[UP_BREW])
    assert (record(port), declared(port)) == ([], [rule | {"files": ["**", f"!{UP_BREW}"]}])
    assert (port.root / "deltas/files/own.md").read_text() == "Ours.\n"
