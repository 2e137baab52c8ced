"""Ports that earlier releases wrote. The fixtures are never regenerated: a later release must open them as they are."""

import shutil

import pytest

from tests.world import PROJECT, Port


@pytest.fixture(params=["format-1", "format-2"])
def stored(request, tmp_path):
    return Port(shutil.copytree(PROJECT / "tests/fixtures" / request.param, tmp_path / "port"))


def test_a_stored_port_verifies_and_reports(stored):
    counts = {"identical": 1, "translated": 4, "pi-only": 2, "excluded": 2, "unexplained": 0}
    assert stored.refuses(0, "verify-sync").json["counts"] == counts
    assert len({row["kind"] for row in stored.refuses(0, "parity-report").json["deltas"]}) == 8
    stored.refuses(0, "check-piisms")


def test_a_stored_port_with_several_sources_passes_and_renders_to_the_same_bytes(tmp_path):
    stored = Port(shutil.copytree(PROJECT / "tests/fixtures/format-3", tmp_path / "port"))
    files = stored.refuses(0, "verify-sync").json["files"]
    assert {file["path"]: file["class"] for file in files if file.get("source") == "recipes"} == {
        "licenses/recipes.txt": "identical",
        "skills/chef-brew/SKILL.md": "translated",
        "skills/chef-pour-over/SKILL.md": "translated",
    }
    for command in ("check-piisms", "doctor", "parity-report"):
        stored.refuses(0, command)
    before = stored.tree()
    shutil.rmtree(stored.out())
    stored.sync("--locked")
    assert stored.tree() == before


def test_a_stored_port_renders_to_the_same_bytes(stored):
    before = stored.tree()
    shutil.rmtree(stored.out("skills"))
    stored.out("README.md").unlink()
    stored.sync("--locked")
    assert stored.tree() == before
