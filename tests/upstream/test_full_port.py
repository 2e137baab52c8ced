"""This repository's port on the whole of the real upstream."""

import json

from tests.world import PROJECT, cli


def test_every_upstream_file_is_accounted_for_and_the_checks_are_clean(full_port):
    assert sum(bool(row["upstream"]) for row in full_port.ok("verify-sync").json["files"]) == 185
    full_port.ok("check-piisms")
    assert full_port.ok("doctor").json["counts"]["skills"] == 62


def test_the_scripts_ship_with_their_modes(full_port):
    rows = json.loads((full_port.root / "baselines/lock.json").read_text())["files"]
    scripts = [row for row in rows if row.get("upstream_mode") == "100755"]
    assert scripts
    assert all(full_port.out(row["path"]).stat().st_mode & 0o100 for row in scripts)


def test_the_untouched_snapshot_fails_doctor(full_port):
    ran = cli("doctor", full_port.root / "vendor/upstream")
    assert (ran.status, "Poteto Mode" in ran.out, "model: fast" in ran.out) == (1, True, True)


def test_skills_and_agents_keep_95_percent_of_upstreams_words(full_port):
    kept = {part["name"]: part["words"]["kept"] for part in full_port.ok("parity-report").json["parts"]}
    assert min(kept["skills"], kept["agents"]) >= 0.95


def test_the_guards_miss_none_of_over_a_thousand_mutants(full_port):
    counts = full_port.ok("verify-guards").json["counts"]
    assert counts["caught"] == counts["mutants"] >= 1000


def test_the_parity_page_is_up_to_date(full_port):
    fresh = full_port.text("parity-report", "--summary").out
    assert (PROJECT / "docs/parity.md").read_text() == fresh, (
        "run: pstack-sync parity-report --summary --output docs/parity.md"
    )
