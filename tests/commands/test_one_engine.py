"""`record` and `adopt` share one engine, so one edit gives the same deltas by either route."""

import shutil

import pytest

from tests.world import Port, Repository

PAGE = "skills/a/SKILL.md"
TEXT = (
    "# Tea\n\nWarm the pot with hot water before you add any leaves. Wait for three minutes.\n\n"
    "Pour the tea through a sieve into every cup on the tray.\nServe it at once, while the cups are still warm.\n"
)


def edits(port):
    return [{key: value for key, value in entry.items() if key not in ("id", "reason")} for entry in port.deltas()]


@pytest.mark.parametrize(
    ("changes", "count"),
    [
        ([("three", "four")], 1),
        ([("Warm", "Rinse"), ("leaves", "tea")], 1),
        ([("Warm", "Rinse"), ("tray", "table")], 2),
        ([("tray.\n", "tray.\nAdd no milk.\n")], 1),
        ([(" Wait for three minutes.", "")], 1),
    ],
    ids=["a word", "both ends of a sentence", "two sentences", "a new line", "a deleted sentence"],
)
def test_record_and_adopt_write_the_same_deltas(tmp_path, changes, count):
    upstream = Repository(tmp_path / "upstream")
    upstream.commit({f"kit/{PAGE}": TEXT, **{f"kit/skills/{name}/SKILL.md": f"Only {name}.\n" for name in "bcd"}})
    recorded = Port(tmp_path / "recorded", upstream)
    recorded.sync()
    for old, new in changes:
        recorded.edit(PAGE, old, new)
    adopted = Port(shutil.copytree(recorded.out(), tmp_path / "adopted"))
    recorded.ok("record", "--reason", "Mine.")
    adopted.ok("adopt", "--upstream", upstream.path)
    assert edits(recorded) == edits(adopted)
    assert len(edits(recorded)) == count
