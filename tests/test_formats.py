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


def test_a_stored_port_renders_to_the_same_bytes(stored):
    before = stored.tree()
    shutil.rmtree(stored.out("skills"))
    stored.out("README.md").unlink()
    stored.sync("--locked")
    assert stored.tree() == before
