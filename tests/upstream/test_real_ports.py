"""Two public hand-edited ports, adopted from clones that the environment names."""

import os
import re
from collections import Counter

import pytest

from tests.world import FULL_UPSTREAM, Port, git, paste_fixes

PORTS = {
    "PSTACK_CLAUDE": ("michael-denyer/pstack-claude", "ce6af67", "3fe2823"),
    "OMP_PSTACK": ("DefaceRoot/omp-pstack", "30598c7", "195d935"),
}


def adopted(tmp_path, variable):
    name, rev, base = PORTS[variable]
    if not FULL_UPSTREAM or variable not in os.environ:
        pytest.skip(f"set PSTACK_SYNC_UPSTREAM, and {variable} to a clone of {name}")
    git(tmp_path, "clone", "-q", os.environ[variable], "port")
    port = Port(tmp_path / "port")
    git(port.root, "checkout", "-q", rev)
    found = port.ok("adopt", "--upstream", FULL_UPSTREAM, "--host", "none").json["rev"]
    assert git(FULL_UPSTREAM, "diff", found, base, "--", "pstack", "cursor-team-kit") == ""
    return port


@pytest.mark.parametrize("variable", PORTS)
def test_a_real_port_adopts_with_no_hint_and_keeps_every_byte(tmp_path, variable):
    port = adopted(tmp_path, variable)
    assert port.ok("verify-sync").json["counts"]["translated"] >= 59
    assert git(port.root, "status", "--short", "--untracked-files=no") == ""


def test_an_update_asks_about_few_files_and_merges_the_rest_without_loss(tmp_path):
    port = adopted(tmp_path, "PSTACK_CLAUDE")

    def words(path):
        return Counter(re.findall(r"\w+", (port.root / path).read_text()) if (port.root / path).exists() else ())

    adapted = {
        row["path"]: row["upstream"] for row in port.ok("verify-sync").json["files"] if row["class"] == "translated"
    }
    before = {path: (words(path), words(f"vendor/upstream/{upstream}")) for path, upstream in adapted.items()}
    ran = port.refuses(1, "update", "195d935")
    asked = {path for code, path in ran.found if code != "unmapped"}
    assert len(asked) <= 14
    for _ in range(3):
        paste_fixes(port, ran)
        ran = port.run("update", "195d935", "--dry-run")
    port.ok("update", "195d935", *[word for it in ran.json["findings"] for word in ("--accept", it["delta"])])
    port.ok("verify-sync")
    # Where nothing was asked, the port differs from new upstream by exactly the words that it differed by before.
    for path in adapted.keys() - asked:
        (mine, old), merged, new = before[path], words(path), words(f"vendor/upstream/{adapted[path]}")
        assert (merged - new, new - merged) == (mine - old, old - mine), path
