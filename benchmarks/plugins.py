"""Each plugin of upstream's marketplace, added with one command to a port that extends this repository's port.

Nothing here starts Pi, so no MCP server is contacted.
"""

import json
import shutil
import subprocess
from collections import Counter
from pathlib import Path
from typing import Any

from benchmarks.timing import PROGRAM
from tests.world import FULL_UPSTREAM, PROJECT, commit_all, git

TARGET = 15
CHECKS = ("verify-sync", "check-piisms", "doctor")


def _run(port: Path, *arguments: str) -> dict[str, Any] | None:
    """Return a command's JSON, or None if the command could not run."""
    done = subprocess.run([PROGRAM, "-C", port, *arguments, "--format", "json"], capture_output=True, check=False)
    return json.loads(done.stdout) if done.returncode in (0, 1) and b"Traceback" not in done.stderr else None


def _missing(port: Path, folder: str, listed: list[str]) -> list[str]:
    """Return the parts that do not ship. The parts are found by their paths, and not as the tool finds them."""
    verified = _run(port, "verify-sync") or {"files": []}
    shipped = {file["upstream"] for file in verified["files"] if file["class"] in ("identical", "translated")}
    tops = tuple(f"{folder}/{part}" for part in ("skills/", "agents/", "rules/", "commands/", "hooks/", "mcp.json"))
    return [path for path in listed if path.startswith(tops) and path not in shipped]


def _tried(port: Path, folder: str, listed: list[str], has_it: bool) -> tuple[str, str]:
    """Return the outcome for one plugin, and its cause."""
    assert FULL_UPSTREAM
    add, how = ["add-source", "--path", folder, "--upstream", FULL_UPSTREAM], "the base has it" if has_it else ""
    reports = [_run(port, *add)]
    if reports[0] and any("--prefix" in finding["message"] for finding in reports[0]["findings"]):
        reports, how = [_run(port, *add, "--prefix", "more")], "with --prefix, as the collision advises"
    if all(report and report["ok"] for report in reports):
        reports += [_run(port, check) for check in CHECKS]
    if not all(reports):
        return "crashed", ""
    found = Counter(it["rule"] or it["code"] for report in reports if report for it in report["findings"])
    if found:
        return "needs hand work", ", ".join(f"{amount} {name}" for name, amount in found.most_common())
    if missing := _missing(port, folder, listed):
        return "passed with a part missing", missing[0]
    return "passed", how


def run(scratch: Path) -> list[bool]:
    if not FULL_UPSTREAM:
        print("Skipped the plugins: set PSTACK_SYNC_UPSTREAM.")
        return []
    base, start = scratch / "base", scratch / "start"
    for name in ("deltas", "baselines"):
        shutil.copytree(PROJECT / name, base / name)
    git(base, "init", "-q")
    commit_all(base)
    _run(scratch, "init", str(start), "--extends", str(base))
    _run(start, "sync-upstream", "--upstream", FULL_UPSTREAM)
    lock = json.loads((start / "baselines/lock.json").read_bytes())
    listed = git(FULL_UPSTREAM, "ls-tree", "-r", "--name-only", lock["commit"]).splitlines()
    plugins = json.loads(git(FULL_UPSTREAM, "show", f"{lock['commit']}:.cursor-plugin/marketplace.json"))["plugins"]
    outcomes = Counter[str]()
    for plugin in plugins:
        port = shutil.copytree(start, scratch / "ports" / plugin["name"], symlinks=True)
        outcome, cause = _tried(port, plugin["source"], listed, plugin["source"] in lock["trees"])
        outcomes[outcome] += 1
        print(f"{plugin['name']:22} {outcome}{cause and f': {cause}'}")
    print(f"Of {len(plugins)} plugins: {', '.join(f'{amount} {name}' for name, amount in outcomes.most_common())}.")
    print(f"Targets: none crashed, none passed with a part missing, and {TARGET} passed.")
    return [not outcomes["crashed"], not outcomes["passed with a part missing"], outcomes["passed"] >= TARGET]
