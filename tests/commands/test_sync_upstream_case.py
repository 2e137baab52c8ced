"""Renames that change only letter case, on a disk that ignores case and on one that does not."""

from contextlib import nullcontext

import pytest

from tests.fault_injection import ignoring_case
from tests.world import BREW, RINSE, SAMPLE, tree_of

TEXT = SAMPLE[f"kit/{BREW}"]


@pytest.fixture(params=[ignoring_case, nullcontext], autouse=True)
def disk(request, synced):
    with request.param(synced.root):
        yield request.param


def names(folder):
    return [path for path in tree_of(folder) if "rinse" not in path]


@pytest.mark.parametrize("text", [TEXT, "Changed too.\n"])
@pytest.mark.parametrize("new", ["skills/brew/Skill.md", "skills/Brew/SKILL.md", "skills/brew/skill.md/in.md"])
def test_upstreams_rename_keeps_the_file_under_its_new_name(synced, new, text):
    synced.advance({f"kit/{BREW}": None, f"kit/{new}": text})
    synced.sync()
    assert names(synced.out()) == names(synced.root / "vendor/upstream/kit") == [new]
    assert synced.out(new).read_text() == text
    assert synced.sync().json["changes"] == []


def test_a_changed_mount_does_too(synced):
    synced.configure(mount={"kit/skills": "Skills"})
    synced.sync()
    assert names(synced.out()) == ["Skills/brew/SKILL.md"]


def test_a_folder_that_cannot_go_keeps_the_file(synced):
    for top in ("out", "vendor/upstream/kit"):
        synced.write(f"{top}/skills/brew/.DS_Store", "")
    synced.advance({f"kit/{BREW}": None, "kit/skills/Brew/SKILL.md": TEXT})
    synced.sync()
    assert synced.sync().json["changes"] == []
    with open(synced.out("skills/Brew/SKILL.md")) as stream:
        assert stream.read() == TEXT


def test_an_edit_under_the_old_name_stops_it(synced):
    synced.append(BREW)
    synced.advance({f"kit/{BREW}": None, "kit/skills/brew/Skill.md": TEXT})
    assert synced.refuses(1, "sync-upstream").found[0] == ("edited", BREW)


def test_a_file_of_the_maintainers_is_not_taken_for_a_new_one(synced, disk):
    synced.write("out/skills/Notes.md", "Mine.\n")
    synced.advance({"kit/skills/notes.md": "Theirs.\n"})
    ran = synced.run("sync-upstream", "--force")
    assert ran.found == [("undeclared", "skills/Notes.md")] * (disk is ignoring_case)
    assert synced.out("skills/Notes.md").read_text() == "Mine.\n"


def test_a_rename_by_hand_is_recorded(synced):
    synced.out(RINSE).rename(synced.out("skills/rinse/Skill.md"))
    assert synced.ok("record", "--reason", "r").json["deltas"] == []
    synced.sync("--locked")
    assert "skills/rinse/Skill.md" in tree_of(synced.out())
