import shutil

import pytest
import yaml
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.strategies import contents, edited
from tests.world import BREW, RINSE, SAMPLE, SCRIPT, Port, Repository, cli, delta, tree_of

UP_BREW = f"kit/{BREW}"
STEEP = delta("replace", UP_BREW, find="3 minutes", with_="4 long minutes")


def record(port, *paths):
    """Record, see that the output is as edited and comes back from nothing, and return the recorded deltas."""
    wanted = tree_of(port.out())
    port.ok("record", "--reason", "Mine.", *paths)
    assert tree_of(port.out()) == wanted
    port.ok("verify-sync")
    for path, file in wanted.items():
        if isinstance(file, tuple):
            port.out(path).unlink()
    port.sync("--locked")
    assert tree_of(port.out()) == wanted
    recorded = sorted(port.root.glob("deltas/*recorded*.yaml"))
    return [it for path in recorded for it in yaml.safe_load(path.read_text())["deltas"] or ()]


def test_a_small_edit_gets_a_named_file_a_short_anchor_and_a_count(synced):
    synced.edit(BREW, "milk", "lemon")
    assert record(synced) == [
        {
            "id": "brew",
            "kind": "replace",
            "files": UP_BREW,
            "find": "Add milk",
            "with": "Add lemon",
            "count": 1,
            "reason": "Mine.",
        }
    ]


def test_text_that_a_delta_changed_can_be_edited_again_and_again(port):
    port.declare(STEEP, name="zz-last")
    port.sync()
    port.edit(BREW, "long", "short")
    record(port)
    (recorded,) = port.root.glob("deltas/zz-last_recorded*")
    recorded.write_text(f"# My comment.\n{recorded.read_text()}")
    port.edit(BREW, "short", "brief")
    assert [entry["id"] for entry in record(port)] == ["brew", "brew-2"]
    assert recorded.read_text().startswith("# My comment.\n")


def test_one_edit_in_several_files_is_one_delta(synced):
    for path in (BREW, RINSE):
        synced.edit(path, "water", "milk")
    (entry,) = record(synced)
    assert (entry["files"], entry["find"], entry["count"]) == ([UP_BREW, f"kit/{RINSE}"], "water", 2)


def test_new_lines_are_an_insert_and_a_long_cut_is_a_span(port):
    passage = " ".join(f"word{number}" for number in range(40))
    port.advance({f"kit/{RINSE}": f"First.\n{passage}\n" + "Stays as it is.\n" * 40})
    port.sync()
    port.edit(BREW, "Steep", "Warm the pot.\nSteep")
    port.edit(RINSE, passage, "Short.")
    insert, span = record(port)
    assert (insert["kind"], insert["after"], insert["text"]) == ("insert", "Boil the", "Warm the pot.\n")
    assert span["kind"] == "span"
    assert len(span["from"] + span["to"]) < 40


def test_new_deleted_binary_and_re_moded_files(synced):
    synced.write("out/skills/new/tool.bin", b"\0\1")
    synced.out("skills/new/tool.bin").chmod(0o755)
    synced.out("skills/alias*").symlink_to("brew")
    synced.out(RINSE).unlink()
    synced.out(BREW).write_bytes(b"\xff\0")
    synced.out(SCRIPT).chmod(0o644)
    assert sorted(entry["kind"] for entry in record(synced)) == ["add", "add", "chmod", "exclude", "override"]


def test_deleting_a_translated_file_takes_its_name_out_of_the_deltas(port):
    port.write(
        "deltas/a.yaml",
        f"""\
deltas:
  # Both files.
  - id: both
    kind: replace
    files:
      - kit/{BREW}
      - kit/{RINSE}
    find: water  # Not "tea".
    with: tea
    count: 2
    reason: r
  - {{id: one, kind: replace, files: kit/{RINSE}, find: hot, with: cold, reason: r}}
  # The end.
""",
    )
    port.sync()
    port.out(RINSE).unlink()
    record(port)
    assert (port.root / "deltas/a.yaml").read_text() == (
        f"deltas:\n  # Both files.\n  - id: both\n    kind: replace\n    files:\n      - kit/{BREW}\n"
        '    find: water  # Not "tea".\n    with: tea\n    count: 1\n    reason: r\n  # The end.\n'
    )


def test_an_edit_to_an_override_or_an_added_file_goes_to_its_source(port):
    for name in ("over", "added"):
        port.write(f"deltas/files/{name}.md", "Mine.\n")
    port.declare(
        delta("override", UP_BREW, from_="files/over.md"), delta("add", path="added.md", from_="files/added.md")
    )
    port.sync()
    port.append(BREW, "One.\n")
    port.append("added.md", "Two.\n")
    assert record(port) == []
    assert tree_of(port.root / "deltas/files") == {
        "over.md": (b"Mine.\nOne.\n", False),
        "added.md": (b"Mine.\nTwo.\n", False),
    }
    port.out("added.md").unlink()
    port.out(BREW).write_text(SAMPLE[UP_BREW])
    assert record(port) == []
    assert port.ok("verify-sync").json["counts"]["identical"] == 3


def test_a_template_is_refused_with_its_source(port):
    port.write("deltas/files/t.md", "{{ rev }}\n")
    port.declare(delta("add", path="t.md", from_="files/t.md", template=True))
    port.sync()
    port.append("t.md")
    assert "edit in deltas/files/t.md" in port.refuses(1, "record", "--reason", "r").json["findings"][0]["message"]


def test_an_outdated_file_is_refused_and_so_is_an_edit_on_top_of_one(synced):
    synced.declare(STEEP)
    for paths in ([], [BREW]):
        (finding,) = synced.refuses(1, "record", "--reason", "r", *paths).json["findings"]
        assert (finding["code"], finding["message"].endswith("Run sync-upstream.")) == ("outdated", True)
    synced.append(BREW)
    assert "would undo" in synced.refuses(1, "record", "--reason", "r").json["findings"][0]["message"]


@pytest.mark.parametrize(
    ("folder", "typed"), [("", BREW), ("", f"out/{BREW}"), ("out/skills/brew", "SKILL.md"), ("out/skills", "brew/")]
)
def test_only_the_named_edits_are_recorded(synced, folder, typed):
    synced.append(BREW)
    synced.append(RINSE)
    synced.out(SCRIPT).unlink()
    assert cli("-C", synced.root / folder, "record", "--reason", "r", typed).status == 0
    assert synced.run("verify-sync").found == [("edited", RINSE), ("missing", SCRIPT)]


def test_a_file_outside_the_mounts_is_recorded_when_named(port):
    port.configure(output=".")
    port.sync()
    port.write("NOTES.md", "Mine.\n")
    assert port.ok("record", "--reason", "r").json["recorded"] == []
    assert port.ok("record", "--reason", "r", "NOTES.md").json["recorded"] == ["NOTES.md"]
    assert port.ok("verify-sync").json["counts"]["pi-only"] == 1


def test_bad_arguments_and_a_dry_run_write_nothing(synced):
    synced.append(BREW)
    assert "--reason is empty" in synced.refuses(2, "record", "--reason", " ").err
    assert "nowhere.md is not in the output" in synced.refuses(2, "record", "--reason", "r", "nowhere.md").err
    assert synced.refuses(0, "record", "--reason", "r", "--dry-run").json["deltas"] == ["brew"]


@pytest.mark.slow
@settings(max_examples=150)
@given(st.data())
def test_for_any_edit_record_then_sync_gives_the_edited_bytes(tmp_path_factory, data):
    folder = tmp_path_factory.mktemp("record")
    upstream = Repository(folder / "upstream")
    upstream.commit({f"kit/skills/{name}": b"tea " + data.draw(contents) for name in "ab"} | {"kit/skills/c": "tea"})
    port = Port(folder / "port", upstream)
    port.declare(delta("replace", "**", find="tea", with_="green tea"))
    port.sync()
    for _ in range(2):
        for path in (port.out("skills/a"), port.out("skills/b")):
            if data.draw(st.integers(0, 9)) == 9:
                path.unlink(missing_ok=True)
                continue
            path.write_bytes(data.draw(edited(path.read_bytes() if path.exists() else b"")))
            path.chmod(data.draw(st.sampled_from([0o644, 0o644, 0o755])))
        record(port)
    shutil.rmtree(folder)
