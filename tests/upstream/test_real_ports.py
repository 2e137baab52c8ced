"""Two public hand-edited ports, adopted from clones that the environment names."""

import os
from collections import Counter

import pytest

from tests.merging import BOTH, OURS, THEIRS, git_merge_file, resolve
from tests.world import FULL_UPSTREAM, REAL_PORTS, Port, delta, git

DELTAS = {"PSTACK_CLAUDE": [84, 128, 81], "OMP_PSTACK": [242, 492, 246]}
"""After `adopt`, after `adopt --literal`, and after that and `tidy`."""


def adopted(tmp_path, variable, *options, host="none"):
    name, rev, base = REAL_PORTS[variable]
    if not FULL_UPSTREAM or variable not in os.environ:
        pytest.skip(f"set PSTACK_SYNC_UPSTREAM, and {variable} to a clone of {name}")
    tmp_path.mkdir(exist_ok=True)
    git(tmp_path, "clone", "-q", os.environ[variable], "port")
    port = Port(tmp_path / "port")
    git(port.root, "checkout", "-q", rev)
    found = port.ok("adopt", "--upstream", FULL_UPSTREAM, "--host", host, *options).json["rev"]
    assert git(FULL_UPSTREAM, "diff", found, base, "--", "pstack", "cursor-team-kit") == ""
    return port


@pytest.mark.parametrize("variable", REAL_PORTS)
def test_a_real_port_adopts_with_no_hint_and_keeps_every_byte(tmp_path, variable):
    port = adopted(tmp_path, variable)
    assert port.ok("verify-sync").json["counts"]["translated"] >= 59
    assert git(port.root, "status", "--short", "--untracked-files=no") == ""
    literal = adopted(tmp_path / "literal", variable, "--literal")
    counts = [len(port.deltas()), len(literal.deltas())]
    assert port.refuses(0, "tidy").json["changes"] == []
    assert [*counts, len(literal.ok("tidy").json["deltas"])] == DELTAS[variable]
    assert git(literal.root, "status", "--short", "--untracked-files=no") == ""


@pytest.mark.parametrize("variable", REAL_PORTS)
def test_a_real_port_has_few_groups_from_its_commits_and_every_rule_can_be_rejected(tmp_path, variable):
    port = adopted(tmp_path, variable, host="generic")
    groups = port.ok("review", "--list").json["groups"]
    rules = [group["id"] for group in groups if group["rule"]]
    assert len(groups) <= 70 and len(rules) > 10
    subjects = {f"REVIEW: {line}" for line in git(port.root, "log", "--format=%s (%h)").split("\n")}
    never_had = {"REVIEW: The port has no folder for these.", "REVIEW: The port lacks these."}
    assert {group["reason"] for group in groups} - subjects == never_had
    left = port.ok("review", *rules, "--reject").json["groups"]
    assert not any(group["rule"] for group in left)
    assert port.ok("review", *[group["id"] for group in left], "--accept").json["groups"] == []
    port.ok("verify-sync")
    assert git(port.root, "status", "--short", "--untracked-files=no") == ""


def test_the_built_in_host_shows_what_fails_in_a_port_to_claude_code(tmp_path):
    port = adopted(tmp_path, "PSTACK_CLAUDE", host="claude")
    found = Counter(it["message"].partition(" (")[0].lower() for it in port.run("check-piisms").json["findings"])
    of_cursor = {"readonly": 11, "ask mode": 2, "agent mode": 2, "shell": 3, "cloud-agent": 3, "allow_multiple": 1}
    assert found == of_cursor | {"grep": 8, "glob": 5, "todowrite": 1}
    doctor = port.run("doctor").json
    assert Counter(it["code"] for it in doctor["findings"]) == {"reference": 5, "part": 2}
    assert sum(it["message"].endswith("Write pstack:poteto-agent.") for it in doctor["findings"]) == 3
    settings = port.root / "deltas/port.yaml"
    settings.write_text(settings.read_text().replace("host: claude", "host: generic"))
    assert len(port.run("check-piisms").found) == 157


def translated(port):
    return {it["path"]: it["upstream"] for it in port.ok("verify-sync").json["files"] if it["class"] == "translated"}


def test_a_merge_has_half_of_gits_conflicts_with_no_setting_made(tmp_path):
    port, by_git = adopted(tmp_path, "PSTACK_CLAUDE", host="generic"), []
    for path, upstream in translated(port).items():
        base, ours = ((port.root / at).read_bytes().decode() for at in (f"vendor/upstream/{upstream}", path))
        by_git.append(git_merge_file(base, ours, git(FULL_UPSTREAM, "show", f"195d935:{upstream}") + "\n").returncode)
    conflicts = [path for code, path in port.run("update", "195d935", "--merge").found if code == "conflict"]
    assert (len(conflicts), len(set(conflicts))) == (11, 6)
    assert (sum(by_git), sum(map(bool, by_git))) == (22, 16)


@pytest.mark.parametrize("side", [OURS, THEIRS, BOTH], ids=["ours", "theirs", "both"])
def test_a_merge_with_no_host_finishes_from_the_text(tmp_path, side):
    port = adopted(tmp_path, "PSTACK_CLAUDE")
    adapted = translated(port)
    ran = port.run("update", "195d935", "--merge")
    conflicting = {path for code, path in ran.found if code == "conflict"}
    assert len(conflicting) == 8
    assert Counter(code for code, _ in ran.found if code != "conflict") == {"new-hit": 7, "unmapped": 1}
    rules = [f"--accept={it['delta']}" for it in ran.json["findings"] if it["code"] == "new-hit"]
    for path in conflicting:
        resolve(port.root / path, side)
    wanted = {path: (port.root / path).read_bytes() for path in adapted}
    port.declare(delta("exclude", "pstack/docs/**"), name="21-no-guide")
    port.ok("update", "--continue", *rules)
    port.ok("verify-sync")
    assert {path: (port.root / path).read_bytes() for path in adapted} == wanted
