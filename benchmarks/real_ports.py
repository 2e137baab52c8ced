"""`adopt` on the public hand-edited ports that the environment names."""

import os
from pathlib import Path

from benchmarks.timing import PROGRAM, Job, judged, once
from tests.world import FULL_UPSTREAM, REAL_PORTS, git


def run(scratch: Path) -> list[bool]:
    met = []
    for variable, (name, rev, _) in REAL_PORTS.items():
        if not FULL_UPSTREAM or variable not in os.environ:
            print(f"Skipped {name}: set PSTACK_SYNC_UPSTREAM, and {variable} to a clone of it.")
            continue
        git(scratch, "clone", "-q", os.environ[variable], variable)
        git(scratch / variable, "checkout", "-q", rev)
        adopt = Job([PROGRAM, "adopt", "--upstream", FULL_UPSTREAM, "--host", "generic"], scratch / variable)
        met.append(judged(f"adopt {name}", once(adopt).seconds, 30, "s"))
    return met
