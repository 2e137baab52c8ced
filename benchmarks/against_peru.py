"""This repository's port against peru and plain git, on the real upstream or else the corpus."""

import json
import os
import shutil
import sys
from pathlib import Path

from benchmarks.timing import PROGRAM, Job, judged, medians, once, removing
from tests.ourport import corpus_port
from tests.world import CORPUS, FULL_UPSTREAM, PROJECT, git

ROUNDS = 21
IMPORTS = "import gc; gc.disable(); import pstack_sync._cli.app, pstack_sync._commands.verify_sync; gc.freeze()"
PERU = "imports:\n  up: vendor\ngit module up:\n  url: {url}\n  rev: {rev}\n  pick: [pstack, cursor-team-kit]\n"


def our_port(scratch: Path) -> tuple[Path, Path]:
    """A copy of the port, and its upstream."""
    port = scratch / "port"
    if FULL_UPSTREAM:
        upstream = Path(FULL_UPSTREAM).resolve()
        for folder in ("deltas", "baselines", "tests/pi"):
            shutil.copytree(PROJECT / folder, port / folder)
    else:
        upstream = scratch / "corpus"
        git(scratch, "clone", "-q", CORPUS, upstream)
        corpus_port(port, upstream)
    return port, upstream


def run(scratch: Path) -> list[bool]:
    (port, upstream), peru, plain = our_port(scratch), scratch / "peru", scratch / "git"
    peru.mkdir()
    url, rev = upstream.as_uri(), json.loads((port / "baselines/lock.json").read_text())["commit"]
    (peru / "peru.yaml").write_text(PERU.format(url=url, rev=rev))

    sync = [PROGRAM, "sync-upstream", "--upstream", url]
    peru_sync = [str(Path(sys.executable).with_name("peru")), "sync", "--quiet"]
    floor = 'git init -q git && cd git && git fetch -q --depth=1 "$0" "$1"'
    floor += ' && git archive "$1" pstack cursor-team-kit | tar x'
    cache = Path(os.environ["PSTACK_SYNC_CACHE"])
    jobs = {
        "git fetch and archive": Job(["sh", "-c", floor, url, rev], scratch, removing(plain)),
        "peru, cold": Job(peru_sync, peru, removing(peru / ".peru", peru / "vendor")),
        "sync-upstream, cold": Job(sync, port, removing(cache, port / "vendor", port / ".pstack-sync")),
        "peru, nothing to do": Job(peru_sync, peru),
        "--version": Job([PROGRAM, "--version"], port),
        "the imports of verify-sync": Job([sys.executable, "-P", "-c", IMPORTS], port),
        "sync-upstream, nothing to do": Job(sync, port),
        "verify-sync": Job([PROGRAM, "verify-sync"], port),
        "check-piisms": Job([PROGRAM, "check-piisms"], port),
    }
    print(f"The port, on {'the real upstream' if FULL_UPSTREAM else 'the corpus'}: medians of {ROUNDS}")
    for job in jobs.values():
        once(job)
    costs = medians(jobs, ROUNDS)
    for name, cost in costs.items():
        print(f"  {name:<52} {cost.seconds * 1000:8.0f} ms")
    met = [
        judged(f"{ours} / {theirs}", costs[ours].seconds / costs[theirs].seconds, limit, "x")
        for ours, theirs, limit in (
            ("sync-upstream, cold", "peru, cold", 0.5),
            ("sync-upstream, nothing to do", "peru, nothing to do", 1.5),
            ("verify-sync", "peru, nothing to do", 1.4),
            ("check-piisms", "peru, nothing to do", 1.8),
        )
    ]
    guards = medians({"guards": Job([PROGRAM, "verify-guards"], port)}, 3)["guards"]
    return [*met, judged("verify-guards", guards.seconds, 30, "s")]
