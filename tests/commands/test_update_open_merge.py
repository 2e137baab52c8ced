"""A merge that needs the maintainer."""

import shutil
from itertools import count

import pytest
import yaml

from tests.commands.test_update_merge import MILK, TEXT, UP_BREW, UP_RINSE, diverge
from tests.fault_injection import killed
from tests.merging import BOTH, CONFLICT, OURS, THEIRS, resolve
from tests.world import BREW, RINSE, SAMPLE, SCRIPT, delta, tree_of

HONEY = TEXT.replace("milk", "honey")
STEP = {UP_BREW: HONEY, UP_RINSE: "Rinse twice.\n", f"kit/{SCRIPT}": None, "kit/skills/new/a.md": "New.\n"}


@pytest.fixture
def opened(port):
    port.rev = diverge(port, [MILK], STEP)
    port.before, port.ran = port.tree(), port.run("update", "--merge")
    return port


def saved(port):
    return b"".join(data for data, _ in tree_of(port.root / ".pstack-sync/saved").values())


def test_the_output_has_the_new_text_and_gits_markers_and_nothing_else_has_changed(opened):
    sides = "Pour it. Add cream last.\n=======\nPour it. Add honey last.\n"
    block = f"<<<<<<< the port\n{sides}>>>>>>> upstream {opened.rev[:7]}\n"
    assert opened.out(BREW).read_text() == TEXT.replace("Pour it. Add milk last.\n", block)
    assert opened.out(RINSE).read_text() == "Rinse twice.\n"
    (finding,) = opened.ran.json["findings"]
    assert (opened.ran.status, opened.ran.json["open"]) == (1, True)
    assert (finding["code"], finding["path"], finding["line"], finding["delta"]) == ("conflict", BREW, 13, MILK["id"])
    assert {path for path, file in opened.tree().items() if opened.before.get(path) != file} == {
        f"out/{path}" for path in (BREW, RINSE, "skills/new/a.md")
    }


@pytest.mark.parametrize(
    "command", ["sync-upstream", "sync-upstream --force", "record --reason r", "tidy", "update", "update --merge"]
)
def test_the_other_writing_commands_refuse(opened, command):
    assert "--continue" in opened.refuses(2, *command.split()).err


def test_verify_fails_until_the_merge_is_finished(opened):
    assert opened.run("verify-sync").found == [("open-merge", None), ("conflict", BREW)]
    resolve(opened.out(BREW), THEIRS)
    assert opened.run("verify-sync").found == [("open-merge", None)]


@pytest.mark.parametrize(
    ("written", "deltas"),
    [(OURS, 1), (THEIRS, 0), (BOTH, 1), ("Pour it. Add honey or cream last.\n", 1), ("", 1), ("Drink.\n\nRest.\n", 1)],
)
def test_continue_ships_what_the_maintainer_wrote(opened, written, deltas):
    resolve(opened.out(BREW), written)
    wanted = tree_of(opened.out())
    assert opened.ok("update", "--continue").json["to"] == opened.rev
    assert [(it["id"], it["reason"]) for it in opened.deltas()] == [(MILK["id"], "A test.")] * deltas
    shutil.rmtree(opened.out())
    opened.sync("--locked")
    assert tree_of(opened.out()) == wanted


@pytest.mark.parametrize("left", [r"\g<0>", r"\1=======\n", r"<<<<<<< the port\n\1", r"\2>>>>>>> upstream\n"])
def test_a_marker_that_is_left_is_refused(opened, left):
    resolve(opened.out(BREW), left)
    assert opened.refuses(1, "update", "--continue").found == [("conflict", BREW)]


def test_an_editors_line_endings_and_bom_are_no_edit(opened):
    opened.write(f"out/{BREW}", "\ufeff" + CONFLICT.sub(OURS, opened.out(BREW).read_text()).replace("\n", "\r\n"))
    opened.ok("update", "--continue")
    assert opened.out(BREW).read_bytes() == TEXT.replace("milk", "cream").encode()


def test_an_edit_outside_every_delta_needs_a_reason(opened):
    resolve(opened.out(BREW), OURS)
    opened.edit(BREW, "Boil", "Heat")
    opened.append(RINSE)
    wanted = tree_of(opened.out())
    assert opened.refuses(1, "update", "--continue").found == [("edited", BREW), ("edited", RINSE)]
    opened.ok("update", "--continue", "--reason", "While here.")
    assert [it["reason"] for it in opened.deltas()] == ["A test.", "While here.", "While here."]
    assert tree_of(opened.out()) == wanted
    opened.ok("verify-sync")


def test_a_file_that_the_maintainer_adds_needs_a_reason_and_then_verifies(opened):
    resolve(opened.out(BREW), OURS)
    opened.write("out/skills/mine.md", "Mine.\n")
    assert opened.refuses(1, "update", "--continue").found == [("edited", "skills/mine.md")]
    opened.ok("update", "--continue", "--reason", "Ours.")
    assert {it["path"]: it["class"] for it in opened.ok("verify-sync").json["files"]}["skills/mine.md"] == "pi-only"


@pytest.mark.parametrize("way", [[], ["--merge"]], ids=["plain", "merge"])
def test_a_file_with_no_source_stops_an_update_that_could_not_verify(synced, way):
    synced.write("out/skills/draft.md", "A draft.\n")
    synced.upstream.commit({UP_RINSE: "Rinse twice.\n"})
    assert synced.refuses(1, "update", *way).found == [("undeclared", "skills/draft.md")]


def test_the_output_leads_with_the_conflict_gives_each_file_one_status_and_sums_up_the_rest(port):
    rule = delta("replace", "**/*.md", id="rule", find="water", with_="rain")
    new = {f"kit/skills/new/{number}.md": f"Jug {number} holds water.\n" for number in range(200)}
    diverge(port, [MILK, rule], {UP_BREW: HONEY.replace("3", "5"), **new})
    answer = port.refuses(1, "update", "--merge", "--dry-run").json
    assert [it["status"] for it in answer["upstream_files"]] == ["question"] + ["translated"] * 200
    assert [it for it in answer["notices"] if it["path"] == BREW] == []
    lines = port.text("update", "--merge").out.splitlines()
    assert lines[1].startswith(f"{BREW}:13: conflict:")
    assert {"More notices: 192 new-hit.", "Files: 1 question, 200 translated."} <= set(lines)
    assert len(lines) < 50


def test_continue_keeps_to_the_commit_that_was_merged(opened):
    opened.upstream.commit({UP_RINSE: "Later.\n"})
    resolve(opened.out(BREW), OURS)
    opened.ok("update", "--continue")
    assert opened.out(RINSE).read_text() == "Rinse twice.\n"


def test_abort_restores_every_byte_offline_and_saves_what_was_written_since(opened):
    resolve(opened.out(BREW), "A resolution.\n")
    opened.out(RINSE).unlink()
    opened.declare(MILK | {"reason": "A better reason."})
    opened.declare(delta("exclude", "kit/skills/new/**", reason="A new topic."), name="20-new")
    shutil.rmtree(opened.upstream.path)
    opened.ok("update", "--abort")
    assert opened.tree() == opened.before
    assert all(words in saved(opened) for words in (b"A resolution.", b"A better reason.", b"A new topic."))
    assert not opened.out("skills/new").exists()
    opened.ok("verify-sync")


def test_new_cursor_text_is_written_so_that_it_can_be_edited_or_given_a_rule(port):
    diverge(port, [], {UP_RINSE: "Use AskQuestion.\n", "kit/skills/b.md": "Restart Cursor now.\n"})
    assert port.run("update", "--merge").found == [("piism", "skills/b.md"), ("piism", RINSE)]
    port.edit(RINSE, "AskQuestion", "words")
    port.declare(delta("replace", "**/*.md", find="Cursor", with_="Pi"))
    port.ok("update", "--continue", "--reason", "No such tool.")
    assert [port.out(path).read_text() for path in (RINSE, "skills/b.md")] == ["Use words.\n", "Restart Pi now.\n"]
    port.ok("verify-sync")


def test_a_folder_with_no_mount_is_one_finding_with_the_mount_to_paste(port):
    diverge(port, [], {f"kit/guides/{name}.md": name for name in ("a", "b", "more/c")})
    (finding,) = port.run("update", "--merge").json["findings"]
    assert (finding["code"], finding["path"]) == ("unmapped", "kit/guides")
    port.configure(mount=port.settings["mount"] | yaml.safe_load(finding["fix"]))
    port.ok("update", "--continue")
    assert port.out("guides/more/c.md").read_text() == "more/c"


@pytest.mark.parametrize("keep", [True, False])
def test_a_deleted_file_with_a_policy_edit_is_kept_as_the_ports_own_or_let_go(port, keep):
    diverge(port, [MILK | {"purpose": "policy"}], {UP_BREW: None})
    port.run("update", "--merge")
    resolve(port.out(BREW), OURS) if keep else port.out(BREW).unlink()
    port.ok("update", "--continue")
    classes = {it["path"]: it["class"] for it in port.ok("verify-sync").json["files"]}
    assert classes.get(BREW) == ("pi-only" if keep else None)


def test_an_override_that_is_not_text_is_settled_with_accept(port):
    port.advance({"kit/skills/logo.bin": b"\0old"})
    port.write("deltas/files/logo.bin", b"\0ours")
    diverge(port, [delta("override", "kit/skills/logo.bin", from_="files/logo.bin")], {"kit/skills/logo.bin": b"\0new"})
    assert port.run("update", "--merge").found == [("conflict", "skills/logo.bin")]
    port.ok("update", "--continue", "--accept", "a-override")
    assert port.out("skills/logo.bin").read_bytes() == b"\0ours"


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ("--continue", "No merge is open"),
        ("--abort", "No merge is open"),
        ("--continue --abort", "not both"),
        ("main --continue", "takes no REV"),
        ("--merge --reason r", "--reason is for"),
    ],
)
def test_options_that_do_not_fit_are_named(synced, options, cause):
    assert cause in synced.refuses(2, "update", *options.split()).err


def test_a_damaged_record_says_how_to_get_out(opened):
    opened.write(".pstack-sync/merge.json", "{")
    assert "Delete .pstack-sync/merge.json" in opened.refuses(2, "update", "--abort").err
    (opened.root / ".pstack-sync/merge.json").unlink()
    opened.ok("sync-upstream", "--force")
    assert opened.out(RINSE).read_text() == SAMPLE[UP_RINSE]


@pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")
@pytest.mark.parametrize(
    ("during", "then"),
    [("--merge", "--abort"), ("--merge", "--continue"), ("--continue", "--continue"), ("--abort", "--abort")],
)
def test_it_survives_a_kill_at_any_rename(port, tmp_path, during, then):
    diverge(port, [MILK], STEP)
    before, mine = port.tree(), "Pour it. Add honey or cream last.\n"
    if during != "--merge":
        port.run("update", "--merge")
        resolve(port.out(BREW), mine)
    shutil.copytree(port.root, tmp_path / "start", symlinks=True)
    for number in count(1):
        shutil.rmtree(port.root)
        shutil.copytree(tmp_path / "start", port.root, symlinks=True)
        if not killed(lambda: port.run("update", during), number):
            break
        assert port.run("verify-sync").status != 0 or port.tree() == before or during == "--continue"
        if during == "--merge" and then == "--continue":
            port.run("update", "--merge")
            resolve(port.out(BREW), mine)
        port.run("update", then)
        port.ok("verify-sync")
        if then == "--abort":
            assert port.tree() == before
            assert during == "--merge" or mine.encode() in saved(port)
        else:
            assert mine in port.out(BREW).read_text()
            assert port.out(RINSE).read_text() == "Rinse twice.\n"
    assert number > 3
